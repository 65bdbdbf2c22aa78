# none, rejected (by the API server) or stuck (never ready)
fault: none

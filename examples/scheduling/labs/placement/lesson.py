"""The lesson's sections."""

SPREADING = "Spreading pods"
NETWORK = "One network"
MAINTENANCE = "Taking a node out of service"

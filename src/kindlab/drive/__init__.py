"""What an experiment drives a cluster with: kubectl, Helm, the API, waits and watches."""

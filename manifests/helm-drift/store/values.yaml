# Retain is also the default of Kubernetes, which applies when this is empty.
whenDeleted: ""

replicas: 1
minReadySeconds: 0
# When stuck, the pods ask for a node that does not exist, and so never start.
stuck: false
# Adds a pre-install hook that never starts either.
stuckHook: false

service:
  type: ClusterIP
  port: 80

replicas: 1
greeting: Welcome
# The operating system of the nodes that may run it.
os: linux

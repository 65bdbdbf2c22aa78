replicaCount: 2
image:
  tag: 1.29-alpine

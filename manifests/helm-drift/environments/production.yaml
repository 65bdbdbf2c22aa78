replicaCount: 5
image:
  tag: 1.28-alpine

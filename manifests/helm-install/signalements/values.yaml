replicaCount: 2
image:
  repository: ghcr.io/lyneko-formation/signalements
  tag: "1.0.0"

# The lesson's four choices. Everything else keeps the chart's default.
deployment:
  replicas: 2

podDisruptionBudget:
  enabled: true
  minAvailable: 1

providers:
  kubernetesGateway:
    enabled: true

gateway:
  enabled: false

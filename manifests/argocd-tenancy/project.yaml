apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: tenants
spec:
  sourceRepos:
    - git://git.argocd.svc/capa/*
  destinations:
    - server: https://kubernetes.default.svc
      namespace: $pattern
  clusterResourceWhitelist:
    - { group: "", kind: Namespace }
  namespaceResourceBlacklist:
    - { group: "", kind: ResourceQuota }

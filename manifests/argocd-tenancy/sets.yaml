apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: tenant-base
spec:
  generators:
    - list:
        elements:
          - { tenant: alpha, namespace: $alpha }
          - { tenant: beta, namespace: $beta }
          - { tenant: gamma, namespace: $gamma }
  template:
    metadata:
      name: "tenant-{{tenant}}-base"
    spec:
      project: $project
      source: { repoURL: $repository, path: base }
      destination:
        server: https://kubernetes.default.svc
        namespace: "{{namespace}}"
      syncPolicy:
        automated: {}
        syncOptions: [CreateNamespace=true]
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: tenant-apps
spec:
  generators:
    - matrix:
        generators:
          - list:
              elements:
                - { tenant: alpha, namespace: $alpha }
                - { tenant: beta, namespace: $beta }
                - { tenant: gamma, namespace: $gamma }
          - list:
              elements: [{ app: api }, { app: web }]
  template:
    metadata:
      name: "tenant-{{tenant}}-{{app}}"
    spec:
      project: $project
      source: { repoURL: $repository, path: "{{app}}" }
      destination:
        server: https://kubernetes.default.svc
        namespace: "{{namespace}}"
      syncPolicy:
        automated: {}
        syncOptions: [CreateNamespace=true]

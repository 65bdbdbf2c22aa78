apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: tenant-base
spec:
  generators:
    - list:
        elements: [{ tenant: alpha }, { tenant: beta }, { tenant: gamma }]
  template:
    metadata:
      name: "{{tenant}}-base"
    spec:
      project: tenants
      source: { repoURL: "git://git.argocd.svc/capa/apps.git", path: base }
      destination:
        server: https://kubernetes.default.svc
        namespace: "$prefix-team-{{tenant}}"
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
              elements: [{ tenant: alpha }, { tenant: beta }, { tenant: gamma }]
          - list:
              elements: [{ app: api }, { app: web }]
  template:
    metadata:
      name: "{{tenant}}-{{app}}"
    spec:
      project: tenants
      source: { repoURL: "git://git.argocd.svc/capa/apps.git", path: "{{app}}" }
      destination:
        server: https://kubernetes.default.svc
        namespace: "$prefix-team-{{tenant}}"

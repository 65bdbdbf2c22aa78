# A tenant's Application, whose folder in Git holds a far larger ResourceQuota.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: raise-quota
spec:
  project: $project
  source:
    repoURL: git://git.argocd.svc/capa/apps.git
    path: quota
  destination:
    server: https://kubernetes.default.svc
    namespace: $alpha
# This asks for one sync, as the SYNC button does.
operation:
  sync: {}

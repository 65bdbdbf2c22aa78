apiVersion: v1
kind: Namespace
metadata:
  name: $alpha
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: budget
  namespace: $alpha
spec:
  hard:
    requests.cpu: "1"
    requests.memory: 1Gi

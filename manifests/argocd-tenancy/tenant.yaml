apiVersion: v1
kind: Namespace
metadata:
  name: $name
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: budget
  namespace: $name
spec:
  hard:
    requests.cpu: "1"
    requests.memory: 1Gi

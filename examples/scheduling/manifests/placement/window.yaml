apiVersion: scheduling.example.com/v1
kind: MaintenanceWindow
metadata:
  name: kernel
spec:
  node: any-worker

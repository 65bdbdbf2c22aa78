apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  replicas: 1
  selector:
    matchLabels: { app: app }
  template:
    metadata:
      labels: { app: app }
    spec:
      nodeSelector: { example.com/node: none }
      containers:
        - { name: nginx, image: "nginx:1.30-alpine" }
---
apiVersion: v1
kind: Service
metadata:
  name: app
spec:
  selector: { app: app }
  ports:
    - port: 80
---
apiVersion: v1
kind: Secret
metadata:
  name: app
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Release.Namespace }}-extra

apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  minReadySeconds: {{ .Values.minReadySeconds }}
  selector:
    matchLabels: { app: {{ .Release.Name | quote }} }
  template:
    metadata:
      labels: { app: {{ .Release.Name | quote }} }
    spec:
      terminationGracePeriodSeconds: 1
      {{- if .Values.stuck }}
      nodeSelector: { example.com/node: none }
      {{- end }}
      containers:
        - { name: nginx, image: "nginx:1.30-alpine" }

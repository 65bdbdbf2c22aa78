apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  fault: {{ .Values.fault }}
{{- if eq .Values.fault "rejected" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  ports:
    - port: 99999
{{- else if eq .Values.fault "stuck" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      nodeSelector:
        example.com/node: absent
      containers:
        - name: nginx
          image: nginx:1.30-alpine
{{- end }}

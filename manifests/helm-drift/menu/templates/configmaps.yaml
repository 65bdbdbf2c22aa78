apiVersion: v1
kind: ConfigMap
metadata:
  name: hours
data:
  open: "07:00"
{{- with .Values.dish }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: menu
data:
  dish: {{ quote . }}
{{- end }}

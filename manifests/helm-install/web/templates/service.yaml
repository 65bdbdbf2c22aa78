apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  type: {{ .Values.service.type }}
  {{- if eq .Values.service.type "LoadBalancer" }}
  # No provider serves this class, so the Service never gets an address.
  loadBalancerClass: example.com/none
  {{- end }}
  selector: { app: {{ .Release.Name | quote }} }
  ports:
    - port: {{ .Values.service.port }}

{{- if .Values.stuckHook }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-hook
  annotations: { helm.sh/hook: pre-install }
spec:
  restartPolicy: Never
  nodeSelector: { example.com/node: none }
  containers:
    - { name: nginx, image: "nginx:1.30-alpine" }
{{- end }}

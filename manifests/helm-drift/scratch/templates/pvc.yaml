apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}
  annotations: {{ toJson .Values.annotations }}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Mi

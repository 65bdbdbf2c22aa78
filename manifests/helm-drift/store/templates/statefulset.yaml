apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
spec:
  serviceName: {{ .Release.Name }}
  {{- with .Values.whenDeleted }}
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: {{ . }}
  {{- end }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      # The pod has nothing to save, so an uninstall need not wait for it to stop.
      terminationGracePeriodSeconds: 0
      containers:
        - name: nginx
          image: nginx:1.30-alpine
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 10Mi

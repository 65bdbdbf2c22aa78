apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: nginx:1.29
          volumeMounts:
            - {name: site, mountPath: /usr/share/nginx/html}
      volumes:
        - name: site
          configMap: {name: site}

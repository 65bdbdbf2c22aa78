# Objects that the API server does not store as they are written here. No pod starts.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  creationTimestamp: null
  annotations:
  labels:
    app.kubernetes.io/managed-by: somebody-else
    released: 2024-01-01
spec:
  replicas: 1
  paused: false
  minReadySeconds: 0
  strategy: {}
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      nodeSelector: { example.com/node: absent }
      hostNetwork: false
      tolerations: []
      volumes: [{ name: scratch, emptyDir: { sizeLimit: 1024Mi } }]
      containers:
        - name: nginx
          image: nginx:1.30-alpine
          imagePullPolicy: ""
          env:
            - { name: EMPTY, value: "" }
            - { name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
          ports: [{ containerPort: 53 }, { containerPort: 53, protocol: UDP }]
          readinessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 0, timeoutSeconds: 0 }
          resources:
            limits: { cpu: 1000m, memory: 1024Mi }
            requests: { cpu: 0.1, memory: 1e6 }
          volumeMounts:
            - { name: scratch, mountPath: /a, readOnly: false }
            - { name: scratch, mountPath: /b }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  replicas: 0
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec:
      nodeSelector: { example.com/node: absent }
      containers: [{ name: nginx, image: "nginx:1.30-alpine" }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1024Ki } } }
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec:
  clusterIP: ""
  selector: { app: web }
  ports: [{ port: 80, nodePort: null }]
---
apiVersion: v1
kind: Secret
metadata: { name: web }
stringData: { password: opensesame, empty: "" }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "{{ .Release.Namespace }}"
  namespace: ignored
rules: [{ apiGroups: [""], resources: [pods], verbs: [get] }]
---
apiVersion: v1
kind: List
metadata: { name: list }
items:
  - { apiVersion: v1, kind: ConfigMap, metadata: { name: listed }, data: { at: 12:30 } }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook
  annotations: { helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded }

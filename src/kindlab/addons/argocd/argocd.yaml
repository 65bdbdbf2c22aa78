# Argo CD's controllers, without its API server, UI or SSO.
# The images are the pins of addon.toml. Commands are given in full, so that the official
# and the assembled images run alike. CPU is requested because a busy control plane would starve
# pods that ask for none.
apiVersion: v1
kind: Namespace
metadata:
  name: argocd
  labels:
    app.kubernetes.io/managed-by: kindlab
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: argocd, namespace: argocd }
---
# As wide as the official application controller's role, which is the lesson's point.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: kindlab-argocd }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
subjects:
  - { kind: ServiceAccount, name: argocd, namespace: argocd }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
  labels: { app.kubernetes.io/part-of: argocd }
data:
  # Watching CRDs too, Argo CD would reload every schema whenever another experiment adds one.
  resource.inclusions: |
    - apiGroups: ["", apps, argoproj.io, batch, networking.k8s.io, policy, rbac.authorization.k8s.io]
      kinds: ["*"]
---
apiVersion: v1
kind: Secret
metadata:
  name: argocd-secret
  namespace: argocd
  labels: { app.kubernetes.io/part-of: argocd }
stringData:
  # The controllers insist on it. Only the absent API server would sign with it.
  server.secretkey: unused
---
# What the API server creates when it first starts.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: { name: default, namespace: argocd }
spec:
  sourceRepos: ["*"]
  destinations: [{ server: "*", namespace: "*" }]
  clusterResourceWhitelist: [{ group: "*", kind: "*" }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: argocd, namespace: argocd }
spec:
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: argocd }
  template:
    metadata:
      labels: { app: argocd }
    spec:
      serviceAccountName: argocd
      securityContext: { runAsUser: 999, runAsGroup: 999 }
      terminationGracePeriodSeconds: 2
      # Sidecars start first. An Application reconciled before the repo server is up would keep
      # its error for a minute or more.
      initContainers:
        - name: redis
          restartPolicy: Always
          image: pin:redis
          resources: { requests: { cpu: 50m } }
          command: [redis-server, --bind, 127.0.0.1, --save, ""]
        - name: repo-server
          restartPolicy: Always
          image: pin:argocd
          resources: { requests: { cpu: 100m } }
          command: [tini, --, argocd-repo-server, --redis=127.0.0.1:6379]
          env: [{ name: ARGOCD_GPG_ENABLED, value: "false" }]
          startupProbe:
            tcpSocket: { port: 8081 }
            periodSeconds: 1
            failureThreshold: 120
      containers:
        - name: application-controller
          image: pin:argocd
          resources: { requests: { cpu: 100m } }
          command:
            - argocd-application-controller
            - --redis=127.0.0.1:6379
            - --repo-server=127.0.0.1:8081
          env: [{ name: ARGOCD_GPG_ENABLED, value: "false" }]
          readinessProbe:
            httpGet: { path: /healthz, port: 8082 }
            periodSeconds: 1
            timeoutSeconds: 10
        - name: applicationset-controller
          image: pin:argocd
          resources: { requests: { cpu: 100m } }
          command:
            - argocd-applicationset-controller
            - --argocd-repo-server=127.0.0.1:8081
            - --probe-addr=:8085
          env: [{ name: ARGOCD_GPG_ENABLED, value: "false" }]
          readinessProbe:
            tcpSocket: { port: 8080 }
            periodSeconds: 1
            timeoutSeconds: 10

# A Git server for Argo CD to read. Each time it starts, it makes the repository capa/apps.git,
# for learners to sync. Nothing in that runs a pod, so it needs no image.
apiVersion: apps/v1
kind: Deployment
metadata: { name: git, namespace: argocd }
spec:
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: git }
  template:
    metadata:
      labels: { app: git }
    spec:
      automountServiceAccountToken: false
      securityContext: { runAsUser: 999, runAsGroup: 999 }
      terminationGracePeriodSeconds: 2
      initContainers:
        - name: examples
          image: pin:argocd
          resources: { requests: { cpu: 100m } }
          workingDir: /srv/git
          volumeMounts: [{ name: repositories, mountPath: /srv/git }]
          command:
            - sh
            - -ec
            - |
              git init --quiet --bare -b main capa/apps.git
              git -C capa/apps.git fast-import --quiet --force <<'COMMIT'
              commit refs/heads/main
              committer kindlab <> 1767225600 +0000
              data 0
              M 644 inline base/settings.yaml
              data <<END
              apiVersion: v1
              kind: ConfigMap
              metadata: { name: settings }
              data: { greeting: This came from Git. }
              END
              M 644 inline api/service.yaml
              data <<END
              apiVersion: v1
              kind: Service
              metadata: { name: api }
              spec: { selector: { app: api }, ports: [{ port: 8080 }] }
              END
              M 644 inline web/service.yaml
              data <<END
              apiVersion: v1
              kind: Service
              metadata: { name: web }
              spec: { selector: { app: web }, ports: [{ port: 80 }] }
              END
              M 644 inline quota/quota.yaml
              data <<END
              apiVersion: v1
              kind: ResourceQuota
              metadata: { name: budget }
              spec: { hard: { requests.cpu: "100", requests.memory: 100Gi } }
              END
              COMMIT
      containers:
        # Read-only over the network: commits arrive through `kubectl exec`.
        - name: git
          image: pin:argocd
          resources: { requests: { cpu: 100m } }
          command: [tini, --, git, daemon, --reuseaddr, --export-all, --base-path=/srv/git]
          workingDir: /srv/git
          volumeMounts: [{ name: repositories, mountPath: /srv/git }]
      volumes: [{ name: repositories, emptyDir: {} }]
---
apiVersion: v1
kind: Service
metadata: { name: git, namespace: argocd }
spec:
  selector: { app: git }
  ports: [{ port: 9418 }]

# Each case declares one object, edits it, and lists all that drift must then say of it.
# `container` and `pod` stand for a Deployment with those fields, and `widget` for the spec of a
# custom resource. `patch` is a JSON patch, in whose paths C and P are that container and that pod.

# An empty, zero or false value is a value.
empty-selector-removed:
  object: &policy
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    spec:
      podSelector: {}
      ingress:
        - from: [{ namespaceSelector: {}, podSelector: { matchLabels: { app: a } } }]
          ports: [{ port: 80 }]
        - from: [{ podSelector: { matchLabels: { app: b } } }]
  patch: [{ op: remove, path: /spec/ingress/0/from/0/namespaceSelector }]
  says: ["spec.ingress[0].from[0].namespaceSelector: declared {}, live nothing (by kubectl-patch)"]
empty-selector-added:
  object: *policy
  patch: &widen [{ op: add, path: /spec/ingress/1/from/0/namespaceSelector, value: {} }]
  says: ["spec.ingress[1].from[0].namespaceSelector: declared nothing, live {} (by kubectl-patch)"]
empty-selector-added-by-a-program:
  object: *policy
  patch: *widen
  by: robot
  says: ["spec.ingress[1].from[0].namespaceSelector: declared nothing, live {} (by robot)"]
empty-rule-added:
  object: *policy
  patch: [{ op: add, path: /spec/ingress/0, value: {} }]
  says: ["spec.ingress[0]: declared nothing, live {} (by kubectl-patch)"]
empty-selector-filled:
  object: *policy
  patch: [{ op: add, path: /spec/podSelector/matchLabels, value: { a: b } }]
  says: ['spec.podSelector.matchLabels.a: declared nothing, live "b" (by kubectl-patch)']
empty-list-filled:
  object: { apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: { podSelector: {}, ingress: [] } }
  patch: [{ op: add, path: /spec/ingress, value: [{}] }]
  says: ["spec.ingress[0]: declared nothing, live {} (by kubectl-patch)"]
empty-budget-selector-removed:
  object: { apiVersion: policy/v1, kind: PodDisruptionBudget, spec: { maxUnavailable: 0, selector: {} } }
  patch: [{ op: remove, path: /spec/selector }]
  says: ["spec.selector: declared {}, live nothing"]
empty-struct-removed:
  container: { securityContext: {} }
  patch: [{ op: remove, path: C/securityContext }]
  says: ["C.securityContext: declared {}, live nothing"]
zero-removed:
  container: { securityContext: { runAsUser: 0, privileged: false } }
  patch: [{ op: remove, path: C/securityContext/runAsUser }]
  says: ["C.securityContext.runAsUser: declared 0, live nothing"]
zero-removed-and-defaulted:
  pod: { terminationGracePeriodSeconds: 0 }
  patch: [{ op: remove, path: P/terminationGracePeriodSeconds }]
  says: ["P.terminationGracePeriodSeconds: declared 0, live 30 (by kubectl-patch)"]
false-removed:
  pod: { hostUsers: false, hostPID: false }
  patch: [{ op: remove, path: P/hostUsers }]
  says: ["P.hostUsers: declared false, live nothing"]
false-added:
  pod: {}
  patch: [{ op: add, path: P/automountServiceAccountToken, value: false }]
  says: ["P.automountServiceAccountToken: declared nothing, live false (by kubectl-patch)"]
dropped-false-set:
  pod: { hostPID: false }
  patch: [{ op: add, path: P/hostPID, value: true }]
  by: robot
  says: ["P.hostPID: declared false, live true (by robot)"]
dropped-text-set:
  container: { env: [{ name: A, value: "" }] }
  patch: [{ op: add, path: C/env/0/value, value: x }]
  by: robot
  says: ['C.env[name=A].value: declared "", live "x" (by robot)']
empty-text-removed:
  object: &texts { apiVersion: v1, kind: ConfigMap, data: { a: "", b: "1000m" } }
  patch: [{ op: remove, path: /data/a }]
  says: ['data.a: declared "", live nothing']
empty-text-added:
  object: *texts
  command: kubectl label $IT bare=
  says: ['metadata.labels.bare: declared nothing, live "" (by kubectl-label)']
text-is-no-quantity:
  object: *texts
  patch: [{ op: replace, path: /data/b, value: "1" }]
  says: ['data.b: declared "1000m", live "1" (by kubectl-patch)']
empty-secret-removed:
  object: { apiVersion: v1, kind: Secret, stringData: { a: "", b: x } }
  patch: [{ op: remove, path: /data/a }]
  says: ["data.a: declared (hidden), live nothing"]
undeclared-replicas-scaled-to-zero:
  object:
    apiVersion: apps/v1
    kind: Deployment
    spec:
      paused: true
      selector: { matchLabels: { app: idle } }
      template: { metadata: { labels: { app: idle } }, spec: { containers: [{ name: c, image: c }] } }
  command: kubectl scale $IT --replicas=0
  says: ["spec.replicas: declared nothing, live 0"]
custom-empty-values-removed:
  widget: { free: { a: false, b: "", c: [], d: 0, e: 1 } }
  patch: [{ op: remove, path: /spec/free/a }, { op: remove, path: /spec/free/c }]
  says: ["spec.free.a: declared false, live nothing", "spec.free.c: declared [], live nothing"]

# Order counts where Kubernetes says that it does.
variable-before-its-reference:
  container: { env: [{ name: HOST, value: db }, { name: URL, value: "pg://$(HOST)" }] }
  patch: &swap-variables [{ op: move, from: C/env/1, path: C/env/0 }]
  says: ['C.env: declared ["HOST", "URL"], live ["URL", "HOST"]']
independent-variables:
  container: { env: [{ name: HOST, value: db }, { name: URL, value: "$$(HOST)" }] }
  patch: *swap-variables
  says: []
init-containers:
  pod: { initContainers: [{ name: a, image: a }, { name: b, image: b }] }
  patch: [{ op: move, from: P/initContainers/1, path: P/initContainers/0 }]
  says: ['P.initContainers: declared ["a", "b"], live ["b", "a"]']
ports:
  container: { ports: [{ containerPort: 53 }, { containerPort: 53, protocol: UDP }] }
  patch: [{ op: move, from: C/ports/1, path: C/ports/0 }]
  says: []
atomic-list:
  container: { envFrom: [{ prefix: A, secretRef: { name: a } }, { secretRef: { name: b } }] }
  patch: [{ op: move, from: C/envFrom/1, path: C/envFrom/0 }]
  says:
    - >-
      C.envFrom: declared [{"prefix": "A", "secretRef": {"name": "a"}}, {"secretRef": {"name": "b"}}],
      live [{"secretRef": {"name": "b"}}, {"prefix": "A", "secretRef": {"name": "a"}}] (by kubectl-patch)
custom-lists:
  widget: { tags: [a, b], parts: [{ id: a }, { id: b }], steps: [{ name: a }, { name: b }] }
  patch:
    - { op: move, from: /spec/tags/1, path: /spec/tags/0 }
    - { op: move, from: /spec/parts/1, path: /spec/parts/0 }
    - { op: move, from: /spec/steps/1, path: /spec/steps/0 }
  says: ['spec.steps: declared ["a", "b"], live ["b", "a"] (by kubectl-patch)']
custom-set:
  widget: { tags: [a, b] }
  patch: [{ op: remove, path: /spec/tags/0 }]
  says: ['spec.tags[0]: declared "a", live nothing']

# One edit is one difference.
limit-range:
  object:
    apiVersion: v1
    kind: LimitRange
    spec: { limits: [{ type: Container, default: { cpu: 1000m, memory: 1024Mi }, max: { cpu: "2" } }] }
  patch: &raise [{ op: replace, path: /spec/limits/0/max/cpu, value: "3" }]
  says: ['spec.limits[0].max.cpu: declared "2", live "3" (by kubectl-patch)']
limit-range-with-derived-defaults:
  object: { apiVersion: v1, kind: LimitRange, spec: { limits: [{ type: Container, max: { cpu: 2 } }] } }
  patch: *raise
  says: ['spec.limits[0].max.cpu: declared 2, live "3" (by kubectl-patch)']
subject:
  object:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    roleRef: { kind: Role, name: none }
    subjects: [{ kind: User, name: a }, { kind: Group, name: b }]
  patch: [{ op: replace, path: /subjects/0/name, value: c }]
  says: ['subjects[name=a].name: declared "a", live "c" (by kubectl-patch)']
first-of-three-removed:
  pod: { tolerations: [{ key: a }, { key: b }, { key: c }] }
  patch: [{ op: remove, path: P/tolerations/0 }]
  says: ['P.tolerations[0]: declared {"key": "a"}, live nothing (by kubectl-patch)']
service-port:
  object: &service { apiVersion: v1, kind: Service, spec: { ports: [{ port: 80 }] } }
  patch: [{ op: replace, path: /spec/ports/0/port, value: 81 }]
  says: ["spec.ports[port=80].port: declared 80, live 81 (by kubectl-patch)"]
service-protocol:
  object: *service
  patch: [{ op: replace, path: /spec/ports/0/protocol, value: UDP }]
  says: ['spec.ports[port=80].protocol: declared nothing, live "UDP" (by kubectl-patch)']
service-type:
  object: *service
  patch: [{ op: replace, path: /spec/type, value: NodePort }]
  says: ['spec.type: declared nothing, live "NodePort" (by kubectl-patch)']
probe-added:
  container: {}
  patch: [{ op: add, path: C/livenessProbe, value: { tcpSocket: { port: 1 } } }]
  says: ["C.livenessProbe.tcpSocket.port: declared nothing, live 1 (by kubectl-patch)"]
limits-removed:
  container: { resources: { limits: { cpu: 1, memory: 1Gi } } }
  patch: [{ op: remove, path: C/resources }]
  says: ['C.resources.limits: declared {"cpu": 1, "memory": "1Gi"}, live nothing']
autoscaler-metric:
  object:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    spec:
      scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: none }
      maxReplicas: 2
      metrics:
        - { type: Resource, resource: { name: memory, target: { type: AverageValue, averageValue: 1024Mi } } }
        - { type: Resource, resource: { name: cpu, target: { type: Utilization, averageUtilization: 50 } } }
  patch: [{ op: replace, path: /spec/metrics/1/resource/target/averageUtilization, value: 60 }]
  says: ["spec.metrics[1].resource.target.averageUtilization: declared 50, live 60 (by kubectl-patch)"]
custom-defaults:
  widget: { steps: [{ name: a }, { name: b, tries: 1 }] }
  patch: [{ op: replace, path: /spec/steps/1/tries, value: 2 }]
  says: ["spec.steps[name=b].tries: declared 1, live 2 (by kubectl-patch)"]

# An addition is judged by its author.
graphical-editor:
  container: {}
  command: kubectl set env $IT X=1 --field-manager=node-fetch
  says: ['C.env[name=X]: declared nothing, live {"name": "X", "value": "1"} (by node-fetch)']
unknown-program:
  container: {}
  command: kubectl set env $IT X=1 --field-manager=robot
  says:
    - >-
      C.env[name=X]: declared nothing, live {"name": "X", "value": "1"} (by robot);
      not drift: taken for a controller's doing
made-again-by-hand:
  container: {}
  command: |
    kubectl get $IT -o json | kubectl set env --local -f - X=1 -o json > again.json
    kubectl delete $IT && kubectl create -f again.json
  says: ['C.env[name=X]: declared nothing, live {"name": "X", "value": "1"} (by kubectl-create)']
declared-finalizer:
  object: { apiVersion: v1, kind: ConfigMap, metadata: { finalizers: [example.com/a] } }
  patch: [{ op: remove, path: /metadata/finalizers }]
  says: ['metadata.finalizers[0]: declared "example.com/a", live nothing']

"""False claims, each of which would pass on a cluster or with a tool that has stopped working."""

from kindlab import claim, is_ready


@claim("A Deployment gets no ReplicaSet.", needs=["api"])
def test_false_no_replica_set(kubectl, api, wait):
    kubectl("create deployment web --image=nginx:1.30-alpine --replicas=0")
    wait.holds("there is none", lambda: api.all("replicasets"), equals=[], seconds=3)


@claim("A pod gets no node.", needs=["pods"])
def test_false_not_scheduled(kubectl, api, wait):
    kubectl("run web --image=nginx:1.30-alpine")
    wait.holds("it has none", lambda: "nodeName" not in api.get("pods", "web").spec, seconds=3)


@claim("A pod never gets ready.", needs=["pods"])
def test_false_never_ready(kubectl, api, wait):
    kubectl("run web --image=nginx:1.30-alpine")
    wait.holds("it is not ready", lambda: not is_ready(api.get("pods", "web")), seconds=12)


@claim("A pod cannot reach a Service by its name.", needs=["pods"])
def test_false_no_service(kubectl, served):
    kubectl.fails("exec web -- wget -T 2 -qO- http://web")


@claim("Helm refuses to install a new chart.", needs=["api"])
def test_false_helm_refuses(helm):
    helm("create web")
    helm.fails("install web ./web --set replicaCount=0")


@claim("kubectl refuses to make a ConfigMap.", needs=["api"])
def test_false_kubectl_refuses(kubectl):
    kubectl.fails("create configmap made --request-timeout=3s")


@claim("A namespace has no ServiceAccount.", needs=["api"])
def test_false_pipe(shell):
    assert shell("kubectl get serviceaccounts -o name | wc -l").stdout.strip() == "0"


@claim("A new chart renders nothing.")
def test_false_renders_nothing(helm, shell):
    helm("create web")
    assert shell("helm template web | wc -l").stdout.strip() == "0"

"""True claims, with deadlines so short that a fault can make them miss."""

from kindlab import claim, names


@claim("A Deployment rolls out.", needs=["pods"])
def test_true_rollout(kubectl):
    kubectl("create deployment web --image=nginx:1.30-alpine")
    assert "successfully" in kubectl("rollout status deployment/web --timeout=15s").stdout


@claim("helm install --wait ends with a deployed release.", needs=["pods"])
def test_true_helm_waits(helm):
    helm("create web")
    helm("install web ./web --set image.tag=1.30-alpine --wait --timeout 15s")
    assert helm.status("web") == "deployed"


@claim("A pod reaches a Service by its name.", needs=["pods"])
def test_true_service(kubectl, served):
    for _ in range(3):
        assert "nginx" in kubectl("exec web -- wget -T 2 -qO- http://web").stdout


@claim("A deleted ServiceAccount named default comes back.", needs=["api"])
def test_true_comes_back(kubectl, api, wait):
    for _ in range(3):
        kubectl("delete serviceaccount default --wait=false")
        wait.until("it is back", lambda: api.find("serviceaccounts", "default"), within=4)


@claim("A release's name cannot be installed twice.", needs=["api"])
def test_true_refusal(helm):
    helm("create web")
    helm("install web ./web --set replicaCount=0")
    assert "still in use" in helm.fails("install web ./web").stderr


@claim("A ConfigMap stays.", needs=["api"])
def test_true_stays(kubectl, api, wait):
    kubectl("create configmap kept")
    wait.holds("it is there", lambda: names(api.all("configmaps")), contains="kept", seconds=2)


@claim("A new chart renders a Deployment.")
def test_true_renders(helm, shell):
    helm("create web")
    for _ in range(5):
        assert shell("helm template web | grep -c '^kind: Deployment'").stdout == "1\n"

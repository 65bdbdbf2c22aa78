"""Installing Traefik on kind, and reaching an application through it."""

from kindlab import Control, Erratum, claim


@claim(
    "Installed with the lesson's values and --wait, Traefik is deployed at revision 1 with two "
    "ready pods, a LoadBalancer Service and an accepted GatewayClass.",
    section="En pratique",
    needs=["chart", "gateway-api", "pods"],
    erratum=Erratum(
        "Helm 3's --wait also waits for a LoadBalancer's address, which kind never assigns, so the "
        "command times out and marks a healthy release failed. On kind, leave out --wait, add "
        "--set service.spec.type=NodePort, or run a load-balancer provider.",
        helm="<4",
    ),
    control=Control("the values file is overridden to one replica", fails_on="len(pods) == 2"),
    exclusive="traefik",
)
def test_traefik_install(helm, kubectl, wait, traefik_chart, versions, pace, control):
    install = f"install traefik {traefik_chart.path} -f traefik-values.yaml --wait"
    overrides = [*traefik_chart.overrides, *(["--set=deployment.replicas=1"] if control else [])]

    if versions["helm"].major >= 4:
        helm(f"{install} --timeout 5m", *overrides)
        status = "deployed"
    else:
        timed_out = helm.fails(f"{install} --timeout {pace(lesson=300, fast=10)}s", *overrides)
        assert "context deadline exceeded" in timed_out.stderr
        kubectl("rollout status deployment/traefik --timeout=2m")
        status = "failed"

    (release,) = helm("list -o json").json()
    assert (release.name, release.status, release.revision) == ("traefik", status, "1")
    assert release.chart == f"traefik-{traefik_chart.version}"
    pods = kubectl.get("pods")
    assert len(pods) == 2
    assert [pod.status.containerStatuses[0].ready for pod in pods] == [True, True]
    assert kubectl.get("poddisruptionbudget traefik").spec.minAvailable == 1
    wait.condition("poddisruptionbudgets", "traefik", "DisruptionAllowed")
    service = kubectl.get("service traefik")
    assert (service.spec.type, service.status.loadBalancer) == ("LoadBalancer", {})
    wait.condition("gatewayclasses", "traefik", "Accepted")

    def front_page():
        return kubectl.http("services/traefik:web")

    wait.until("Traefik answers, with no route", front_page, contains="NotFound")
    kubectl("run nginx --image=nginx:1.30-alpine --port=80 --expose")
    kubectl("apply -f gateway.yaml")
    wait.until("nginx answers through Traefik", front_page, contains="Welcome to nginx!")

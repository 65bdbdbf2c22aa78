"""Installing Traefik on kind, and reaching an application through it."""

from kindlab import Control, Erratum, claim, is_ready

from .lesson import EXERCISES, INSTALLING, PRACTICE


@claim(
    "Installed from its repository with the lesson's values and --wait, Traefik is deployed at "
    "revision 1 with two ready pods, a LoadBalancer Service and an accepted GatewayClass.",
    section=INSTALLING,
    needs=["chart:traefik", "gateway-api", "pods"],
    erratum=Erratum(
        "Helm 3's --wait also waits for a LoadBalancer's address, which kind never assigns, so the "
        "command times out and marks a healthy release failed. On kind, leave out --wait, add "
        "--set service.spec.type=NodePort, or run a load-balancer provider.",
        helm="<4",
    ),
    control=Control("the values file is overridden to one replica", fails_on="len(pods) == 2"),
    exclusive="traefik",
)
def test_traefik_install(
    helm, kubectl, wait, namespace, chart_repository, traefik_chart, versions, pace, control
):
    home = f"{namespace}-traefik"
    chart_repository.publish(traefik_chart.path)
    helm("repo add traefik", chart_repository.url)
    install = (
        f"install traefik traefik/traefik --version {traefik_chart.version}"
        f" --namespace {home} --create-namespace -f traefik-values.yaml --wait"
    )
    overrides = [*traefik_chart.overrides, *(["--set=deployment.replicas=1"] if control else [])]

    if versions["helm"].major >= 4:
        helm(f"{install} --timeout 5m", *overrides)
        status = "deployed"
    else:
        timed_out = helm.fails(f"{install} --timeout {pace(lesson=300, fast=9)}s", *overrides)
        assert "context deadline" in timed_out.stderr
        kubectl(f"rollout status deployment/traefik -n {home} --timeout=2m")
        status = "failed"

    (release,) = helm(f"list -n {home} -o json").json()
    assert (release.name, release.status, release.revision) == ("traefik", status, "1")
    assert release.chart == f"traefik-{traefik_chart.version}"
    assert release.app_version == traefik_chart.app_version
    pods = kubectl.get(f"pods -n {home}")
    assert len(pods) == 2
    assert [is_ready(pod) for pod in pods] == [True, True]
    assert kubectl.get(f"poddisruptionbudget traefik -n {home}").spec.minAvailable == 1
    service = kubectl.get(f"service traefik -n {home}")
    assert (service.spec.type, service.status.loadBalancer) == ("LoadBalancer", {})
    wait.condition("gatewayclasses", "traefik", "Accepted")

    def front_page():
        return kubectl.http("services/traefik:web", namespace=home)

    wait.until("Traefik answers, with no route", front_page, contains="NotFound")
    kubectl("run nginx --image=nginx:1.30-alpine --port=80 --expose")
    kubectl("apply -f gateway.yaml")
    wait.until("nginx answers through Traefik", front_page, contains="Welcome to nginx!")


@claim(
    "Exercise 3: Traefik installs from an OCI registry, at a pinned version, with the lesson's "
    "values and --atomic.",
    section=EXERCISES,
    needs=["chart:traefik", "gateway-api", "registry"],
    erratum=Erratum(
        "On kind, Helm 3's --atomic waits in vain for the LoadBalancer's address, then uninstalls "
        "Traefik. Add --set service.spec.type=NodePort, or run a load-balancer provider.",
        helm="<4",
    ),
    control=Control("the values file is overridden to one replica", fails_on="len(ready) == 2"),
    exclusive="traefik",
)
def test_traefik_oci_atomic(helm, api, namespace, registry, traefik_chart, versions, pace, control):
    home = f"{namespace}-traefik"
    registry.push(traefik_chart.path)
    install = (
        f"install traefik {registry.url}/traefik --plain-http --version {traefik_chart.version}"
        f" -n {home} --create-namespace -f traefik-values.yaml --atomic"
    )
    overrides = [*traefik_chart.overrides, *(["--set=deployment.replicas=1"] if control else [])]

    if versions["helm"].major < 4:
        undone = helm.fails(f"{install} --timeout {pace(lesson=300, fast=9)}s", *overrides)
        assert "has been uninstalled due to atomic being set" in undone.stderr
        assert helm(f"list -n {home} --all -o json").json() == []
        overrides.append("--set=service.spec.type=NodePort")
    helm(f"{install} --timeout 5m", *overrides)

    (release,) = helm(f"list -n {home} -o json").json()
    assert (release.status, release.chart) == ("deployed", f"traefik-{traefik_chart.version}")
    ready = [pod for pod in api.within(home).pods() if is_ready(pod)]
    assert len(ready) == 2


@claim(
    "The chart and the lesson's values file are all that a kind cluster needs for the install.",
    section=PRACTICE,
    needs=["chart:traefik", "gateway-api"],
    erratum=Erratum(
        "These values create a GatewayClass, a kind that neither Kubernetes nor the chart defines. "
        'Without it the install stops at `no matches for kind "GatewayClass"`. First run `kubectl '
        "apply --server-side -f https://github.com/kubernetes-sigs/gateway-api/releases/download/"
        "v1.5.1/standard-install.yaml`."
    ),
    control=Control("the cluster serves the GatewayClass's group", fails_on="helm.fails(install)"),
)
def test_gateway_api_prerequisite(helm, kubectl, shell, namespace, traefik_chart, control):
    group = "gateway.networking.k8s.io"
    assert kubectl.get(f"crd gatewayclasses.{group}").spec.names.kind == "GatewayClass"
    shipped = helm.template(f"traefik {traefik_chart.path} -f traefik-values.yaml --include-crds")
    assert group not in {crd.spec.group for crd in shipped if crd.kind.startswith("CustomResource")}

    # Other experiments use those CRDs, so rather than delete them, ask for a group that has none.
    shell(f"tar -xzf {traefik_chart.path}")
    template = "traefik/templates/gatewayclass.yaml"
    if not control:
        shell.write(template, (shell.folder / template).read_text().replace(group, "absent.test"))
    install = (
        f"install {namespace} ./traefik -f traefik-values.yaml --dry-run=server"
        f" --set gatewayClass.name={namespace}"
    )
    refusal = helm.fails(install).stderr

    assert 'no matches for kind "GatewayClass"' in refusal
    assert "ensure CRDs are installed first" in refusal

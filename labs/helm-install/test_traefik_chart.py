"""Reading and rendering the Traefik chart before it is installed."""

from collections import Counter

from kindlab import Erratum, claim, names

from .lesson import PINNING, READING, RENDERING, SECURITY, TRAEFIK_REGISTRY

READING_VERBS = {"get", "list", "watch"}


def of_kind(kind, objects):
    return [item for item in objects if item.kind == kind]


@claim(
    "Chart 41.6.1 has appVersion v3.7.13, requires Kubernetes >=1.25.0-0 and has a values file of "
    "1696 lines. image.tag changes the application while the chart's version stays.",
    section=PINNING,
    needs=["pinned-chart:traefik"],
    notes=["`helm show values` adds an empty line to the file, so the reader's `wc -l` says 1697."],
)
def test_traefik_metadata(helm, shell, traefik_chart):
    (chart,) = helm("show chart", traefik_chart.path).documents()
    assert (chart.version, chart.appVersion) == ("41.6.1", "v3.7.13")
    assert chart.kubeVersion == ">=1.25.0-0"
    packed = shell(f"tar -xzOf {traefik_chart.path} traefik/values.yaml").stdout
    assert packed.count("\n") == 1696
    assert helm("show values", traefik_chart.path).stdout.count("\n") == 1697

    for option, tag in [("", chart.appVersion), ("--set image.tag=v3.7.1", "v3.7.1")]:
        render = helm.template(f"traefik {traefik_chart.path} {option}")
        (deployment,) = of_kind("Deployment", render)
        assert deployment.spec.template.spec.containers[0].image == f"docker.io/traefik:{tag}"
        assert deployment.metadata.labels["helm.sh/chart"] == f"traefik-{chart.version}"


@claim(
    "By default the chart has one replica, no disruption budget, the Gateway provider off, a "
    "Gateway once it is on, and a LoadBalancer Service from port 80 to the entry point's 8000.",
    section=READING,
    needs=["chart:traefik"],
)
def test_traefik_defaults(helm, traefik_chart):
    (values,) = helm("show values", traefik_chart.path).documents()

    assert (values.deployment.kind, values.deployment.replicas) == ("Deployment", 1)
    assert values.deployment.terminationGracePeriodSeconds == 60
    assert values.podDisruptionBudget.enabled is False
    assert values.providers.kubernetesGateway.enabled is False
    assert values.gateway.enabled is True
    web = values.ports.web
    assert (web.port, web.expose.default, web.exposedPort) == (8000, True, 80)
    assert (values.service.enabled, values.service.spec.type) == (True, "LoadBalancer")

    provider_on = "--set providers.kubernetesGateway.enabled=true"
    assert of_kind("Gateway", helm.template(f"t {traefik_chart.path}")) == []
    assert len(of_kind("Gateway", helm.template(f"t {traefik_chart.path} {provider_on}"))) == 1


@claim(
    "The lesson's values ask for two replicas and no Gateway. Their render includes a Deployment, "
    "a Service, a ServiceAccount, a GatewayClass, and a PodDisruptionBudget that is absent without "
    "them. --namespace sets .Release.Namespace.",
    section=RENDERING,
    needs=["chart:traefik"],
)
def test_traefik_render_kinds(helm, traefik_chart, evidence):
    plain = helm.template(f"traefik {traefik_chart.path} --namespace traefik")
    ours = helm.template(f"traefik {traefik_chart.path} --namespace traefik -f traefik-values.yaml")

    kinds, plain_kinds = Counter(item.kind for item in ours), Counter(item.kind for item in plain)
    for kind in ("Deployment", "Service", "ServiceAccount", "PodDisruptionBudget", "GatewayClass"):
        assert (kind, kinds[kind]) == (kind, 1)
    assert "Gateway" not in kinds
    assert kinds - plain_kinds == {"PodDisruptionBudget": 1, "GatewayClass": 1}
    (deployment,) = of_kind("Deployment", ours)
    assert (deployment.spec.replicas, deployment.metadata.namespace) == (2, "traefik")
    (budget,) = of_kind("PodDisruptionBudget", ours)
    evidence.figure("the budget's apiVersion, rendered without a cluster", budget.apiVersion)


@claim(
    "helm template shows the roles, role bindings and webhooks that a chart creates. An ingress "
    "chart normally has a ClusterRole that reads several resources.",
    section=SECURITY,
    needs=["chart:traefik"],
    notes=[
        "Traefik's ClusterRole can read every Secret of the cluster. It also writes, but only to "
        "the status of objects."
    ],
)
def test_traefik_rbac_review(helm, traefik_chart):
    render = helm.template(f"traefik {traefik_chart.path} -n traefik -f traefik-values.yaml")

    (role,) = of_kind("ClusterRole", render)
    (binding,) = of_kind("ClusterRoleBinding", render)
    assert binding.roleRef.name == role.metadata.name != "cluster-admin"
    granted = [
        (verb, kind)
        for rule in role.rules
        for verb in rule.verbs
        for kind in rule.resources
        if "resourceNames" not in rule or verb not in READING_VERBS
    ]
    read = {kind for verb, kind in granted if verb == "list"}
    written = {kind for verb, kind in granted if verb not in READING_VERBS}
    assert read >= {"ingresses", "httproutes", "services", "secrets"}
    assert {kind.partition("/")[2] for kind in written} == {"status"}

    # The chart has webhooks only with this feature.
    with_hub = "--set hub.token=license,hub.apimanagement.enabled=true"
    render = helm.template(f"traefik {traefik_chart.path} {with_hub}")
    assert "MutatingWebhookConfiguration" in {item.kind for item in render}


@claim(
    "helm template shows the resource definitions that a chart creates.",
    section=SECURITY,
    needs=["chart:traefik"],
    erratum=Erratum(
        "`helm template` leaves out a chart's `crds/` folder unless it is given `--include-crds`. "
        "All of Traefik's CRDs are there, so a reader who reviews the render sees none of them.",
        severity="error",
        wording="Pour que le rendu contienne aussi les CRD du répertoire `crds/`, lancez "
        "`helm template --include-crds`.",
    ),
)
def test_template_shows_crds(demo, as_written, helm, traefik_chart):
    demo.given("CHART", helm.shell.folder / traefik_chart.path, instead=TRAEFIK_REGISTRY)
    count = "grep -c '^kind: CustomResourceDefinition'"

    # grep exits with 1 when it counts none.
    plain = demo.show(f'helm template traefik "$CHART" | {count}', check=False).stdout
    whole = demo.show(f'helm template traefik "$CHART" --include-crds | {count}').stdout

    shipped = of_kind("CustomResourceDefinition", helm("show crds", traefik_chart.path).documents())
    assert "ingressroutes.traefik.io" in names(shipped)
    if not as_written(int(plain) == len(shipped)):
        assert (int(plain), int(whole)) == (0, len(shipped))

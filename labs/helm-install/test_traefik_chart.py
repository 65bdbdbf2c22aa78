"""Reading and rendering the Traefik chart before it is installed."""

from collections import Counter

from kindlab import Erratum, claim

from .lesson import PINNING, READING, RENDERING, SECURITY


def of_kind(kind, objects):
    return [item for item in objects if item.kind == kind]


@claim(
    "Chart 41.6.1 has appVersion v3.7.13, requires Kubernetes >=1.25.0-0 and has 1696 lines of "
    "values, as helm show values and wc -l count them. image.tag changes the application while "
    "the chart's version stays.",
    section=PINNING,
    needs=["pinned-chart:traefik"],
    erratum=Erratum(
        "wc -l prints 1697. The chart's values.yaml does have 1696 lines, but helm show values "
        "adds an empty one."
    ),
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
    "With the lesson's values the render has a Deployment of two replicas, a Service, a "
    "ServiceAccount, a PodDisruptionBudget and a GatewayClass, and no Gateway. Without them it has "
    "no budget. --namespace sets .Release.Namespace.",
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
    "helm template shows a chart's roles and bindings: for an ingress, a ClusterRole that reads "
    "several resources, as opposed to a binding to cluster-admin.",
    section=SECURITY,
    needs=["chart:traefik"],
)
def test_traefik_rbac_review(helm, shell, traefik_chart, evidence):
    render = helm.template(f"traefik {traefik_chart.path} -n traefik -f traefik-values.yaml")

    (role,) = of_kind("ClusterRole", render)
    (binding,) = of_kind("ClusterRoleBinding", render)
    assert binding.roleRef.name == role.metadata.name != "cluster-admin"
    granted = [
        (verb, kind) for rule in role.rules for verb in rule.verbs for kind in rule.resources
    ]
    read = {kind for verb, kind in granted if verb == "list"}
    written = {kind for verb, kind in granted if verb not in {"get", "list", "watch"}}
    assert read >= {"ingresses", "httproutes", "services", "secrets"}
    assert [kind for kind in written if not kind.endswith("/status")] == []
    evidence.note(f"It reads every Secret of the cluster, and writes {', '.join(sorted(written))}.")

    shell("cp cluster-admin.yaml signalements/templates/")
    (red_flag,) = of_kind("ClusterRoleBinding", helm.template("s signalements"))
    assert red_flag.roleRef.name == "cluster-admin"


@claim(
    "helm template shows the resource definitions that a chart creates.",
    section=SECURITY,
    needs=["chart:traefik"],
    erratum=Erratum(
        "helm template leaves out the chart's crds/ folder, which is where all of Traefik's CRDs "
        "are. Add --include-crds to review them."
    ),
)
def test_template_shows_crds(helm, traefik_chart, evidence):
    plain = helm.template(f"traefik {traefik_chart.path}")
    whole = helm.template(f"traefik {traefik_chart.path} --include-crds")

    assert of_kind("CustomResourceDefinition", plain) == []
    hidden = [crd.metadata.name for crd in of_kind("CustomResourceDefinition", whole)]
    assert "ingressroutes.traefik.io" in hidden
    evidence.figure("CRDs left out", len(hidden))

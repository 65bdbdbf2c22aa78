"""Installing Traefik on kind, and reaching an application through it."""

from kindlab import Control, Erratum, claim, is_ready

from .lesson import EXERCISES, INSTALLING, PRACTICE, TRAEFIK_REPOSITORY, TRAEFIK_VERSION

NODE_PORT = "--set service.spec.type=NodePort"


def has_timed_out(command):
    return "context deadline" in command.stderr


@claim(
    "On a kind cluster, installed from its repository with the lesson's values and --wait, Traefik "
    "is deployed at revision 1 with two ready pods, a LoadBalancer Service and an accepted "
    "GatewayClass.",
    section=INSTALLING,
    needs=["chart:traefik", "gateway-api", "pods"],
    erratum=Erratum(
        "`--wait` also waits for the LoadBalancer Service to get an external address. Unless the "
        "`formation` cluster has a load-balancer provider, which kind alone lacks, the install "
        "times out and the release is marked failed. With `--atomic`, in step 4, it is "
        "uninstalled. A NodePort Service avoids this. The commands below ask for no pod, so that "
        "only the Service can hold Helm back.",
        helm="<4",
        severity="error",
        wording="Si votre cluster kind n'attribue pas d'adresse aux Services LoadBalancer, ajoutez "
        "`--set service.spec.type=NodePort` : sinon, avec Helm 3, `--wait` et `--atomic` attendent "
        "cette adresse jusqu'à la fin du délai, puis l'installation échoue.",
    ),
    notes=[
        "The lesson installs a release named `traefik` three times. A reader who has run the "
        "`oci://` example is refused at step 3, because that first release, in another namespace, "
        "owns the IngressClass `traefik`. After step 3, step 4 is refused because the name is "
        "still in use. Each time, `helm uninstall` of the earlier release clears the way.",
        "Helm 4's `--wait` does not wait for a LoadBalancer's address. Its `--wait=legacy` does.",
    ],
    control=Control("the Service is a NodePort", fails_on="has_timed_out("),
    exclusive="traefik",
)
def test_traefik_install(
    demo, as_written, helm, kubectl, wait, namespace, chart_repository, traefik_chart, control
):
    chart_repository.publish(traefik_chart.path)
    demo.given("REPOSITORY", chart_repository.url, instead=TRAEFIK_REPOSITORY)
    demo.given("VERSION", traefik_chart.version, instead=TRAEFIK_VERSION)
    demo('helm repo add traefik "$REPOSITORY"')
    options = f"--set deployment.replicas=0 {NODE_PORT if control else ''}".strip()
    first = demo.show(
        f'helm install traefik traefik/traefik --version "$VERSION" \\\n'
        f"  {options} --wait --timeout 10s > /dev/null",
        check=False,
    )
    columns = "TYPE:.spec.type,ADDRESS:.status.loadBalancer.ingress"
    demo.show(f"kubectl get service traefik -o custom-columns={columns}")

    home = f"{namespace}-traefik"
    chart = f"traefik traefik/traefik --version {traefik_chart.version}"
    install = f"install {chart} -n {home} --create-namespace -f traefik-values.yaml"
    overrides, service_type = list(traefik_chart.overrides), "LoadBalancer"
    if as_written(not has_timed_out(first)):
        assert helm.status("traefik") == "deployed"
        legacy = helm(f"upgrade {chart} {options} --wait=legacy --timeout 5s", check=False)
        assert has_timed_out(legacy)
    else:
        assert helm.status("traefik") == "failed"
        helm("uninstall traefik")
        undone = helm.fails(f"install {chart} {options} --skip-crds --atomic --timeout 5s")
        assert has_timed_out(undone)
        assert "has been uninstalled due to atomic being set" in undone.stderr
        helm(f"install {chart} {options} --skip-crds")
        overrides, service_type = [*overrides, *NODE_PORT.split()], "NodePort"

    # The release in the context's namespace is what the lesson's oci:// example leaves.
    refusal = helm.fails(f"{install} --wait --timeout 5m", *overrides).stderr
    assert 'IngressClass "traefik" in namespace "" exists and cannot be imported' in refusal
    helm("uninstall traefik")
    helm(f"{install} --wait --timeout 5m", *overrides)

    (release,) = helm(f"list -n {home} -o json").json()
    assert (release.name, release.status, release.revision) == ("traefik", "deployed", "1")
    assert release.chart == f"traefik-{traefik_chart.version}"
    assert release.app_version == traefik_chart.app_version
    assert [is_ready(pod) for pod in kubectl.get(f"pods -n {home}")] == [True, True]
    assert kubectl.get(f"poddisruptionbudget traefik -n {home}").spec.minAvailable == 1
    service = kubectl.get(f"service traefik -n {home}")
    assert (service.spec.type, service.status.loadBalancer) == (service_type, {})
    wait.condition("gatewayclasses", "traefik", "Accepted")

    def front_page():
        return kubectl.http("services/traefik:web", namespace=home)

    wait.until("Traefik answers, with no route", front_page, contains="NotFound")
    kubectl("run nginx --image=nginx:1.30-alpine --port=80 --expose")
    kubectl("apply -f gateway.yaml")
    wait.until("nginx answers through Traefik", front_page, contains="Welcome to nginx!")

    step_4 = f"{install} --atomic --timeout 5m"
    assert "a name that is still in use" in helm.fails(step_4, *overrides).stderr
    helm(f"uninstall traefik -n {home}")
    helm(step_4, *overrides, "--set=deployment.replicas=0", "--skip-crds")


@claim(
    "Exercise 3 asks for a command that installs a given version of Traefik from an OCI registry, "
    "with the lesson's values, and undoes it if it fails. The lesson's --atomic does that.",
    section=EXERCISES,
    needs=["chart:traefik", "gateway-api", "registry"],
    notes=[
        "`--atomic` does not undo quite everything: the chart's CRDs stay, and so does the "
        "namespace that `--create-namespace` made."
    ],
    control=Control(
        "--wait stands in for --atomic", fails_on='api.within(home).all("deployments")'
    ),
    exclusive="traefik",
)
def test_traefik_oci_atomic(helm, api, namespace, registry, traefik_chart, control):
    home = f"{namespace}-traefik"
    registry.push(traefik_chart.path)
    # A NodePort, since kind gives a LoadBalancer no address.
    install = (
        f"install traefik {registry.url}/traefik --plain-http --version {traefik_chart.version}"
        f" -n {home} --create-namespace -f traefik-values.yaml {NODE_PORT}"
        f" {'--wait' if control else '--atomic'} --timeout 5m"
    )

    refused = helm.fails(f"{install} --set ports.web.exposedPort=99999", *traefik_chart.overrides)
    assert "Invalid value: 99999" in refused.stderr
    assert api.within(home).all("deployments") == []
    assert api.within(home).all("secrets") == []
    assert api.get("namespaces", home).status.phase == "Active"
    assert api.find("customresourcedefinitions", "ingressroutes.traefik.io") is not None

    helm(install, *traefik_chart.overrides)
    (release,) = helm(f"list -n {home} -o json").json()
    assert (release.status, release.chart) == ("deployed", f"traefik-{traefik_chart.version}")
    assert api.within(home).get("deployments", "traefik").status.readyReplicas == 2


@claim(
    "The install is made on the kind cluster of the Kubernetes course, where the Gateway API is "
    "already in use. There the lesson's values give a GatewayClass named traefik.",
    section=PRACTICE,
    needs=["chart:traefik", "gateway-api"],
    notes=[
        "A reader who starts from a new cluster must install the Gateway API's CRDs first. The "
        "chart does not ship them, and Helm refuses a kind that the cluster does not serve: "
        '`no matches for kind "GatewayClass"`.'
    ],
    control=Control(
        "the GatewayClass is of a group that the cluster does not serve",
        fails_on="install.status == 0",
    ),
)
def test_gateway_api_prerequisite(helm, shell, namespace, traefik_chart, control):
    def dry_run(chart):
        # Named after the namespace, so as not to meet another experiment's Traefik.
        options = f"-f traefik-values.yaml --set gatewayClass.name={namespace} --dry-run=server"
        return helm(f"install {namespace} {chart} {options}", check=False)

    # Other experiments use those CRDs, so rather than delete them, ask for a group that has none.
    group, template = "gateway.networking.k8s.io", "traefik/templates/gatewayclass.yaml"
    shell(f"tar -xzf {traefik_chart.path}")
    shell.write(template, (shell.folder / template).read_text().replace(group, "absent.test"))

    install = dry_run("./traefik" if control else traefik_chart.path)
    assert install.status == 0
    shipped = helm.template(f"traefik {traefik_chart.path} -f traefik-values.yaml --include-crds")
    assert [item.metadata.name for item in shipped if item.kind == "GatewayClass"] == ["traefik"]

    assert group not in {crd.spec.group for crd in shipped if crd.kind.startswith("CustomResource")}
    assert 'no matches for kind "GatewayClass"' in dry_run("./traefik").stderr

"""--wait and --atomic. manifests/helm-install/web/values.yaml explains the chart's switches."""

from kindlab import Control, Erratum, claim, is_ready

from .lesson import INSTALLING, SAFEGUARDS

# Go words it "context deadline exceeded", or "would exceed context deadline" just before.
TIMED_OUT = "context deadline"
NO_ADDRESS = "--set replicas=0,service.type=LoadBalancer"
REFUSED = "--set replicas=0,service.port=99999"
NEVER_READY = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: demo}
spec:
  replicas: 1
  strategy: {rollingUpdate: {maxUnavailable: 1}}
  selector: {matchLabels: {app: demo}}
  template:
    metadata: {labels: {app: demo}}
    spec:
      nodeSelector: {example.com/node: none}  # so the pod never starts
      containers: [{name: nginx, image: "nginx:1.30-alpine"}]
"""


@claim(
    "Without --wait an install can succeed although its pods never start. With it, Helm returns "
    "only once pods are ready and Services have their endpoints. --timeout, 5 minutes by default, "
    "bounds the wait.",
    section=INSTALLING,
    needs=["pods"],
    erratum=Erratum(
        "`--wait` does not look at a Service's endpoints. A Service whose selector matches no pod "
        "passes.",
        severity="minor",
        wording="`--wait` ne contrôle pas les points de terminaison : un Service dont le sélecteur "
        "ne désigne aucun pod ne retient pas Helm.",
    ),
    control=Control("a ready pod matches the Service's selector", fails_on="as_written("),
)
def test_wait_semantics(demo, as_written, helm, kubectl, wait, control):
    def endpoints():
        slices = kubectl.get("endpointslices -l kubernetes.io/service-name=demo")
        return [item.get("endpoints") or [] for item in slices]

    if control:
        kubectl("run demo --image=nginx:1.30-alpine --labels=app=demo")
        wait.ready_pods(1, "app=demo")
    demo("""
        helm create demo
        rm -r demo/templates/*
        kubectl create service clusterip demo --tcp=80 --dry-run=client -o yaml \\
          > demo/templates/service.yaml
    """)
    install = demo.show("helm install demo ./demo --wait --timeout 1m | grep STATUS", check=False)
    demo.show("kubectl get pods -l app=demo")

    slices = wait.until("the Service has an EndpointSlice", endpoints)
    if not as_written(TIMED_OUT in install.stderr or any(slices)):
        assert (install.stdout, slices) == ("STATUS: deployed\n", [[]])

    helm("install stuck ./web --set stuck=true")
    assert helm.status("stuck") == "deployed"
    assert "readyReplicas" not in wait.observed("deployments", "stuck").status

    timed_out = helm.fails("install awaited ./web --set stuck=true --wait --timeout 3s")
    assert TIMED_OUT in timed_out.stderr
    assert timed_out.seconds >= 3
    assert helm.status("awaited") == "failed"
    (option,) = [line for line in helm("install -h").stdout.splitlines() if "--timeout dur" in line]
    assert option.endswith("(default 5m0s)")

    helm("install web ./web --wait")
    assert [is_ready(pod) for pod in kubectl.get("pods -l app=web")] == [True]


@claim(
    "With --wait, Helm returns only once Deployments have their replicas available.",
    section=INSTALLING,
    needs=["pods"],
    erratum=Erratum(
        "`--wait` is content with `replicas` minus `maxUnavailable` ready pods, which can be none, "
        "and it ignores `minReadySeconds`. `kubectl rollout status` does wait for available "
        "replicas.",
        helm="<4",
        severity="minor",
        wording="Avec Helm 3, `--wait` tolère jusqu'à `maxUnavailable` pods non prêts par "
        "Deployment ; pour attendre toutes les répliques, enchaînez avec `kubectl rollout status`.",
    ),
    control=Control("there is no minReadySeconds", fails_on='"availableReplicas" not in'),
)
def test_wait_for_availability(demo, as_written, helm, kubectl, api, wait, control):
    demo("""
        helm create demo
        rm -r demo/templates/*
    """)
    demo.write("demo/templates/deployment.yaml", NEVER_READY)
    first = demo.show("helm install demo ./demo --wait --timeout 10s | grep STATUS", check=False)
    columns = "REPLICAS:.spec.replicas,AVAILABLE:.status.availableReplicas"
    counts = demo.show(f"kubectl get deployment demo -o custom-columns={columns}")
    assert counts.stdout.split()[2:] == ["1", "<none>"]
    has_waited = as_written(TIMED_OUT in first.stderr)

    delay = 0 if control else 599  # the most that the default progress deadline allows
    with helm.background(f"install web ./web --set minReadySeconds={delay} --wait") as install:
        wait.until("it is ready", lambda: api.get("deployments", "web").status.readyReplicas)
        assert "availableReplicas" not in api.get("deployments", "web").status

        if has_waited:
            wait.holds("Helm waits", lambda: install.process.running, seconds=3)
            assert helm.status("web") == "pending-install"
        else:
            assert install.finish().status == 0
            for name in ("demo", "web"):
                assert helm.status(name) == "deployed"
                rollout = kubectl(f"rollout status deployment/{name} --watch=false")
                assert "0 of 1 updated replicas are available" in rollout.stdout


@claim(
    "Helm 4's --wait takes watcher, legacy (which behaves as Helm 3) or hookOnly. Bare it means "
    "watcher; left out it means hookOnly, which waits for hooks alone.",
    section=SAFEGUARDS,
    needs=["pods"],
    applies_to={"helm": ">=4"},
    notes=["The strategy must follow an equals sign: `--wait=legacy`, not `--wait legacy`."],
    control=Control("the hook is left out", fails_on='outcome("hook", hook) == "timed out"'),
)
def test_wait_strategies(helm, control):
    def outcome(release, options):
        installed = helm(f"install {release} ./web {options}", check=False)
        if TIMED_OUT in installed.stderr or "timed out waiting" in installed.stderr:
            return "timed out"
        return "deployed" if installed.status == 0 else installed.stderr

    hook = f"--set replicas=0,stuckHook={'false' if control else 'true'} --timeout 1s"
    assert outcome("hook", hook) == "timed out"
    assert outcome("omitted", "--set stuck=true") == "deployed"
    assert outcome("bare", "--set stuck=true --wait --timeout 3s") == "timed out"

    # A LoadBalancer with no address is what tells the watcher from Helm 3's way.
    assert outcome("lb-legacy", f"{NO_ADDRESS} --wait=legacy --timeout 3s") == "timed out"
    assert outcome("lb-watcher", f"{NO_ADDRESS} --wait=watcher") == "deployed"
    assert outcome("lb-bare", f"{NO_ADDRESS} --wait") == "deployed"
    assert outcome("watcher", "--set stuck=true --wait=watcher --timeout 3s") == "timed out"
    assert outcome("hook-only", "--set stuck=true --wait=hookOnly") == "deployed"
    assert "watcher, hookOnly, and legacy" in helm.fails("template w web --wait=other").stderr
    assert "unexpected arguments: legacy" in helm.fails("template w web --wait legacy").stderr


@claim(
    "--atomic implies --wait. It uninstalls an install that fails or times out, and returns a "
    "failed upgrade to the revision before.",
    section=SAFEGUARDS,
    needs=["pods"],
    control=Control("--wait stands in for --atomic", fails_on='kubectl.get("deployments") == []'),
)
def test_atomic_failure(helm, kubectl, control):
    flag = "--wait" if control else "--atomic"
    timed_out = helm.fails(f"install web ./web --set stuck=true {flag} --timeout 5s")
    assert TIMED_OUT in timed_out.stderr
    assert kubectl.get("deployments") == []
    assert "release: not found" in helm.fails("history web").stderr

    # Refused rather than timed out, since the rollback would have to fit the same short --timeout.
    helm("install web ./web --set replicas=0,minReadySeconds=1")
    refused = helm.fails(f"upgrade web ./web {REFUSED},minReadySeconds=2 --atomic")
    assert "has been rolled back" in refused.stderr
    assert helm.history("web") == [(1, "superseded"), (2, "failed"), (3, "deployed")]
    assert helm.manifest("web") == helm.manifest("web --revision 1")
    assert kubectl.get("deployment web").spec.minReadySeconds == 1


@claim(
    "Helm 4 renames --atomic to --rollback-on-failure. According to Helm's overview page, the old "
    "name still works and warns that it is deprecated. Both should behave alike.",
    section=SAFEGUARDS,
    needs=["api"],
    applies_to={"helm": ">=4"},
    erratum=Erratum(
        "`helm install` refuses `--atomic`. That is a bug in Helm, since mended, and no mistake of "
        "the lesson's.",
        helm=">=4,<4.1.2",
        severity="minor",
        wording="Si `helm install` répond `unknown flag: --atomic`, passez à Helm 4.1.2 ou plus "
        "récent, ou écrivez `--rollback-on-failure`.",
    ),
)
def test_atomic_renamed(demo, as_written, helm):
    undone = "has been uninstalled due to rollback-on-failure being set"
    new = helm.fails(f"install new ./web {REFUSED} --rollback-on-failure").stderr
    assert undone in new
    assert "deprecated" not in new

    demo("helm create web")
    tried = demo.show("helm install web ./web --atomic --dry-run=client > /dev/null", check=False)

    if as_written(tried.status == 0):
        old = helm.fails(f"install old ./web {REFUSED} --atomic").stderr
        assert undone in old
        assert "Flag --atomic has been deprecated, use --rollback-on-failure instead" in old
    else:
        assert "unknown flag: --atomic" in tried.stderr
    assert helm("list -o json").json() == []

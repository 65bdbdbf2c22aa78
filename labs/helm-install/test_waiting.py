"""--wait and --atomic. manifests/helm-install/web/values.yaml explains the chart's switches."""

from kindlab import Control, Erratum, claim, is_ready

from .lesson import INSTALLING, SAFEGUARDS

# Go words it "context deadline exceeded", or "would exceed context deadline" just before.
TIMED_OUT = "context deadline"
NO_ADDRESS = "--set replicas=0,service.type=LoadBalancer"
REFUSED = "--set replicas=0,service.port=99999"


@claim(
    "Without --wait an install succeeds even if its pods never start. With it, Helm returns only "
    "once pods are ready, Services have endpoints and replicas are available, or fails at "
    "--timeout, 5 minutes by default.",
    section=INSTALLING,
    needs=["pods"],
    erratum=Erratum(
        "--wait never looks at a Service's endpoints: a Service whose selector matches no pod "
        "passes. Say that it waits for pods and Deployments, and for Services to have a cluster IP."
    ),
    control=Control("the Service selects the pods", fails_on="endpoints == []"),
)
def test_wait_semantics(helm, kubectl, wait, control):
    helm("install healthy ./web")
    helm("install stuck ./web --set stuck=true")
    assert (helm.status("healthy"), helm.status("stuck")) == ("deployed", "deployed")
    assert "readyReplicas" not in wait.observed("deployments", "stuck").status

    timed_out = helm.fails("install awaited ./web --set stuck=true --wait --timeout 3s")
    assert TIMED_OUT in timed_out.stderr
    assert timed_out.seconds >= 3
    assert helm.status("awaited") == "failed"
    (option,) = [line for line in helm("install -h").stdout.splitlines() if "--timeout dur" in line]
    assert option.endswith("(default 5m0s)")

    helm(f"install web ./web --set service.selects={'web' if control else 'nothing'} --wait")
    assert [is_ready(pod) for pod in kubectl.get("pods -l app=web")] == [True]
    slices = wait.until(
        "the Service has an EndpointSlice",
        lambda: kubectl.get("endpointslices -l kubernetes.io/service-name=web"),
    )
    endpoints = [endpoint for item in slices for endpoint in item.get("endpoints") or []]
    assert endpoints == []


@claim(
    "--wait holds an install until the Deployment's replicas are available, not merely ready.",
    section=INSTALLING,
    needs=["pods"],
    erratum=Erratum(
        "Helm 3's --wait counts ready pods and ignores minReadySeconds, so it can return while no "
        "replica is available. Follow it with `kubectl rollout status` to wait for that.",
        helm="<4",
    ),
    control=Control("there is no minReadySeconds", fails_on='"availableReplicas" not in'),
)
def test_wait_for_availability(helm, api, wait, versions, control):
    delay = 0 if control else 599  # the most that the default progress deadline allows
    with helm.background(f"install web ./web --set minReadySeconds={delay} --wait") as install:
        wait.until("it is ready", lambda: api.get("deployments", "web").status.readyReplicas)
        assert "availableReplicas" not in api.get("deployments", "web").status

        if versions["helm"].major >= 4:
            wait.holds("Helm waits", lambda: install.process.running, seconds=3)
            assert helm.status("web") == "pending-install"
        else:
            assert install.finish().status == 0
            assert helm.status("web") == "deployed"


@claim(
    "Helm 4's --wait takes watcher, legacy (which behaves as Helm 3) or hookOnly. Bare it means "
    "watcher; left out it means hookOnly, which waits for hooks alone.",
    section=SAFEGUARDS,
    needs=["pods"],
    control=Control("the hook is left out", fails_on='outcome("hook", hook) == "timed out"'),
)
def test_wait_strategies(helm, versions, evidence, control):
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
    if versions["helm"].major < 4:
        assert outcome("lb-bare", f"{NO_ADDRESS} --wait --timeout 3s") == "timed out"
        assert 'invalid argument "watcher"' in helm.fails("template w web --wait=watcher").stderr
        return
    assert outcome("lb-legacy", f"{NO_ADDRESS} --wait=legacy --timeout 3s") == "timed out"
    assert outcome("lb-watcher", f"{NO_ADDRESS} --wait=watcher") == "deployed"
    assert outcome("lb-bare", f"{NO_ADDRESS} --wait") == "deployed"
    assert outcome("watcher", "--set stuck=true --wait=watcher --timeout 3s") == "timed out"
    assert outcome("hook-only", "--set stuck=true --wait=hookOnly") == "deployed"
    assert "watcher, hookOnly, and legacy" in helm.fails("template w web --wait=other").stderr
    evidence.note("The strategy must follow an equals sign.")
    assert "unexpected arguments: watcher" in helm.fails("template w web --wait watcher").stderr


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
    "Helm 4 renames --atomic to --rollback-on-failure. The old name has the same effect, and warns "
    "that it is deprecated.",
    section=SAFEGUARDS,
    needs=["api"],
    erratum=Erratum(
        "Before Helm 4.1.2, helm install answers `unknown flag: --atomic`. Update Helm, or write "
        "--rollback-on-failure.",
        helm=">=4,<4.1.2",
    ),
)
def test_atomic_renamed(helm, versions):
    old = helm.fails(f"install old ./web {REFUSED} --atomic").stderr
    new = helm.fails(f"install new ./web {REFUSED} --rollback-on-failure").stderr

    if versions["helm"].major < 4:
        assert "has been uninstalled due to atomic being set" in old
        assert "deprecated" not in old
        assert "unknown flag: --rollback-on-failure" in new
        return
    assert "has been uninstalled due to rollback-on-failure being set" in new
    assert "deprecated" not in new
    if versions["helm"].release < (4, 1, 2):
        assert "unknown flag: --atomic" in old
    else:
        assert "has been uninstalled due to rollback-on-failure being set" in old
        assert "Flag --atomic has been deprecated, use --rollback-on-failure instead" in old
    assert helm("list -o json").json() == []

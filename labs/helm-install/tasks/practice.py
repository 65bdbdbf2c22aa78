"""En pratique: write Traefik's values, then install it."""

import shlex
from contextlib import suppress

from kindlab import from_yaml, is_ready, pod_state
from kindlab.learn import Solution, Unsolved, expect, task, unproven_container

from .choices import FILE, SOLUTION, unmet
from .reference import chart_in_use, reference_for
from .review import remarks

_MOST_REMARKS = 8
_CLASS_CRD = "gatewayclasses.gateway.networking.k8s.io"


@task(
    "Write Traefik's values",
    brief=f"""
        Write {FILE}, with four choices for the Traefik chart:
          - two replicas;
          - a disruption budget that lets one of the two pods leave, and keeps the other;
          - the Gateway API provider on;
          - the chart's own Gateway off.
        Repeat none of the chart's defaults. You may add other keys of the chart, with values of
        the right type, unless they undo a choice or turn off the GatewayClass.
        """,
    hints=[
        "`helm show values traefik/traefik --version 41.6.1` shows each key in its place.",
        "The choices are under deployment, podDisruptionBudget, providers and gateway.",
        "Set deployment.replicas, podDisruptionBudget.enabled and .minAvailable, "
        "providers.kubernetesGateway.enabled and gateway.enabled, as nested keys with no quotes.",
    ],
)
def write_values(work):
    file = work.folder.read(FILE)
    expect(
        len(file.documents) < 2 or not work.helm_setting.startswith("3"),
        f"one document in {file.path.name}",
        found=f"{len(file.documents)}, of which Helm 3 reads only the first",
        look="Remove the --- lines, and write each top-level key once.",
    )
    found = remarks(file, reference_for(work))
    if (more := len(found) - _MOST_REMARKS) > 0:
        found[_MOST_REMARKS:] = [f"and {more} more"]
    expect(
        not found,
        "the four choices, and only what differs from the chart's defaults",
        found="\n  ".join([f"in {file.path.name},", *found]),
        look="Compare with `helm show values`. A copied default stays behind when the chart's own "
        "moves on, so keep only what you change.",
    )


@write_values.solution
def _(shop):
    return Solution(
        "Each key differs from the chart's default. With two pods and a budget of one, a node can "
        "be drained while Traefik goes on serving.",
        files={FILE: SOLUTION},
    )


@task(
    "Install Traefik at a pinned version",
    brief="""
        Install the Traefik chart as the release traefik in the namespace {namespace}, with the four
        choices of write-values. Pin version 41.6.1, or the one that `kindlab up` names instead.
        Two pods must be ready and stay so, with their budget, and the release's GatewayClass must
        be accepted. The cluster needs the Gateway API's CRDs first; `kindlab up` installs them.
        On kind, Helm 3's --wait times out, since no LoadBalancer gets an address, and marks a
        healthy release failed. That is accepted here. Save your values as UTF-8: Helm 4 refuses the
        UTF-16 that Windows PowerShell writes.
        """,
    hints=[
        "`helm list -A`, `kubectl get pods -n {namespace}` and `kubectl get gatewayclass` show "
        "how far you are.",
        "It takes --version, --namespace, --create-namespace and -f. With Helm 3 on kind, leave "
        "out --wait and --atomic.",
        "After `helm repo add traefik https://traefik.github.io/charts`: `helm upgrade --install "
        f"traefik traefik/traefik --version 41.6.1 -n {{namespace}} --create-namespace -f {FILE}`. "
        "With no internet, the solution shows where kindlab's copy of the chart is.",
    ],
    namespace="traefik",
)
def install(work):
    _expect_prerequisites(work)
    release = work.release("traefik")[-1]
    _expect_pinned(work, release.chart.metadata)
    faults = [fault.text for fault in unmet(release.get("config") or {})]
    expect(
        not faults,
        "a release with the four choices",
        found="; ".join(faults),
        look=f"`helm get values traefik -n {work.namespace}` shows what it was given. Upgrade it "
        f"with -f {FILE}.",
    )
    _expect_finished(work, release.info)
    _expect_two_steady_pods(work, _made(work, "deployments"))
    _made(work, "poddisruptionbudgets")
    conditions = _made(work, "gatewayclasses").get("status", {}).get("conditions", [])
    accepted = next((found for found in conditions if found.type == "Accepted"), {})
    expect(
        accepted.get("status") == "True",
        "an accepted GatewayClass",
        found=accepted.get("message") or "no verdict on it yet",
        look=f"Give it a few seconds, then read `kubectl logs -n {work.namespace} deploy/traefik`.",
    )


def _expect_prerequisites(work):
    if not work.api.find("customresourcedefinitions", _CLASS_CRD):
        version = work.pinned_bundle_version("gateway-api")
        raise Unsolved(
            "the Gateway API's CRDs, which the chart does not bring",
            'none, so the install stops at: no matches for kind "GatewayClass"',
            "kubectl apply --server-side -f https://github.com/kubernetes-sigs/gateway-api/"
            f"releases/download/v{version}/standard-install.yaml",
        )
    if work.revisions("traefik"):
        return
    name, home = _owner(work.api.find("ingressclasses", "traefik"))
    raise Unsolved(
        f"the release traefik in the namespace {work.namespace}",
        f"the release {name} in the namespace {home}" if name else "none",
        f"It holds Traefik's cluster-wide objects. If you can spare it, `helm uninstall {name} -n "
        f"{home}`, then install again; else check it with --namespace."
        if name
        else "Install it. If it vanished: on kind, Helm 3's --atomic waits in vain for the "
        "LoadBalancer's address, then uninstalls.",
    )


def _expect_pinned(work, chart):
    versions = [work.pinned_chart_version("traefik")]
    if chart.version not in versions and (in_use := chart_in_use(work)):
        versions.append(in_use.version)
    expect(
        chart.name == "traefik" and chart.version in versions,
        f"the chart traefik at version {' or '.join(dict.fromkeys(versions))}",
        found=f"{chart.name} {chart.version}",
        look="Without --version, Helm takes the newest chart of the day. Upgrade with --version.",
    )


def _expect_finished(work, info):
    description = info.get("description", "")
    timed_out = "context deadline exceeded" in description or "timed out waiting" in description
    expect(
        info.status == "deployed" or (info.status == "failed" and timed_out),
        "a deployed release",
        found=f"{info.status}: {description}",
        look="Let Helm finish. On kind, Helm 3's --wait runs to the end of its --timeout."
        if info.status.startswith("pending")
        else f"`helm history traefik -n {work.namespace}` tells its story. Upgrade it again.",
    )


def _expect_two_steady_pods(work, deployment):
    labels = deployment.spec.selector.matchLabels
    pods = work.api.pods(",".join(f"{key}={value}" for key, value in labels.items()))
    states = [_state(pod) for pod in pods]
    is_rolled_out = deployment.status.get("updatedReplicas") == deployment.spec.replicas == 2
    expect(
        states == ["ready", "ready"] and is_rolled_out,
        "two ready pods of the latest revision",
        found=f"replicas: {deployment.spec.replicas}, and pods: {', '.join(states) or 'none'}",
        look=f"`kubectl describe pods -n {work.namespace}` says what they wait for."
        if deployment.spec.replicas == 2
        else "The Deployment was scaled by hand, away from the release's values. Scale it back.",
    )


def _state(pod):
    if not is_ready(pod):
        return f"{pod_state(pod)} (not ready)"
    return "just restarted" if unproven_container(pod) else "ready"


def _made(work, kind):
    """By its owner, since the values may rename it, and another release may have its name."""
    for item in work.api.all(kind):
        if _owner(item) == ("traefik", work.namespace):
            return item
    raise Unsolved(
        f"the release's own object among the {kind}",
        "none",
        f"Helm does not notice a deleted object. `helm upgrade` with -f {FILE} makes it again.",
    )


def _owner(item):
    annotations = item.metadata.get("annotations", {}) if item else {}
    return tuple(annotations.get(f"meta.helm.sh/release-{key}") for key in ("name", "namespace"))


@install.solution
def _(shop):
    chart, there, commands = shop.chart("traefik"), f"-n {shop.namespace}", []
    if not shop.api.find("customresourcedefinitions", _CLASS_CRD):
        crds = " ".join(f"-f {shlex.quote(str(f))}" for f in shop.bundle("gateway-api"))
        commands += [
            f"kubectl apply --server-side {crds}",
            f"kubectl wait --for=condition=Established crd/{_CLASS_CRD}",
        ]
    theirs = _usable_values(shop)
    upgrade = (
        f"helm upgrade --install traefik {shlex.quote(str(chart.archive))} {there}"
        f" --create-namespace -f {theirs or FILE}"
    )
    if overrides := shop.chart_overrides("traefik"):
        upgrade += f" {shlex.join(overrides)}"
    if shop.helm_major >= 4 and shop.revisions("traefik"):
        upgrade += " --server-side=true --force-conflicts"  # over whatever was changed by hand
    return Solution(
        f"The archive is kindlab's copy of chart {chart.version}, which stands for traefik/traefik "
        f"--version {chart.version}. kubectl does the waiting, since on kind Helm 3 would wait in "
        "vain for the LoadBalancer's address.",
        commands=[
            *commands,
            upgrade,
            f"kubectl rollout status deployment/traefik {there} --timeout=5m",
            "kubectl wait --for=condition=Accepted gatewayclass/traefik --timeout=2m",
        ],
        files={} if theirs else {FILE: SOLUTION},
    )


def _usable_values(shop):
    """The learner's file, if it says what the solution's does, in a form that every Helm reads."""
    with suppress(Unsolved):
        file = shop.folder.read(FILE)
        if file.documents == from_yaml(SOLUTION) and not file.mark:
            return file.path.name
    return None

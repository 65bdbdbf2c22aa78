"""En pratique, steps 3 to 5: install Traefik, and see that it runs."""

import json
import shlex
from contextlib import suppress

from kindlab import EnvironmentFailure, Fields, from_yaml, is_ready, pod_state
from kindlab.learn import Solution, Unsolved, Work, Workshop, expect, task, tr, unproven_container

from .choices import FILE, SOLUTION, unmet_in_manifest, unmet_in_values
from .supplies import ARCHIVE, fetch_helm_and_chart

_CLASS_CRD = "gatewayclasses.gateway.networking.k8s.io"
_IMAGE = "traefik-image.yaml"


@task(
    "Install Traefik at a pinned version",
    brief=f"""
        Install the Traefik chart as the release traefik in the namespace {{namespace}}, with the
        four choices of write-values. Pin version 41.6.1, or use {ARCHIVE}. Two pods must be ready
        and stay so, with their budget, and the release's GatewayClass must be accepted. The cluster
        needs the Gateway API's CRDs first; `kindlab up` installs them. Save your values as UTF-8:
        Helm 4 refuses the UTF-16 that Windows PowerShell writes.
        """,
    hints=[
        "`helm list -A`, `kubectl get pods -n {namespace}` and `kubectl get gatewayclass` show "
        "how far you are.",
        "It takes a name, the chart, --namespace, --create-namespace and -f. With Helm 3 on kind, "
        "leave out --wait and --atomic.",
        f"`helm upgrade --install traefik {ARCHIVE} -n {{namespace}} --create-namespace -f {FILE} "
        f"-f {_IMAGE}`",
    ],
    namespace="traefik",
    errata={
        "traefik-install": "With Helm 3 on kind, the lesson's --wait times out, since no "
        "LoadBalancer gets an address. The release is then marked failed, which this task accepts, "
        "but --atomic uninstalls it. Leave both out, or add --set service.spec.type=NodePort.",
        "install-summary-and-notes": "The lesson's `helm get notes traefik` answers \"release: not "
        'found". It needs -n traefik too.',
    },
)
def install(work: Work) -> None:
    _expect_prerequisites(work)
    release = work.release("traefik")[-1]
    _expect_pinned(work, release.chart.metadata)
    _expect_the_choices(work, release)
    _expect_finished(work, release.info)
    _expect_two_steady_pods(work, _made(work, "deployments"))
    _made(work, "poddisruptionbudgets")
    conditions = _made(work, "gatewayclasses").get("status", {}).get("conditions", [])
    accepted = next((found for found in conditions if found.type == "Accepted"), Fields())
    expect(
        accepted.get("status") == "True",
        tr("an accepted GatewayClass"),
        found=accepted.get("message") or tr("no verdict on it yet"),
        look=tr(
            "Give it a few seconds, then read `kubectl logs -n {namespace} deploy/traefik`.",
            namespace=work.namespace,
        ),
    )


def _expect_prerequisites(work: Work) -> None:
    if not work.api.find("customresourcedefinitions", _CLASS_CRD):
        version = work.pinned_bundle_version("gateway-api")
        url = f"https://github.com/kubernetes-sigs/gateway-api/releases/download/v{version}"
        raise Unsolved(
            tr("the Gateway API's CRDs, which the chart does not bring"),
            tr('none, so the install stops at: no matches for kind "GatewayClass"'),
            tr(
                "Run `kubectl apply --server-side -f {url}`. With no internet, the solution shows "
                "where kindlab's copy is.",
                url=f"{url}/standard-install.yaml",
            ),
        )
    if work.revisions("traefik"):
        return
    expected = tr(
        "the release {name} in the namespace {namespace}", name="traefik", namespace=work.namespace
    )
    name, home = _owner(work.api.find("ingressclasses", "traefik"))
    if name and (name, home) != ("traefik", work.namespace):
        raise Unsolved(
            expected,
            tr("the release {name} in the namespace {namespace}", name=name, namespace=home),
            tr(
                "It holds Traefik's cluster-wide objects. If you can spare it, `helm uninstall "
                "{name} -n {namespace}`, then install again; else check it with --namespace.",
                name=name,
                namespace=home,
            ),
        )
    look = tr(
        "Install it. If it vanished: on kind, Helm 3's --atomic waits in vain for the "
        "LoadBalancer's address, then uninstalls."
    )
    raise Unsolved(expected, tr("none"), look)


def _expect_pinned(work: Work, chart: Fields) -> None:
    versions = [work.pinned_chart_version("traefik")]
    if chart.version not in versions:
        with suppress(EnvironmentFailure):
            versions.append(work.chart("traefik").version)
    expect(
        chart.name == "traefik" and chart.version in versions,
        tr("the chart traefik at version {version}", version=" / ".join(dict.fromkeys(versions))),
        found=f"{chart.name} {chart.version}",
        look=tr(
            "Without --version, Helm takes the newest chart of the day. Upgrade with --version."
        ),
    )


def _expect_the_choices(work: Work, release: Fields) -> None:
    if unmet := list(unmet_in_manifest(release.get("manifest") or "")):
        causes = [fault.text for fault in unmet_in_values(release.get("config"))]
        raise Unsolved(
            tr("a release with the four choices"),
            "; ".join(causes or unmet),
            tr(
                "`helm get values traefik -n {namespace}` shows what it was given. Upgrade it with "
                "-f {file}.",
                namespace=work.namespace,
                file=FILE,
            ),
        )


def _expect_finished(work: Work, info: Fields) -> None:
    description = info.get("description", "")
    timed_out = "context deadline exceeded" in description or "timed out waiting" in description
    expect(
        info.status == "deployed" or (info.status == "failed" and timed_out),
        tr("a deployed release"),
        found=f"{info.status}: {description}",
        look=tr("Let Helm finish. On kind, Helm 3's --wait runs to the end of its --timeout.")
        if info.status.startswith("pending")
        else tr(
            "`helm history traefik -n {namespace}` says what happened. Upgrade it again.",
            namespace=work.namespace,
        ),
    )


def _expect_two_steady_pods(work: Work, deployment: Fields) -> None:
    labels, replicas = deployment.spec.selector.matchLabels, deployment.spec.replicas
    pods = work.api.pods(",".join(f"{key}={value}" for key, value in labels.items()))
    are_steady = all(is_ready(pod) and not unproven_container(pod) for pod in pods)
    states = ", ".join(map(_state, pods)) or tr("none")
    expect(
        are_steady and len(pods) == deployment.status.get("updatedReplicas") == replicas == 2,
        tr("two ready pods of the latest revision"),
        found=tr("replicas: {replicas}, and pods: {states}", replicas=replicas, states=states),
        look=tr(
            "`kubectl describe pods -n {namespace}` says what they wait for. A pod that has "
            "just restarted counts once it has stayed up for a while.",
            namespace=work.namespace,
        )
        if replicas == 2
        else tr(
            "The Deployment was scaled by hand, away from the release's values. Scale it back."
        ),
    )


def _state(pod: Fields) -> str:
    if not is_ready(pod):
        return tr("{state} (not ready)", state=pod_state(pod))
    return tr("just restarted") if unproven_container(pod) else tr("ready")


def _made(work: Work, kind: str) -> Fields:
    """By its owner, since the values may rename it, and another release may have its name."""
    for item in work.api.all(kind):
        if _owner(item) == ("traefik", work.namespace):
            return item
    raise Unsolved(
        tr("the release's own object among the {kind}", kind=kind),
        tr("none"),
        tr(
            "Helm does not notice a deleted object. `helm upgrade` with -f {file} makes it again.",
            file=FILE,
        ),
    )


def _owner(item: Fields | None) -> tuple[str, ...]:
    annotations = item.metadata.get("annotations", {}) if item else {}
    return tuple(
        annotations.get(f"meta.helm.sh/release-{key}", "") for key in ("name", "namespace")
    )


@install.preparation
def _prepare(shop: Workshop) -> str:
    """The chart chooses Traefik's flags by the image's tag, so that must be the one that runs."""
    tag, file = "", shop.scratch / _IMAGE
    with suppress(EnvironmentFailure):
        tag = "".join(shop.chart_overrides("traefik")).partition("image.tag=")[2]
    file.write_text(f"image: {json.dumps({'tag': tag} if tag else {})}\n")
    shop.hand_over(file)
    note = tr(
        "Add `-f {file}`, which names the Traefik image that `kindlab up` loads.", file=_IMAGE
    )
    return "\n".join([fetch_helm_and_chart(shop), *([note] if tag else [])])


@install.solution
def _(shop: Workshop) -> Solution:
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
        tr(
            "The archive is kindlab's copy of the chart, which stands for traefik/traefik "
            "--version {version}. kubectl does the waiting, since on kind Helm 3 would wait in "
            "vain for the LoadBalancer's address.",
            version=chart.version,
        ),
        commands=[
            *commands,
            upgrade,
            f"kubectl rollout status deployment/traefik {there} --timeout=5m",
            "kubectl wait --for=condition=Accepted gatewayclass/traefik --timeout=2m",
        ],
        files={} if theirs else {FILE: SOLUTION},
    )


def _usable_values(shop: Workshop) -> str | None:
    """The learner's file, if it says what the solution's does, in a form that every Helm reads."""
    with suppress(Unsolved):
        file = shop.folder.read(FILE)
        if file.documents == from_yaml(SOLUTION) and not file.mark:
            return file.path.name
    return None

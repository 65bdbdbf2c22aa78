"""`kindlab drift`."""

from dataclasses import asdict
from typing import Annotated

import typer

from kindlab.cli.common import AsJson, print_json, say
from kindlab.cli.user_cluster import Context, Kubeconfig, connecting, namespace_option
from kindlab.drift import Release, Survey, survey
from kindlab.drive.api import Api, ApiRefusal
from kindlab.errors import EnvironmentFailure, UsageError


def drift(
    namespace: Annotated[str | None, namespace_option("all of them")] = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    as_json: AsJson = False,
) -> None:
    """Find drifted and stuck Helm releases, and orphaned PVCs. It changes nothing."""
    if namespace == "":  # as from an unset variable, which must not widen it to all
        raise UsageError("'' is no namespace.", "Use a-z, 0-9 and inner hyphens.")
    with connecting(kubeconfig, context) as connect:
        connection = connect()
        api = connection.reader.within(namespace)
        try:
            found = survey(api)
        except ApiRefusal as refusal:
            raise connection.explained(refusal) from None
        if namespace and not found.releases and _is_absent(api, namespace):
            cause = f"The context {connection.context} has no namespace {namespace}."
            raise UsageError(cause, "`kubectl get namespaces` lists them.")
    gaps = [connection.explained(f) if isinstance(f, ApiRefusal) else f for f in found.failures]
    if as_json:
        print_json(
            {
                "context": connection.context,
                "releases": [asdict(one) | {"drifted": one.drifted} for one in found.releases],
                "orphans": [asdict(orphan) for orphan in found.orphans],
                "errors": [gap.cause for gap in gaps],
            }
        )
    else:
        _show(found)
    if gaps:  # an answer with gaps must not pass for "no drift"
        raise EnvironmentFailure(f"The comparison is incomplete. {gaps[0].cause}", gaps[0].fix)
    raise typer.Exit(0 if found.is_clean else 1)


def _is_absent(api: Api, namespace: str) -> bool:
    try:
        return api.find("namespaces", namespace) is None
    except ApiRefusal:
        return False


def _show(found: Survey) -> None:
    for release in found.releases:
        if release.findings or not release.is_sound:
            _show_release(release)
    for orphan in found.orphans:
        say(f"{orphan.namespace}/{orphan.name}: orphaned PVC", "bold yellow")
        say(f"  {orphan.phase}, {orphan.size}. Its StatefulSet is gone, and no pod mounts it.\n")
    drifted = sum(release.drifted for release in found.releases)
    stuck = sum(release.status != "deployed" for release in found.releases)
    say(
        f"Releases: {len(found.releases)}. Drifted: {drifted}. Pending or failed: {stuck}. "
        f"Orphaned PVCs: {len(found.orphans)}."
    )


def _show_release(release: Release) -> None:
    states = [release.status] * (release.status != "deployed") + ["drifted"] * release.drifted
    title = f"{release.namespace}/{release.name}, revision {release.revision}"
    say(f"{title}: {', '.join(states) or 'no drift'}", "bold red" if states else "bold")
    if release.status != "deployed":
        say(f"  Since {release.since}. {_way_out(release)}")
    for finding in release.findings:
        for line in finding.lines(release.namespace):
            say(f"  {line}", "" if finding.is_drift else "dim")
    say("")


def _way_out(release: Release) -> str:
    target = f"{release.name} -n {release.namespace}"
    if release.status == "failed":
        return f"`helm history {target}` says why. It does not block the next upgrade."
    if release.status in {"pending-install", "uninstalling"}:
        return f"If no Helm is still at work on it, `helm uninstall {target}` removes it."
    return f"If no Helm is still at work on it, roll back. `helm history {target}` shows to what."

"""`kindlab drift`."""

import os
from dataclasses import asdict
from typing import Annotated, Any

import typer

from kindlab.cli.common import AsJson, print_json, say
from kindlab.cli.user_cluster import Context, Kubeconfig, connecting, namespace_option
from kindlab.drift import Release, Rule, Survey, store_of, survey
from kindlab.drive.api import Api, ApiRefusal
from kindlab.drive.releases import STORES
from kindlab.errors import EnvironmentFailure, UsageError

_Ignore = Annotated[
    list[str] | None,
    typer.Option(
        metavar="RULE",
        help="Do not count a field, such as Deployment/web:spec.replicas. It may be repeated.",
    ),
]
_AllowEmpty = Annotated[
    bool, typer.Option("--allow-empty", help="Exit with 0, not 3, if there is no release.")
]


def drift(
    namespace: Annotated[str | None, namespace_option("all of them")] = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    as_json: AsJson = False,
    ignore: _Ignore = None,
    allow_empty: _AllowEmpty = False,
) -> None:
    """Find drifted and stuck Helm releases, and orphaned PVCs. It changes nothing."""
    if namespace == "":  # as from an unset variable, which must not widen it to all
        raise UsageError("'' is no namespace.", "Use a-z, 0-9 and inner hyphens.")
    rules = [Rule.parse(text) for text in ignore or []]
    driver = os.environ.get("HELM_DRIVER", "")
    store_of(driver)  # a wrong one is refused before any cluster is asked
    with connecting(kubeconfig, context) as connect:
        connection = connect()
        api = connection.reader.within(namespace)
        try:
            found = survey(api, rules, driver)
        except ApiRefusal as refusal:
            raise connection.explained(refusal) from None
        if namespace and not found.releases and _is_absent(api, namespace):
            cause = f"The context {connection.context} has no namespace {namespace}."
            raise UsageError(cause, "`kubectl get namespaces` lists them.")
    gaps = [connection.explained(f) if isinstance(f, ApiRefusal) else f for f in found.failures]
    is_excused = found.is_examined or not found.is_clean or (allow_empty and not found.releases)
    nothing = None if gaps or is_excused else _nothing_examined(found, namespace)
    if as_json:
        errors = [failure.cause for failure in (*gaps, nothing) if failure]
        print_json({"context": connection.context, **_document(found), "errors": errors})
    else:
        _show(found, gaps)
    if nothing:
        raise nothing
    if gaps:  # an answer with gaps must not pass for "no drift"
        raise EnvironmentFailure(f"The comparison is incomplete. {gaps[0].cause}", gaps[0].fix)
    raise typer.Exit(0 if found.is_clean else 1)


def _is_absent(api: Api, namespace: str) -> bool:
    try:
        return api.find("namespaces", namespace) is None
    except ApiRefusal:
        return False


def _nothing_examined(found: Survey, namespace: str | None) -> EnvironmentFailure:
    if found.releases:
        cause = "Nothing was examined: no object of any release could be compared."
        return EnvironmentFailure(cause, "Upgrade to charts whose kinds this cluster serves.")
    stores = " or ".join(f"{STORES[store]}s" for store in found.stores)
    where = f"the namespace {namespace}" if namespace else "any namespace"
    return EnvironmentFailure(
        f"Nothing was examined: there is no Helm release in the {stores} of {where}.",
        "Check the context and the namespace. If no release is expected, pass --allow-empty.",
    )


def _document(found: Survey) -> dict[str, Any]:
    return {
        "examined": found.is_examined,
        "releases": [
            asdict(one) | {"drifted": one.drifted, "compared": one.compared}
            for one in found.releases
        ],
        "orphans": [asdict(orphan) for orphan in found.orphans],
        "notes": [asdict(note) for note in found.notes],
    }


def _show(found: Survey, gaps: list[EnvironmentFailure]) -> None:
    for release in found.releases:
        if release.findings or not release.is_sound:
            _show_release(release)
    for orphan in found.orphans:
        say(f"{orphan.namespace}/{orphan.name}: orphaned PVC", "bold yellow")
        say(f"  {orphan.phase}, {orphan.size}. Its StatefulSet is gone, and no pod mounts it.\n")
    say(_summary(found))
    for gap in gaps:
        say(f"Not examined: {gap.cause}", "yellow")
    for release in found.releases:
        for note in release.notes:
            say(f"Note on {release.namespace}/{release.name}: {note.text}", "yellow")
    for note in found.notes:
        say(f"Note: {note.text}", "yellow")


def _summary(found: Survey) -> str:
    orphans = f"Orphaned PVCs: {len(found.orphans)}."
    if not found.releases:
        return f"No release was examined. {orphans}"
    drifted = sum(release.drifted for release in found.releases)
    stuck = sum(release.status != "deployed" for release in found.releases)
    skipped = sum(release.objects - release.compared for release in found.releases)
    counts = f"Releases: {len(found.releases)}. Drifted: {drifted}. Pending or failed: {stuck}."
    return f"{counts} {orphans}" + (f" Objects not compared: {skipped}." if skipped else "")


def _show_release(release: Release) -> None:
    states = [release.status] * (release.status != "deployed") + ["drifted"] * release.drifted
    title = f"{release.namespace}/{release.name}, revision {release.revision}"
    if release.storage != "secrets":
        title += f", stored in {STORES[release.storage]}s"
    extent = "no drift" if release.compared == release.objects else "examined in part"
    verdict = ", ".join(states) or (extent if release.is_examined else "not examined")
    say(f"{title}: {verdict}", "bold red" if states else "bold")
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
    if release.status == "superseded":
        return "The record of the revision that replaced it is gone. An upgrade makes a new one."
    if release.status in {"pending-install", "uninstalling"}:
        return f"If no Helm is still at work on it, `helm uninstall {target}` removes it."
    return f"If no Helm is still at work on it, roll back. `helm history {target}` shows to what."

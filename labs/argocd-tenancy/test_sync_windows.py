"""Sync windows. Those here open every minute and last an hour, so no clock or zone matters."""

import pytest

from kindlab import Control, Erratum, claim

from .lesson import MECHANISM
from .workloads import config_map

HELD = "Sync operation blocked by sync window"


def window(kind, **fields):
    return {
        "kind": kind,
        "schedule": "* * * * *",
        "duration": "1h",
        "applications": ["*"],
        **fields,
    }


@pytest.fixture
def app_under(argocd, git):
    """An Application that ships a ConfigMap of its name, in a project with these windows."""

    def app_under(name, *windows, **spec):
        repo = git.commit(name, {"a.yaml": config_map(name)})
        project = argocd.project(name, syncWindows=list(windows))
        return argocd.application(name, repo, project=project, **spec)

    return app_under


@claim(
    "A sync passes under an allow window, and is blocked under a deny window and where the two "
    "overlap: deny wins.",
    section=MECHANISM,
    needs=["argocd"],
    control=Control("the overlapping window is an allow", fails_on="both syncs stay blocked"),
)
def test_deny_window_beats_allow(argocd, app_under, api, wait, control):
    second = window("allow", duration="2h") if control else window("deny", timeZone="Asia/Tokyo")

    allow = argocd.sync(app_under("allow", window("allow", timeZone="America/Los_Angeles")))
    argocd.sync(app_under("deny", window("deny")))
    argocd.sync(app_under("overlap", window("allow"), second))

    assert allow.phase == "Succeeded"
    assert api.get("configmaps", "allow").data == {"from": "git"}

    def messages():
        return [argocd.outcome(name).message for name in ("deny", "overlap")]

    wait.holds("both syncs stay blocked", messages, equals=[HELD, HELD], seconds=2)
    assert api.find("configmaps", "deny") is None
    assert api.find("configmaps", "overlap") is None


@claim(
    "Within a window that has manualSync: true, automated syncs stop and only manual ones pass.",
    section=MECHANISM,
    needs=["argocd"],
    erratum=Erratum(
        "manualSync never stops anything: it only exempts manual syncs from a block that is there "
        "already. On a deny window the effect is as described. Within an allow window automated "
        "syncs go on, with or without the flag."
    ),
    control=Control("the first window is an allow", fails_on='"Sync prevented by sync window" in'),
)
def test_manual_sync_window(argocd, app_under, kubectl, api, wait, control):
    automated = {"syncPolicy": {"automated": {}}}
    first = window("allow" if control else "deny", manualSync=True)

    kubectl.apply(app_under("deny", first, **automated))
    argocd.refresh("deny")
    wait.until(
        "the log has caught up", lambda: argocd.log("deny"), contains="Reconciliation completed"
    )
    assert "Sync prevented by sync window" in argocd.log("deny")
    assert api.find("configmaps", "deny") is None

    argocd.start_sync("deny")
    wait.until(
        "the manual sync has passed", lambda: argocd.outcome("deny").phase, equals="Succeeded"
    )
    assert api.get("configmaps", "deny").data == {"from": "git"}

    kubectl.apply(app_under("allow", window("allow", manualSync=True), **automated))
    outcome = argocd.outcome("allow")
    assert (outcome.phase, outcome.operation.initiatedBy) == ("Succeeded", {"automated": True})
    assert api.get("configmaps", "allow").data == {"from": "git"}

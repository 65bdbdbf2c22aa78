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
    "Sync windows open and close syncing. Where an allow window and a deny window overlap, deny "
    "wins.",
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
        "That is true of a deny window only. Within an allow window with manualSync: true, "
        "automated syncs go on. It is the deny that stops them: the flag lets manual syncs "
        "through a block that is there already.",
        severity="error",
        wording="denyのウィンドウは同期を止めますが、manualSync: trueを付けておくと、"
        "手動の同期だけは通ります。allowのウィンドウに付けても、その時間帯の自動同期は止まりません。",
    ),
    control=Control("the window is a deny", fails_on="as_written("),
)
def test_manual_sync_window(
    demo, as_written, guestbook, argocd, app_under, kubectl, api, wait, namespace, control
):
    name = argocd.name("web")
    demo(f"""
        kubectl apply -f - <<EOF
        apiVersion: argoproj.io/v1alpha1
        kind: AppProject
        metadata: {{name: {name}, namespace: argocd}}
        spec:
          sourceRepos: ["$REPO"]
          destinations: [{{server: "*", namespace: {namespace}}}]
          syncWindows:
            - kind: {"deny" if control else "allow"}
              manualSync: true
              schedule: "* * * * *"
              duration: 1h
              applications: ["*"]
        EOF
        kubectl apply -f - <<EOF
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {{name: {name}, namespace: argocd}}
        spec:
          project: {name}
          source: {{repoURL: "$REPO", path: guestbook}}
          destination: {{name: in-cluster, namespace: {namespace}}}
          syncPolicy: {{automated: {{}}}}
        EOF
    """)
    demo(
        f"""
        kubectl wait -n argocd application/{name} --timeout=60s \\
          --for=jsonpath='{{.status.sync.status}}'=Synced
        """,
        check=False,
    )
    seen = demo.show(f"""
        automated=.status.operationState.operation.initiatedBy.automated
        kubectl get -n argocd application/{name} \\
          -o custom-columns=STATUS:.status.sync.status,AUTOMATED:$automated
    """).stdout.split()[2:]
    if not as_written(seen == ["OutOfSync", "<none>"]):
        assert seen == ["Synced", "true"]
        assert api.get("services", "guestbook-ui").spec.ports[0].port == 80
    demo(f"kubectl delete -n argocd application/{name} appproject/{name}")

    for short, flag in {"bare": False, "flagged": True}.items():
        deny = window("deny", manualSync=flag)
        kubectl.apply(app_under(short, deny, syncPolicy={"automated": {}}))
        wait.until(
            "the automated sync has been stopped",
            lambda short=short: argocd.log(short),
            contains="Sync prevented by sync window",
        )
        assert api.find("configmaps", short) is None

    argocd.start_sync("bare")
    argocd.start_sync("flagged")
    wait.until(
        "the manual sync has passed", lambda: argocd.outcome("flagged").phase, equals="Succeeded"
    )
    assert api.get("configmaps", "flagged").data == {"from": "git"}
    wait.holds("the other is held", lambda: argocd.outcome("bare").message, equals=HELD, seconds=2)
    assert api.find("configmaps", "bare") is None

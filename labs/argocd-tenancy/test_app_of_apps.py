"""An Application whose source is a directory of Applications."""

import pytest

from kindlab import Control, Erratum, claim

from . import own_argocd
from .lesson import MECHANISM
from .workloads import config_map

FINALIZER = "resources-finalizer.argocd.argoproj.io"


@pytest.fixture
def own(argocd, namespace):
    """The experiment's own Argo CD. `argocd` clears what the demo leaves in the shared one."""
    own = argocd.running_in(namespace)
    yield own
    own.remove_all()


@pytest.fixture
def commit(own, git):
    """Commits a directory of children for each parent. A child's name is one letter. Only a and b
    ship anything, a ConfigMap of their name, and only a has the finalizer."""
    workloads = git.commit("workloads", {f"{name}/a.yaml": config_map(name) for name in "ab"})

    def child(name):
        application = own.application(
            name, workloads, name, finalizers=[FINALIZER] if name == "a" else []
        )
        if name in "ab":
            application["spec"]["syncPolicy"] = {"automated": {}}
        else:
            application["metadata"]["annotations"] = {"argocd.argoproj.io/skip-reconcile": "true"}
        return application

    return lambda **children: git.commit(
        "parents",
        {f"{parent}/{n}.yaml": child(n) for parent, names in children.items() for n in names},
    )


@claim(
    "In an app-of-apps, one bootstrap brings up all the child Applications. Deleting the parent "
    "makes them all subject to pruning, so the parent's prune setting needs particular care.",
    section=MECHANISM,
    needs=["argocd"],
    erratum=Erratum(
        "The warning is right: deleting the parent deletes its children. But turning prune off "
        "does not protect them. `argocd app delete` cascades by default, as the UI does according "
        f"to Argo CD's manual, and so does `kubectl delete` if the parent has {FINALIZER}. The "
        "children stay only if the deletion does not cascade, as with `--cascade=false`, or with "
        "`kubectl delete` on a parent without that finalizer. Prune concerns a child that has been "
        "removed from Git. In the commands, a Service stands for the children, which are the "
        "parent's resources like any other.",
        severity="error",
        wording="まとめて起動できる反面、親を削除すると、"
        "pruneを無効にしていても子のApplicationはすべて消えます。"
        "argocd app deleteとUIは、既定でカスケード削除を行うからです。"
        f"親にfinalizer({FINALIZER})があれば、kubectl deleteでも同じです。"
        "子を残したいときは、argocd app delete --cascade=falseを使ってください。"
        "pruneが決めるのは、Gitから取り除かれた子を削除するかどうかです。",
    ),
    notes=[
        "In Argo CD 3.4, a child that goes with its parent takes its own resources along only if "
        "it has the finalizer too."
    ],
    control=Control("the parent has no finalizer", fails_on="as_written("),
)
def test_app_of_apps(
    demo, as_written, guestbook, own, commit, kubectl, api, wait, namespace, control
):
    demo(f"""
        kubectl apply -f - <<EOF
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata:
          name: {namespace}-parent
          namespace: argocd
          # "argocd app delete" adds this finalizer by itself.
          finalizers: [{"" if control else FINALIZER}]
        spec:
          project: default
          source: {{repoURL: "$REPO", path: guestbook}}
          destination: {{name: in-cluster, namespace: {namespace}}}
          syncPolicy: {{automated: {{prune: false}}}}
        EOF
        kubectl wait -n argocd application/{namespace}-parent --timeout=120s \\
          --for=jsonpath='{{.status.sync.status}}'=Synced
    """)
    seen = demo.show(f"""
        kubectl get services -o name
        kubectl delete -n argocd application/{namespace}-parent
        kubectl get services
    """)
    before, _, *after = seen.stdout.splitlines()
    assert before == "service/guestbook-ui"
    is_protected_by_prune_off = after != []
    if not as_written(is_protected_by_prune_off):
        assert "No resources found" in seen.stderr

    def parent(name, *, prune, finalizers=()):
        policy = {"automated": {"prune": prune}}
        return own.application(name, repo, name, finalizers=finalizers, syncPolicy=policy)

    def applications():
        return set(own.applications())

    own_argocd.start(kubectl, namespace)
    repo = commit(default="abc", plain="de", orphaning="f")
    kubectl.apply(
        parent("default", prune=False),
        parent("plain", prune=True),
        parent("orphaning", prune=True, finalizers=[FINALIZER]),
    )
    parents = {"default", "plain", "orphaning"}
    assert {own.outcome(name).phase for name in [*parents, "a", "b"]} == {"Succeeded"}
    assert applications() == parents | set("abcdef")

    commit(default="ab", plain="d", orphaning="f")
    assert own.refresh("default").status.sync.status == "OutOfSync"
    own.refresh("plain")
    wait.until("prune has taken e, and not c", applications, equals=parents | set("abcdf"))

    kubectl(f"delete application {own.name('plain')}")
    own_argocd.command(kubectl, f"app delete {own.name('orphaning')} --cascade=false")
    own_argocd.command(kubectl, f"app delete {own.name('default')} --yes")

    wait.until("only the cascade has taken children", applications, equals={"d", "f"})
    wait.gone("configmaps", "a")
    assert api.get("configmaps", "b").data == {"from": "git"}

"""An Application whose source is a directory of Applications."""

import pytest

from kindlab import Control, Erratum, claim

from .lesson import MECHANISM
from .workloads import config_map

CASCADE = ["resources-finalizer.argocd.argoproj.io"]


@pytest.fixture
def children(argocd, git):
    """Commits a directory of Applications, each of which ships a ConfigMap of its name."""

    def children(repository, **finalizers_by_name):
        apps = git.commit(
            f"{repository}-apps", {f"{n}/a.yaml": config_map(n) for n in finalizers_by_name}
        )
        files = {
            f"{name}.yaml": argocd.application(
                name, apps, name, finalizers=finalizers, syncPolicy={"automated": {}}
            )
            for name, finalizers in finalizers_by_name.items()
        }
        return git.commit(repository, files)

    return children


@claim(
    "One sync of a parent creates all its child Applications. Deleting the parent exposes them all "
    "to pruning, which the parent's prune setting governs.",
    section=MECHANISM,
    needs=["argocd"],
    erratum=Erratum(
        "Deletion is governed by a finalizer, not by prune. The children go if the parent has "
        "resources-finalizer.argocd.argoproj.io, even with prune off, and stay without it, even "
        "with prune on. A child's workloads go only if that child has the finalizer too. Prune "
        "concerns a child that has been removed from Git."
    ),
    control=Control("the pruning parent has the finalizer", fails_on="its child stays"),
)
def test_app_of_apps(argocd, children, kubectl, api, wait, control):
    def parent(name, repo, prune, finalizers):
        policy = {"automated": {"prune": prune}}
        return argocd.application(
            name, repo, namespace="argocd", finalizers=finalizers, syncPolicy=policy
        )

    def applications():
        return sorted(argocd.applications())

    kubectl.apply(parent("pruning", children("one", a=[], b=[]), True, CASCADE if control else []))
    assert argocd.outcome("pruning").phase == "Succeeded"
    assert applications() == ["a", "b", "pruning"]
    children("one", a=[])
    argocd.refresh("pruning")
    wait.until("the child removed from Git is pruned", applications, equals=["a", "pruning"])

    kubectl(f"delete application -n argocd {argocd.name('pruning')}")
    wait.holds("its child stays", applications, equals=["a"], seconds=2)

    kubectl.apply(parent("keeping", children("two", c=CASCADE, d=[]), False, CASCADE))
    assert [argocd.outcome(name).phase for name in ("keeping", "c", "d")] == ["Succeeded"] * 3
    argocd.refresh("keeping")

    kubectl(f"delete application -n argocd {argocd.name('keeping')}")
    wait.until("its children are gone", applications, equals=["a"])
    wait.gone("configmaps", "c")
    assert api.get("configmaps", "d").data == {"from": "git"}

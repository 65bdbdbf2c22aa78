"""The same drift, under a controller that stays in the cluster."""

from kindlab import Control, claim

from .lesson import DRIFT


@claim(
    "To have drift undone automatically takes a GitOps controller that runs all the time, such as "
    "Argo CD.",
    section=DRIFT,
    needs=["argocd"],
    notes=[
        "Argo CD undoes drift only with selfHeal: true, which is off by default. With automated "
        "sync alone, it reports OutOfSync and leaves a deleted Service missing."
    ],
    control=Control("Argo CD, like Helm, applies only when asked", fails_on="the Service is back"),
)
def test_gitops_repairs_drift(scaffold, helm, kubectl, argocd, git, api, wait, control):
    def image():
        return api.get("deployments", "thu").spec.template.spec.containers[0].image

    helm("install thu ./thu")
    repo = git.commit("thu", {"all.yaml": helm("get manifest thu").stdout})
    assert argocd.sync(argocd.application("thu", repo)).phase == "Succeeded"
    kubectl.apply(argocd.application("thu", repo, syncPolicy={"automated": {}}))

    def sync_status():
        return argocd.refresh("thu").status.sync.status

    kubectl("delete service thu")
    wait.until("Argo CD has seen the drift", sync_status, equals="OutOfSync")
    wait.holds("the Service stays missing", lambda: api.all("services"), equals=[], seconds=2)

    policy = {} if control else {"automated": {"selfHeal": True}}
    kubectl.apply(argocd.application("thu", repo, syncPolicy=policy))
    wait.until("the Service is back", lambda: api.find("services", "thu"), within=60)

    # This time nothing prompts Argo CD but the drift itself.
    wait.until("all is in step", sync_status, equals="Synced")
    kubectl("set image deployment/thu thu=nginx:1.30-alpine")
    wait.until("the edit is undone", image, equals="nginx:1.16.0")

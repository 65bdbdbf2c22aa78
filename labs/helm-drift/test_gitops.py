"""The same drift, under a controller that stays in the cluster."""

from kindlab import Control, claim

from .lesson import DRIFT


@claim(
    "A GitOps controller such as Argo CD runs all the time, and restores the declared state by "
    "itself after a Service is deleted or a Deployment is edited.",
    section=DRIFT,
    needs=["argocd"],
    control=Control("selfHeal is off, as it is by default", fails_on="the Service is back"),
)
def test_gitops_repairs_drift(helm, kubectl, argocd, git, api, wait, control):
    helm("create thu")
    repo = git.commit("thu", {"all.yaml": helm("template thu ./thu --skip-tests").stdout})
    policy = {"automated": {"selfHeal": not control}}
    kubectl.apply(argocd.application("thu", repo, syncPolicy=policy))
    assert argocd.outcome("thu").phase == "Succeeded"
    deleted = kubectl.get("service thu").metadata.uid

    kubectl("scale deployment thu --replicas=0")
    kubectl("delete service thu --wait=false")

    def is_new():
        return api.get("services", "thu").metadata.uid != deleted

    wait.until("the Service is back", is_new, within=60)
    wait.until("so is the replica", lambda: api.get("deployments", "thu").spec.replicas, equals=1)

"""Where an AppProject lets a team deploy from, and to."""

from kindlab import Control, claim

from .lesson import MECHANISM, MOTIVE
from .workloads import admin_binding, config_map


@claim(
    "RBAC alone does not keep a team from deploying a personal repository into another team's "
    "namespace, or from making itself cluster-admin, because users borrow the strong rights of "
    "Argo CD's ServiceAccount. An AppProject is the filter that does.",
    section=MOTIVE,
    needs=["argocd"],
    control=Control("the Application is in a new project", fails_on='phase == "Succeeded"'),
)
def test_default_project_is_open(argocd, git, kubectl, namespace, control):
    other_team, as_user = f"{namespace}-team-b", f"--as={namespace}"
    kubectl(f"create namespace {other_team}")
    # The user's only right is to create Applications.
    kubectl(f"create clusterrole {namespace} --verb=create --resource=applications.argoproj.io")
    kubectl(
        f"create clusterrolebinding {namespace}-user --clusterrole={namespace} --user={namespace}"
    )
    for deed in ("create clusterrolebindings -A", f"create configmaps -n {other_team}"):
        assert kubectl(f"auth can-i {deed} {as_user}", check=False).stdout == "no\n"
    repo = git.commit("personal", {"a.yaml": config_map("a"), "b.yaml": admin_binding(namespace)})
    project = argocd.project("team-a") if control else "default"
    app = argocd.application("grab", repo, project=project, namespace=other_team)

    kubectl.shell.write("app.yaml", app | {"operation": {"sync": {}}})
    kubectl(f"create -f app.yaml {as_user}")

    assert argocd.outcome("grab").phase == "Succeeded"
    assert kubectl.get(f"configmap a -n {other_team}").data == {"from": "git"}
    assert kubectl.get(f"clusterrolebinding {namespace}").roleRef.name == "cluster-admin"


@claim(
    "Only a repository that matches a pattern in sourceRepos can be an Application's source.",
    section=MECHANISM,
    needs=["argocd"],
    control=Control("the second repository is listed too", fails_on='refused.phase == "Error"'),
)
def test_source_repos_allowlist(argocd, git, kubectl, api, control):
    listed = git.commit("team-web", {"a.yaml": config_map("listed")})
    personal = git.commit("personal", {"a.yaml": config_map("personal")})
    patterns = [listed.replace("team-web", "team-*"), *([personal] if control else [])]
    project = argocd.project("team", sourceRepos=patterns)

    allowed = argocd.sync(argocd.application("listed", listed, project=project))
    refused = argocd.sync(argocd.application("personal", personal, project=project))

    assert allowed.phase == "Succeeded"
    assert kubectl.get("configmap listed").data == {"from": "git"}
    assert refused.phase == "Error"
    reason = f"application repo {personal} is not permitted in project '{project}'"
    assert refused.message == f"InvalidSpecError: {reason}"
    assert api.find("configmaps", "personal") is None


@claim(
    "An Application can deploy only to a cluster and namespace that are listed in destinations.",
    section=MECHANISM,
    needs=["argocd"],
    control=Control("the other namespace is listed too", fails_on='refused.phase == "Error"'),
)
def test_destinations_allowlist(argocd, git, kubectl, api, namespace, control):
    other = f"{namespace}-team-b"
    kubectl(f"create namespace {other}")
    repo = git.commit("web", {"a.yaml": config_map("web")})
    # The other namespace is listed, but on another cluster: it is the pair that counts.
    elsewhere = {"server": "https://127.0.0.1:1", "namespace": other}
    destinations = [argocd.destination(), argocd.destination(other) if control else elsewhere]
    project = argocd.project("team", destinations=destinations)

    allowed = argocd.sync(argocd.application("own", repo, project=project))
    refused = argocd.sync(argocd.application("other", repo, project=project, namespace=other))

    assert allowed.phase == "Succeeded"
    assert kubectl.get("configmap web").data == {"from": "git"}
    assert refused.phase == "Error"
    assert refused.message == (
        "InvalidSpecError: application destination server 'https://kubernetes.default.svc' and "
        f"namespace '{other}' do not match any of the allowed destinations in project '{project}'"
    )
    assert api.within(other).find("configmaps", "web") is None

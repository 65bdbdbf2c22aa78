"""Which kinds of object an AppProject lets through."""

from itertools import count

import pytest

from kindlab import Control, claim

from .lesson import MECHANISM, PRACTICE, SUMMARY
from .workloads import admin_binding, config_map, limit_range, manifest, quota

NAMESPACES = {"group": "", "kind": "Namespace"}
BINDINGS = {"group": "rbac.authorization.k8s.io", "kind": "ClusterRoleBinding"}
QUOTAS = {"group": "", "kind": "ResourceQuota"}
CONFIG_MAPS = {"group": "", "kind": "ConfigMap"}


@pytest.fixture
def sync(argocd, git):
    """Syncs objects through an Application of their own, since one refusal stops a whole sync."""
    numbers = count(1)

    def sync(project, *objects):
        name = f"{next(numbers)}-{objects[0]['kind'].lower()}"
        repo = git.commit(name, {f"{item['kind']}.yaml": item for item in objects})
        return argocd.sync(argocd.application(name, repo, project=project))

    return sync


def reasons(outcome):
    return [result.message for result in outcome.syncResult.resources]


def not_permitted(kind, project):
    return [f"resource {kind['group']}:{kind['kind']} is not permitted in project {project}"]


@claim(
    "With no clusterResourceWhitelist, a project can create no cluster-scoped object.",
    section=MECHANISM,
    needs=["argocd"],
    control=Control("the project whitelists Namespace", fails_on='phase == "Failed"'),
)
def test_cluster_kinds_closed_by_default(argocd, sync, api, namespace, control):
    project = argocd.project(
        "team", **({"clusterResourceWhitelist": [NAMESPACES]} if control else {})
    )

    refused = sync(project, manifest("v1", "Namespace", f"{namespace}-new"))

    assert refused.phase == "Failed"
    assert reasons(refused) == not_permitted(NAMESPACES, project)
    assert api.find("namespaces", f"{namespace}-new") is None


@claim(
    "With only Namespace in clusterResourceWhitelist, that is the only cluster-scoped kind that "
    "a project can create.",
    section=MECHANISM,
    needs=["argocd"],
    control=Control("ClusterRoleBinding is whitelisted too", fails_on='refused.phase == "Failed"'),
)
def test_cluster_whitelist_opens_one_kind(argocd, sync, kubectl, api, namespace, control):
    whitelist = [NAMESPACES, BINDINGS] if control else [NAMESPACES]
    project = argocd.project("team", clusterResourceWhitelist=whitelist)

    allowed = sync(project, manifest("v1", "Namespace", f"{namespace}-new"))
    refused = sync(project, admin_binding(namespace))

    assert allowed.phase == "Succeeded"
    assert kubectl.get(f"namespace {namespace}-new").status.phase == "Active"
    assert refused.phase == "Failed"
    assert reasons(refused) == not_permitted(BINDINGS, project)
    assert api.find("clusterrolebindings", namespace) is None


@claim(
    "With no namespaceResourceBlacklist, a project can create namespaced objects of every kind.",
    section=MECHANISM,
    needs=["argocd"],
    control=Control("the project blacklists ResourceQuota", fails_on='phase == "Succeeded"'),
)
def test_namespaced_kinds_open_by_default(argocd, sync, kubectl, control):
    project = argocd.project(
        "team", **({"namespaceResourceBlacklist": [QUOTAS]} if control else {})
    )
    role = manifest("rbac.authorization.k8s.io/v1", "Role", "some")
    policy = manifest("networking.k8s.io/v1", "NetworkPolicy", "some", spec={"podSelector": {}})

    outcome = sync(project, manifest("v1", "Secret", "some"), role, policy, quota("1Gi"))

    assert outcome.phase == "Succeeded"
    found = kubectl.get("secrets,roles,networkpolicies,resourcequotas")
    assert [item.kind for item in found] == ["Secret", "Role", "NetworkPolicy", "ResourceQuota"]


@claim(
    "With ResourceQuota in namespaceResourceBlacklist, only that kind is denied, so a tenant's "
    "Application cannot raise the quota that the platform team set.",
    section=PRACTICE,
    needs=["argocd"],
    notes=[
        "In Argo CD 3.4, LimitRange needs a blacklist entry of its own. The list guards only what "
        "goes through Argo CD: a tenant whom RBAC lets edit quotas can still do so with kubectl."
    ],
    control=Control("the blacklist is empty", fails_on='refused.phase == "Failed"'),
)
def test_namespace_blacklist_closes_one_kind(argocd, sync, kubectl, namespace, control):
    kubectl.apply(quota("1Gi"))
    project = argocd.project("team", namespaceResourceBlacklist=[] if control else [QUOTAS])

    refused = sync(project, quota("64Gi"))
    allowed = sync(project, config_map("web"), limit_range("64Gi"))

    assert refused.phase == "Failed"
    assert reasons(refused) == not_permitted(QUOTAS, project)
    assert kubectl.get("resourcequota budget").spec.hard == {"requests.memory": "1Gi"}
    assert allowed.phase == "Succeeded"
    assert kubectl.get("configmap web").data == {"from": "git"}

    assert kubectl.get("limitrange ceiling").spec.limits[0].max.memory == "64Gi"
    kubectl("create role quotas --verb=get,patch --resource=resourcequotas")
    kubectl(f"create rolebinding quotas --role=quotas --user={namespace}")
    kubectl.patch(f"resourcequota budget --as={namespace}", {"spec": quota("2Gi")["spec"]})
    assert kubectl.get("resourcequota budget").spec.hard == {"requests.memory": "2Gi"}


@claim(
    "Two of an AppProject's main fields point in opposite directions: clusterResourceWhitelist "
    "allows only the kinds that it names, and namespaceResourceBlacklist denies only those.",
    section=SUMMARY,
    needs=["argocd"],
    notes=[
        "Argo CD 3.4 also has the other two lists. clusterResourceBlacklist closes a kind that "
        "the whitelist allows, and namespaceResourceWhitelist closes every kind that it does not "
        "name."
    ],
    control=Control(
        "each kind is in its scope's opposite list", fails_on="refused_by(project) == closed"
    ),
)
def test_one_list_for_each_scope(argocd, sync, namespace, control):
    everything = [{"group": "*", "kind": "*"}]
    lists = {"clusterResourceWhitelist": [NAMESPACES], "namespaceResourceBlacklist": [QUOTAS]}
    if control:
        lists = {
            "clusterResourceWhitelist": everything,
            "clusterResourceBlacklist": [NAMESPACES],
            "namespaceResourceWhitelist": [QUOTAS],
        }
    project = argocd.project("team", **lists)
    wanted = [manifest("v1", "Namespace", f"{namespace}-new"), config_map("web")]

    def refused_by(project):
        return sorted(reasons(sync(project, *wanted, quota("1Gi"), admin_binding(namespace))))

    def closed_in(project):
        return not_permitted(QUOTAS, project) + not_permitted(BINDINGS, project)

    assert refused_by(project) == closed_in(project)
    assert sync(project, *wanted).phase == "Succeeded"

    other = argocd.project(
        "other",
        clusterResourceWhitelist=everything,
        clusterResourceBlacklist=[BINDINGS],
        namespaceResourceWhitelist=[CONFIG_MAPS],
    )
    assert refused_by(other) == closed_in(other)

"""The closing lab is judged fairly. Objects go into a namespace that Argo CD does not watch."""

import pytest
from support.commands import kindlab

# Not the solution's: other names, named destinations, a whitelist that leaves quotas out.
PROJECT = """
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: mine}
spec:
  sourceRepos: ["https://git.example/*"]
  destinations:
    - {name: in-cluster, namespace: TEAM-a}
    - {name: in-cluster, namespace: TEAM-b}
    - {name: in-cluster, namespace: TEAM-c}
  clusterResourceWhitelist: [{group: "", kind: Namespace}]
  namespaceResourceWhitelist: [{group: apps, kind: "*"}]
"""
SET = """
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: NAME}
spec:
  goTemplate: true
  generators: [GENERATOR]
  template:
    metadata: {name: "PATTERN"}
    spec: {project: mine, destination: {name: in-cluster, namespace: "TEAM-{{.team}}"}}
"""
TEAMS = "{list: {elements: [{team: a}, {team: b}, {team: c}]}}"
MATRIX = f"{{matrix: {{generators: [{TEAMS}, {{clusters: {{}}}}]}}}}"
SETS = "".join(
    SET.replace("NAME", name).replace("GENERATOR", generator).replace("PATTERN", pattern)
    for name, generator, pattern in [
        ("one", TEAMS, "{{.team}}"),
        ("two", MATRIX, "{{.team}}-{{.name}}"),
    ]
)
WRONG_WAY = PROJECT.replace('group: apps, kind: "*"', 'group: "", kind: ResourceQuota')


@pytest.fixture
def with_argocd(kept_cluster):
    assert kindlab("up", "--argocd", "--cluster-name", kept_cluster["name"]).status == 0


@pytest.mark.parametrize("task", ["write-project", "write-sets"])
def test_files_fail_untouched_and_pass_once_solved(learner, task):
    them = learner(f"argocd-tenancy/{task}")
    assert them.check().startswith("failed: Expected: one AppProject")
    them.solve()
    assert them.check().startswith("passed")


@pytest.mark.parametrize(
    ("project", "message"),
    [
        (PROJECT, "passed"),
        (WRONG_WAY, "namespaceResourceWhitelist, which opens it: that list points the wrong way"),
        (PROJECT.replace("clusterResourceWhite", "clusterResourceBlack"), "points the wrong way"),
        (PROJECT.replace("TEAM-c", '"*"'), "they also allow kube-system"),
        (PROJECT.replace('"https://git.example/*"', '"*"'), "which allows any"),
        (PROJECT.split("spec:")[0] + "spec: [1]", "Namespace"),
    ],
    ids=["another solution", "quota", "namespace", "any destination", "any source", "odd shape"],
)
def test_project_is_judged_by_its_effect(learner, project, message):
    them = learner("argocd-tenancy/write-project")
    them.write("anything.yml", project)
    assert message in them.check()


@pytest.mark.parametrize(
    ("sets", "message"),
    [
        (SETS, "passed"),
        (SETS.replace("project: mine", "project: default"), "Found: project: default"),
        (SETS.replace("goTemplate: true", "goTemplate: false"), "without goTemplate: true"),
        (SETS.replace("{clusters: {}}", "{clusters: {}}, {clusters: {}}"), "exactly two"),
    ],
    ids=["another solution", "default project", "wrong engine", "three generators"],
)
def test_sets_are_judged_by_what_they_would_generate(learner, sets, message):
    them = learner("argocd-tenancy/write-sets")
    them.write("all.yaml", PROJECT + sets)
    assert message in them.check()


@pytest.mark.cluster
@pytest.mark.usefixtures("with_argocd")
def test_cluster_tasks_fail_untouched_and_pass_once_solved(learner):
    applying, tenants = (
        learner("argocd-tenancy/apply-project"),
        learner("argocd-tenancy/tenant-quotas"),
    )
    applying.types("kubectl create namespace $NAMESPACE")
    assert "Found: none besides default" in applying.check()
    applying.solve()
    assert applying.check().startswith("passed")
    assert tenants.check().startswith("failed: Expected: three namespaces")
    tenants.solve()
    assert tenants.check().startswith("passed")


@pytest.mark.cluster
@pytest.mark.usefixtures("with_argocd")
def test_cluster_tasks_name_mistakes_and_accept_another_solution(learner):
    applying, tenants = (
        learner("argocd-tenancy/apply-project"),
        learner("argocd-tenancy/tenant-quotas"),
    )

    def apply(text):
        applying.write("it.yaml", text.replace("TEAM", applying.namespace))
        applying.types("kubectl apply -f it.yaml")

    applying.types("kubectl create namespace $NAMESPACE")
    apply(WRONG_WAY + SETS)
    assert "in mine, it is in namespaceResourceWhitelist" in applying.check()
    apply(PROJECT + SETS.replace("project: mine", "project: default"))
    assert "Found: project: default" in applying.check()
    apply(PROJECT + SETS)
    assert applying.check().startswith("passed")

    tenants.types("for team in a b z; do kubectl create namespace $NAMESPACE-$team; done")
    assert f"Found: {tenants.namespace}-a, {tenants.namespace}-b\n" in tenants.check()
    tenants.types("kubectl create namespace $NAMESPACE-c; kubectl create quota q --hard=pods=1")
    assert f"Found: none in {tenants.namespace}-a" in tenants.check()
    tenants.types("for t in a b c; do kubectl create quota q -n $NAMESPACE-$t --hard=pods=1; done")
    assert tenants.check().startswith("passed")

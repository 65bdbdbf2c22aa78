"""The Argo CD lab's two file tasks, which a real Argo CD judges."""

import pytest
from support.argocd_work import (
    APPS,
    LIST,
    MATRIX,
    PROJECT,
    REPOSITORY,
    SETS,
    TEAMS,
    cases,
    edited,
    judge,  # noqa: F401
    judged,
    write,
)

pytestmark = pytest.mark.xdist_group("argocd-files")
QUOTA = 'namespaceResourceBlacklist: [{group: "", kind: ResourceQuota}]'
HERE = 'server: "https://kubernetes.default.svc"'
GO = edited(SETS, "\nspec:", "\nspec:\n  goTemplate: true", "{{team", "{{.team", "{{app", "{{.app")


def project(*changes):
    return edited(PROJECT, *changes)


UNREAD = {
    "nothing": ("write-project", "", "an AppProject in the YAML files"),
    "kind": ("write-project", project("AppProject", "Appproject"), "Found: kind: Appproject"),
    "other kind": ("write-project", project("AppProject", "Project"), "Found: kind: Project"),
    "version": ("write-project", project("v1alpha1", "v1"), "apiVersion: argoproj.io/v1,"),
    "tab": ("write-project", project("  sourceRepos", "\tsourceRepos"), "indented with a tab"),
    "set's kind": (
        "write-sets",
        PROJECT + LIST + edited(MATRIX, "ApplicationSet", "Applicationset"),
        "Found: kind: Applicationset",
    ),
    "no separator": ("write-sets", PROJECT + LIST + edited(MATRIX, "---", ""), "a line of ---"),
}


@pytest.mark.parametrize(("task", "text", "message"), cases(UNREAD))
def test_file_that_holds_no_such_object_says_why(learner, task, text, message):
    them = learner(f"argocd-tenancy/{task}")
    them.write("a-draft.yaml", "replicas: [")
    write(them, "mine.yaml", text)
    said = them.check()
    assert said.startswith("failed")
    assert message in said


WRONG_PROJECTS = {
    "any repository": (project(REPOSITORY, "**"), "also allows https://github.com/someone-else"),
    "all of GitHub": (project(REPOSITORY, "https://github.com/*/*"), "also allows https://github"),
    "repositories only denied": (project(REPOSITORY, "!git://git.argocd.svc/x"), "also allows"),
    "no repository": (project(f'"{REPOSITORY}"', ""), "allows no repository"),
    "namespaces only denied": (
        project('"TEAM-*"}', f'"!kube-system"}}\n    - {{{HERE}, namespace: "!argocd"}}'),
        "also allows default",
    ),
    "another cluster": (project("kubernetes.default.svc", "x.invalid"), "allows no namespace"),
    "no group": (project('group: "", ', ""), "clusterResourceWhitelist[0].group: Required value"),
    "unknown field": (project("sourceRepos", "sourceRepo"), 'unknown field "spec.sourceRepo"'),
    "quota whitelisted": (
        project("namespaceResourceBlack", "namespaceResourceWhite"),
        "allows it. It is in namespaceResourceWhitelist: that list points the wrong way",
    ),
    "quota in another group": (
        project('"", kind: ResourceQuota', "v1, kind: ResourceQuota"),
        "check that entry's other fields",
    ),
    "namespace blacklisted": (
        project("clusterResourceWhite", "clusterResourceBlack"),
        "Expected: Namespace to be allowed",
    ),
    "one binding": (
        project("kind: Namespace}", 'kind: Namespace}, {group: "*", kind: "*", name: "ci-*"}'),
        "Expected: ClusterRoleBinding to be denied",
    ),
    "every kind closed": (project('"", kind: ResourceQuota', '"*", kind: "*"'), "Deployment to be"),
}
RIGHT_PROJECTS = {
    "braces and a cluster's name": (project("TEAM-*", "TEAM-{a,b,c}", HERE, "name: in-cluster"),),
    "a whitelist that omits quotas": (
        project(QUOTA, 'namespaceResourceWhitelist: [{group: apps, kind: "*"}]\n  roles:'),
    ),
    "own organisation, and a deny window": (
        project(REPOSITORY, "https://github.com/TEAM/*")
        + '  syncWindows: [{kind: deny, schedule: "* * * * *", duration: 1h, namespaces: ["*"]}]',
    ),
    "namespaces by name": (project("kind: Namespace}", 'kind: Namespace, name: "TEAM-*"}'),),
}


@judged
@pytest.mark.parametrize(("text", "message"), cases(WRONG_PROJECTS))
def test_write_project_fails(learner, text, message):
    them = learner("argocd-tenancy/write-project")
    write(them, "mine.yml", text)
    said = them.check()
    assert said.startswith("failed")
    assert message in said


@judged
@pytest.mark.parametrize("text", cases(RIGHT_PROJECTS))
def test_write_project_passes(learner, text):
    them = learner("argocd-tenancy/write-project")
    write(them, "mine.yml", text)
    them.write("a-draft.yaml", "replicas: [")
    assert them.check().startswith("passed")


WRONG_SETS = {
    "one set": (LIST, "an ApplicationSet with a matrix generator"),
    "one name": (edited(SETS, "base-{{team}}", "base-{{env}}"), "duplicate name"),
    "one tenant": (edited(SETS, "team: b", "team: a", "team: c", "team: a"), "duplicate name"),
    "names of the other set": (edited(SETS, "{{team}}-{{app}}", "base-{{team}}"), "already"),
    "unknown key in the name": (edited(SETS, "base-{{team}}", "{{tenant}}-{{team}}"), "{{tenant}}"),
    "unknown key in the path": (edited(SETS, "path: base", 'path: "{{dir}}"'), "path: {{dir}}"),
    "unknown key in Go": (edited(GO, "path: base", 'path: "{{.dir}}"'), "path: <no value>"),
    "no dot in Go": (edited(GO, '"TEAM-{{.team', '"TEAM-{{team'), 'function "team" not defined'),
    "two tenants": (edited(SETS, ", {team: c, env: dev}", ""), "Expected: three Applications"),
    "empty matrix": (edited(SETS, "{app: web}", ""), "Expected: Applications from"),
    "default project": (edited(SETS, "project: TEAM", "project: default"), "project: default"),
    "no source": (edited(SETS, "source:", "# source:"), "spec.source.repoURL and either"),
    "forbidden destination": (
        edited(SETS, '"TEAM-{{team}}"', "kube-system"),
        "'kube-system' do not match any of the allowed destinations",
    ),
    "forbidden repository": (LIST + edited(MATRIX, "capa/", "x/"), "is not permitted in project"),
    "one namespace": (edited(SETS, '"TEAM-{{team}}"', "TEAM-a"), "for each of three tenants"),
}
RIGHT_SETS = {
    "printf": (edited(GO, "{{.team}}-{{.app}}", '{{printf "%s-%s" .team .app}}'),),
    "a matrix with the clusters": (edited(SETS, APPS, "{clusters: {}}", "{{app}}", "{{name}}"),),
    "elements as text, and Helm's braces": (
        edited(LIST, TEAMS, '{list: {elements: [], elementsYaml: "[team: a, team: b, team: c]"}}')
        + edited(MATRIX, "path: base", 'path: base, helm: {values: "a: {{ .Release.Name }}"}'),
    ),
}


@judged
@pytest.mark.parametrize(("text", "message"), cases(WRONG_SETS))
def test_write_sets_fails(learner, text, message):
    them = learner("argocd-tenancy/write-sets")
    write(them, "all.yaml", PROJECT + text)
    said = them.check()
    assert said.startswith("failed")
    assert message in said


@judged
@pytest.mark.parametrize("text", cases(RIGHT_SETS))
def test_write_sets_passes(learner, text):
    them = learner("argocd-tenancy/write-sets")
    write(them, "all.yaml", PROJECT + text)
    assert them.check().startswith("passed")


@judged
def test_generator_that_needs_a_network_is_not_judged(learner):
    them = learner("argocd-tenancy/write-sets")
    git = f'{{git: {{repoURL: "{REPOSITORY}", revision: main, directories: [path: "*"]}}}}'
    write(them, "all.yaml", PROJECT + edited(SETS, APPS, git))
    assert them.check().startswith("blocked: The git generator")


@judged
def test_solutions_pass_beside_work_that_is_wrong(learner):
    first, second = learner("argocd-tenancy/write-project"), learner("argocd-tenancy/write-sets")
    write(first, "mine.yaml", project(f'"{REPOSITORY}"', "") + LIST)
    first.solve()
    second.solve()
    assert [them.check()[:6] for them in (first, second)] == ["passed", "passed"]


def test_without_argo_cd_nothing_passes(learner, monkeypatch, tmp_path):
    monkeypatch.setenv("KINDLAB_CACHE", str(tmp_path / "empty"))
    monkeypatch.delenv("KINDLAB_MIRROR", raising=False)
    them = learner("argocd-tenancy/write-project")
    write(them, "mine.yaml", PROJECT)
    said = them.check()
    assert said.startswith("blocked")
    assert "`kindlab start argocd-tenancy/write-project`" in said
    assert "--offline" not in said

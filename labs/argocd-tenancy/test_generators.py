"""How an ApplicationSet's generators turn data into Applications."""

import pytest

from kindlab import Control, claim

from .lesson import MECHANISM, MOTIVE
from .workloads import elements


@pytest.fixture
def clusters(argocd, namespace):
    """Registers clusters, and returns a generator over this experiment's clusters alone."""

    def clusters(*names):
        for name in names:
            argocd.register_cluster(name)
        return {"clusters": {"selector": {"matchLabels": {"experiment": namespace}}}}

    return clusters


def on_each_cluster(template, name):
    application = template(name, destination={"server": "{{server}}", "namespace": "apps"})
    application["metadata"]["name"] = name  # a cluster's name has the experiment's prefix already
    return application


@claim(
    "The list generator makes one Application for each element.",
    section=MECHANISM,
    needs=["argocd"],
    control=Control("one element is left out", fails_on="sorted(applications) =="),
)
def test_list_generator(argocd, template, control):
    tenants = ["alpha", "beta"] if control else ["alpha", "beta", "gamma"]

    argocd.application_set(
        "tenants", [elements("tenant", *tenants)], template("{{tenant}}", namespace="{{tenant}}-ns")
    )

    applications = argocd.applications()
    assert sorted(applications) == ["alpha", "beta", "gamma"]
    assert applications["beta"].spec.destination.namespace == "beta-ns"


@claim(
    "The clusters generator follows the registered clusters: a new one gets its 20 services by "
    "itself, and 5 clusters make 100 Applications.",
    section=MOTIVE,
    needs=["argocd"],
    control=Control("only three clusters are registered at first", fails_on="== 80"),
)
def test_clusters_generator(argocd, template, clusters, wait, control):
    registered = clusters("c1", "c2", "c3", *([] if control else ["c4"]))
    services = elements("service", *(f"s{number}" for number in range(20)))
    matrix = {"matrix": {"generators": [registered, services]}}
    argocd.application_set("fleet", [matrix], on_each_cluster(template, "{{name}}-{{service}}"))
    assert len(argocd.applications()) == 80

    clusters("c5")

    wait.until("100 Applications exist", lambda: len(argocd.applications()), equals=100)
    assert argocd.applications()["c5-s19"].spec.destination.server.endswith("-c5")


@claim(
    "The basic generators are list, clusters, git, pullRequest and scmProvider, and matrix and "
    "merge combine them. (Checked in the schema only: pullRequest and scmProvider need a forge, "
    "and the others have claims of their own.)",
    section=MECHANISM,
    needs=["argocd-schema"],
)
def test_other_generators(kubectl, evidence):
    (version,) = kubectl.get("crd applicationsets.argoproj.io").spec.versions
    spec = version.schema.openAPIV3Schema.properties.spec
    generators = spec.properties.generators["items"].properties

    basic = {"list", "clusters", "git", "pullRequest", "scmProvider"}
    combining = {name for name, kind in generators.items() if "generators" in kind.properties}
    assert combining == {"matrix", "merge"}
    evidence.note("The lesson leaves out two more. `selector` is a filter, not a generator.")
    assert set(generators) - combining == basic | {"clusterDecisionResource", "plugin", "selector"}


@claim(
    "The git generator makes Applications from a scan of directories, or from reading files.",
    section=MECHANISM,
    needs=["argocd"],
    control=Control("one directory is outside the scanned one", fails_on='annotated("from") =='),
)
def test_git_generator(argocd, git, template, annotated, control):
    files = {
        "apps/web/a.yaml": "{}",
        f"{'attic' if control else 'apps'}/api/a.yaml": "{}",
        "tenants/one.yaml": {"tenant": "alpha", "tier": "large"},
    }
    source = {"repoURL": git.commit("fleet", files), "revision": "main"}
    directories = {"git": source | {"directories": [{"path": "apps/*"}]}}
    read_files = {"git": source | {"files": [{"path": "tenants/*.yaml"}]}}

    argocd.application_set(
        "dirs", [directories], template("{{path.basename}}", {"from": "{{path}}"})
    )
    argocd.application_set("files", [read_files], template("{{tenant}}", {"from": "{{tier}}"}))

    assert annotated("from") == {"api": "apps/api", "web": "apps/web", "alpha": "large"}


@claim(
    "The matrix generator is the product of two generators: 3 clusters and 4 apps make 12 "
    "Applications.",
    section=MECHANISM,
    needs=["argocd"],
    control=Control("there are three apps", fails_on="sorted(argocd.applications()) =="),
)
def test_matrix_generator(argocd, template, clusters, control):
    names, apps = ["c1", "c2", "c3"], ["api", "db", "web", "worker"]
    two = [clusters(*names), elements("app", *(apps[:3] if control else apps))]
    application = on_each_cluster(template, "{{name}}-{{app}}")

    argocd.application_set("two", [{"matrix": {"generators": two}}], application)

    assert sorted(argocd.applications()) == [f"{name}-{app}" for name in names for app in apps]

    three = [*two, elements("stage", "test")]
    error = argocd.application_set("three", [{"matrix": {"generators": three}}], template("more"))
    assert "found more than two generators, Matrix support only two" in error.message
    assert len(argocd.applications()) == 12


@claim(
    "The merge generator joins on mergeKeys, so that one cluster's values override those common "
    "to all, and the other clusters keep theirs.",
    section=MECHANISM,
    needs=["argocd"],
    control=Control("the override names another cluster", fails_on='annotated("replicas") =='),
)
def test_merge_generator(argocd, template, annotated, evidence, control):
    def merged(*overrides):
        common = [{"cluster": name, "replicas": "1"} for name in ("dev", "test", "prod")]
        generators = [{"list": {"elements": list(rows)}} for rows in (common, overrides)]
        return [{"merge": {"mergeKeys": ["cluster"], "generators": generators}}]

    override = {"cluster": "dev" if control else "prod", "replicas": "5"}
    evidence.note("An override that matches no entry of the first generator is dropped.")
    unmatched = {"cluster": "lab", "replicas": "9"}

    argocd.application_set(
        "fleet", merged(override, unmatched), template("{{cluster}}", {"replicas": "{{replicas}}"})
    )

    assert annotated("replicas") == {"dev": "1", "test": "1", "prod": "5"}

    error = argocd.application_set("twice", merged(override, override), template("b-{{cluster}}"))
    assert "the parameters from a generator were not unique by the given mergeKeys" in error.message
    assert len(argocd.applications()) == 3

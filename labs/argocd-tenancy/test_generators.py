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
    "The list generator makes Applications from a static list.",
    section=MECHANISM,
    needs=["argocd"],
    control=Control(
        "the same three come from the clusters generator", fails_on="after_a_new_cluster =="
    ),
)
def test_list_generator(argocd, template, clusters, control):
    names = ["c1", "c2", "c3"]
    registered = clusters(*names)
    listed = elements("name", *map(argocd.name, names))
    application = template("any", namespace="{{name}}-ns")
    application["metadata"]["name"] = "{{name}}"

    argocd.application_set("fleet", [registered if control else listed], application)

    assert sorted(argocd.applications()) == names
    assert argocd.applications()["c2"].spec.destination.namespace == argocd.name("c2-ns")

    clusters("c4")
    argocd.refresh_set("fleet")

    after_a_new_cluster = sorted(argocd.applications())
    assert after_a_new_cluster == names


@claim(
    "Five clusters with 20 services need 100 Applications, and each new cluster 20 more. A "
    "generator turns that repetition into data: the clusters generator takes the registered "
    "clusters.",
    section=MOTIVE,
    needs=["argocd"],
    control=Control("the four clusters are in a static list", fails_on="100 Applications exist"),
)
def test_clusters_generator(argocd, template, clusters, wait, control):
    names = ["c1", "c2", "c3", "c4"]
    registered = clusters(*names)
    if control:
        rows = [{"name": argocd.name(n), "server": argocd.destination()["server"]} for n in names]
        registered = {"list": {"elements": rows}}
    services = elements("service", *(f"s{number}" for number in range(20)))
    matrix = {"matrix": {"generators": [registered, services]}}
    argocd.application_set("fleet", [matrix], on_each_cluster(template, "{{name}}-{{service}}"))
    assert len(argocd.applications()) == 80

    clusters("c5")

    wait.until("100 Applications exist", lambda: len(argocd.applications()), equals=100, within=60)
    assert argocd.applications()["c5-s19"].spec.destination.server.endswith("-c5")


@claim(
    "An ApplicationSet has the basic generators list, clusters, git, pullRequest and "
    "scmProvider, and two that combine others, matrix and merge.",
    section=MECHANISM,
    needs=["argocd-schema"],
    notes=[
        "This is read from the ApplicationSet's schema. pullRequest and scmProvider were not run.",
        "Argo CD 3.4 has two more generators, clusterDecisionResource and plugin.",
    ],
)
def test_other_generators(kubectl):
    (version,) = kubectl.get("crd applicationsets.argoproj.io").spec.versions
    spec = version.schema.openAPIV3Schema.properties.spec
    generators = spec.properties.generators["items"].properties

    basic = {"list", "clusters", "git", "pullRequest", "scmProvider"}
    combining = {name for name, kind in generators.items() if "generators" in kind.properties}
    assert combining == {"matrix", "merge"}
    # `selector` is a filter, not a generator.
    assert set(generators) - combining == basic | {"clusterDecisionResource", "plugin", "selector"}


@claim(
    "The git generator makes Applications from a scan of directories, or from reading files.",
    section=MECHANISM,
    needs=["argocd"],
    control=Control(
        "the tenants' directories are scanned, and their files not read",
        fails_on='annotated("from") ==',
    ),
)
def test_git_generator(argocd, git, template, annotated, control):
    files = {
        "apps/web/a.yaml": "{}",
        "apps/api/a.yaml": "{}",
        "tenants/alpha/config.yaml": {"tier": "large"},
    }
    source = {"repoURL": git.commit("fleet", files), "revision": "main"}

    def scan(folder):
        return {"git": source | {"directories": [{"path": f"{folder}/*"}]}}

    read = {"git": source | {"files": [{"path": "tenants/*/config.yaml"}]}}
    name = "{{path.basename}}"

    argocd.application_set("dirs", [scan("apps")], template(name, {"from": "{{path}}"}))
    argocd.application_set(
        "files", [scan("tenants") if control else read], template(name, {"from": "{{tier}}"})
    )

    assert annotated("from") == {"api": "apps/api", "web": "apps/web", "alpha": "large"}


@claim(
    "The matrix generator is the product of two generators: 3 clusters and 4 apps make 12 "
    "Applications.",
    section=MECHANISM,
    needs=["argocd"],
    control=Control(
        "the two generators stand side by side, with no matrix",
        fails_on="sorted(argocd.applications()) ==",
    ),
)
def test_matrix_generator(argocd, template, clusters, control):
    names, apps = ["c1", "c2", "c3"], ["api", "db", "web", "worker"]
    two = [clusters(*names), elements("app", *apps)]
    # With a fallback for each half, the name is valid for one generator's parameters too.
    application = template("any")
    cluster = '{{or .name "' + argocd.name("any") + '"}}'
    application["metadata"]["name"] = cluster + '-{{or .app "any"}}'
    generators = two if control else [{"matrix": {"generators": two}}]

    assert argocd.application_set("two", generators, application, goTemplate=True).status == "False"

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
    notes=["In Argo CD 3.4, an override that matches no entry of the first generator is dropped."],
    control=Control("the override names another cluster", fails_on='annotated("replicas") =='),
)
def test_merge_generator(argocd, template, annotated, control):
    def merged(*overrides):
        common = [{"cluster": name, "replicas": "1"} for name in ("dev", "test", "prod")]
        generators = [{"list": {"elements": list(rows)}} for rows in (common, overrides)]
        return [{"merge": {"mergeKeys": ["cluster"], "generators": generators}}]

    override = {"cluster": "dev" if control else "prod", "replicas": "5"}
    unmatched = {"cluster": "lab", "replicas": "9"}

    argocd.application_set(
        "fleet", merged(override, unmatched), template("{{cluster}}", {"replicas": "{{replicas}}"})
    )

    assert annotated("replicas") == {"dev": "1", "test": "1", "prod": "5"}

    error = argocd.application_set("twice", merged(override, override), template("b-{{cluster}}"))
    assert "the parameters from a generator were not unique by the given mergeKeys" in error.message
    assert len(argocd.applications()) == 3

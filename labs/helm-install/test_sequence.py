"""The steps of an install, in their order."""

import re

from kindlab import Control, Erratum, claim, names

from .lesson import INTERNALS

# A request in the log that `helm -v 6` writes.
REQUEST = re.compile(r'(GET|POST|PUT|PATCH)"? (?:url=")?https://[^/]+(/[^\s"?]*)')


def kinds_written(log):
    """The kind of each object that Helm created or changed, its own record included."""
    kinds = []
    for verb, path in REQUEST.findall(log):
        if verb != "GET":
            collection = path if verb == "POST" else path.rpartition("/")[0]
            kinds.append(collection.rpartition("/")[2])
    return kinds


@claim(
    "An install resolves and caches the chart, checks kubeVersion, merges values, renders, checks "
    "the YAML, sorts by kind, checks ownership, records pending-install, applies, waits, and "
    "records deployed, in that order.",
    section=INTERNALS,
    needs=["pods"],
    erratum=Erratum(
        "Helm merges the values, and checks them against the chart's schema, before it checks "
        "kubeVersion. Swap those two steps."
    ),
    control=Control("the install does not --wait", fails_on='wait.holds("Helm waits"'),
)
def test_install_sequence(helm, kubectl, shell, api, wait, chart_repository, is_cached, control):
    chart_repository.publish("sequence", "1.0.0")
    shell("echo \"kubeVersion: '>=9.0.0'\" >> sequence/Chart.yaml")
    chart_repository.publish("sequence", "2.0.0")
    helm("repo add local", chart_repository.url)
    kubectl("create secret generic app")

    def refusal(version, faults):
        return helm.fails(f"install s local/sequence --version {version} --set {faults}").stderr

    # Each attempt mends one fault and keeps the rest, so its error names the next check.
    faults = "badTemplate=true,badYaml=true"
    assert "not found in local index" in refusal("3.0.0", f"replicas=many,{faults}")
    assert "'/replicas': got string" in refusal("2.0.0", f"replicas=many,{faults}")
    assert is_cached(chart_repository.archive("sequence", "2.0.0"))
    assert "chart requires kubeVersion" in refusal("2.0.0", faults)
    assert "this template fails" in refusal("1.0.0", faults)
    assert "YAML parse error" in refusal("1.0.0", "badYaml=true")
    assert "invalid ownership metadata" in refusal("1.0.0", "badYaml=false")
    assert names(kubectl.get("secrets")) == ["app"]

    def recorded():
        return api.get("secrets", "sh.helm.release.v1.s.v1").metadata.labels.status

    # The chart's pod cannot be scheduled, which holds the install until it is scaled away.
    kubectl("delete secret app")
    slow = "install s local/sequence --version 1.0.0 -v 6"
    with helm.background(slow, *([] if control else ["--wait"])) as install:
        wait.exists("deployments", "app")
        wait.holds("Helm waits", recorded, seconds=2, equals="pending-install")
        kubectl("scale deployment app --replicas=0")
        log = install.finish().stderr

    record, *objects, last_record = kinds_written(log)
    assert objects == ["namespaces", "secrets", "services", "deployments"]
    assert (record, last_record, recorded()) == ("secrets", "secrets", "deployed")


@claim(
    "Helm checks kubeVersion before it applies anything to the cluster.",
    section=INTERNALS,
    needs=["api"],
    erratum=Erratum(
        "Helm installs the chart's crds/ folder before it checks kubeVersion, so a refused install "
        "leaves those CRDs behind, with no release."
    ),
    control=Control("--skip-crds is given", fails_on='api.find("customresourcedefinitions", crd)'),
)
def test_kube_version_before_writes(helm, shell, api, write_crd, control):
    crd = write_crd("memo/crds/crd.yaml", edition="first")
    shell("echo \"kubeVersion: '>=9.0.0'\" >> memo/Chart.yaml")

    refusal = helm.fails("install m ./memo", *(["--skip-crds"] if control else [])).stderr

    assert "chart requires kubeVersion: >=9.0.0 which is incompatible" in refusal
    assert (api.all("secrets"), api.find("configmaps", "m")) == ([], None)
    assert api.find("customresourcedefinitions", crd) is not None

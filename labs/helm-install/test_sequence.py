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
        "Helm merges the values before it checks `kubeVersion`. The order matters only for a chart "
        "that fails both ways: the error about its values comes first.",
        severity="minor",
        wording="Une fois l'archive en cache, Helm fusionne les valeurs ; le contrôle de "
        "`kubeVersion` vient ensuite, juste avant le rendu des modèles.",
    ),
    control=Control("the install does not --wait", fails_on='wait.holds("Helm waits"'),
)
def test_install_sequence(
    demo, as_written, helm, kubectl, shell, api, wait, chart_repository, is_cached, control
):
    demo("""
        helm create demo
        echo 'kubeVersion: ">=9.0.0"' >> demo/Chart.yaml
        echo '{"properties": {"replicaCount": {"type": "integer"}}}' > demo/values.schema.json
    """)
    both_faults = demo.show("helm install demo ./demo --set replicaCount=many", check=False).stderr
    if not as_written("chart requires kubeVersion" in both_faults):
        assert "'/replicaCount': got string" in both_faults

    chart_repository.publish("sequence", "1.0.0")
    shell("echo \"kubeVersion: '>=9.0.0'\" >> sequence/Chart.yaml")
    chart_repository.publish("sequence", "2.0.0")
    helm("repo add local", chart_repository.url)
    kubectl("create secret generic app")

    def refusal(version, faults):
        return helm.fails(f"install s local/sequence --version {version} --set {faults}").stderr

    # Each attempt mends one fault and keeps the rest, so its error names the next check.
    faults = "badTemplate=true,badYaml=true"
    assert "not found in local index" in refusal("3.0.0", faults)
    assert "chart requires kubeVersion" in refusal("2.0.0", faults)
    assert is_cached(chart_repository.archive("sequence", "2.0.0"))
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
    "Helm checks kubeVersion before it records the release and applies the rendered objects.",
    section=INTERNALS,
    needs=["api"],
    notes=[
        "A chart's `crds/` folder is installed before that check. An install that `kubeVersion` "
        "refuses leaves those CRDs in the cluster, with no release."
    ],
    control=Control("the cluster meets the constraint", fails_on='api.all("secrets")'),
)
def test_kube_version_before_writes(helm, shell, api, write_crd, control):
    crd = write_crd("memo/crds/crd.yaml")
    shell(f"echo \"kubeVersion: '>={'1.25.0-0' if control else '9.0.0'}'\" >> memo/Chart.yaml")

    install = helm("install m ./memo", check=False)

    assert (api.all("secrets"), api.find("configmaps", "m")) == ([], None)
    assert "chart requires kubeVersion: >=9.0.0 which is incompatible" in install.stderr
    assert api.find("customresourcedefinitions", crd) is not None

"""`kindlab drift` on real releases."""

import base64
import gzip
import json
import shutil
from pathlib import Path

import pytest
from support.commands import kindlab

from kindlab.drift import survey
from kindlab.drive.api import Api
from kindlab.drive.waits import Wait

cluster, full = pytest.mark.cluster, pytest.mark.full


@pytest.fixture
def person(learner):
    """Somebody with a namespace, and the chart ./odd."""
    one = learner("helm-drift/scaffold")
    one.api = one.coach.connection.api.within(one.namespace)
    one.api.create("namespaces", {"metadata": {"name": one.namespace}})
    (one.folder / "odd/templates").mkdir(parents=True)
    one.write("odd/Chart.yaml", "{apiVersion: v2, name: odd, version: 0.1.0}")
    shutil.copy(Path(__file__).with_name("respelled.yaml"), one.folder / "odd/templates")
    return one


def drift(person, *args, kubeconfig=None):
    kubeconfig = kubeconfig or person.coach.connection.files[0]
    return kindlab("drift", "--kubeconfig", kubeconfig, "-n", person.namespace, *args)


def lines(person):
    found = survey(person.api.read_only()).releases
    return [line for one in found for each in one.findings for line in each.lines(one.namespace)]


def record(person, name, manifest, status="deployed", version=1):
    """Stores a revision as Helm does, for states that Helm itself reaches only slowly."""
    release = {"name": name, "namespace": person.namespace, "manifest": manifest}
    labels = {"owner": "helm", "name": name, "status": status, "version": str(version)}
    packed = base64.b64encode(gzip.compress(json.dumps(release).encode())).decode()
    metadata = {"name": f"sh.helm.release.v1.{name}.v{version}", "labels": labels}
    secret = {"metadata": metadata, "type": "helm.sh/release.v1", "stringData": {"release": packed}}
    person.api.create("secrets", secret)


def test_malformed_namespace_is_refused():
    ran = kindlab("drift", "-n", "../x")
    assert (ran.status, "is no namespace" in ran.text) == (2, True)


@cluster
def test_untouched_release_is_clean_and_edits_are_told_without_secrets(person):
    person.types("helm install odd ./odd")
    clean = drift(person)
    assert (clean.status, clean.stdout.split()[:4]) == (0, ["Releases:", "1.", "Drifted:", "0."])
    assert "Context: kind-" in clean.stderr

    person.types("""
        kubectl delete configmap listed
        kubectl scale deployment web --replicas=2
        kubectl patch secret web -p '{"stringData": {"password": "hunter2", "extra": "hunter3"}}'
        kubectl patch service web -p '{"spec": {"selector": {"track": "blue"}}}'
        kubectl label clusterrole $NAMESPACE team=red
    """)
    ran, as_json = drift(person), drift(person, "--json")

    assert (ran.status, as_json.status) == (1, 1)
    assert sorted(line.strip() for line in ran.stdout.splitlines() if line.startswith(" ")) == [
        f'ClusterRole {person.namespace}: metadata.labels.team: declared nothing, live "red" '
        "(by kubectl-label)",
        "ConfigMap listed: missing",
        "Deployment web: spec.replicas: declared 1, live 2 (by kubectl)",
        "Secret web: data.extra: declared nothing, live (hidden) (by kubectl-patch)",
        "Secret web: data.password: declared (hidden), live (hidden) (by kubectl-patch)",
        'Service web: spec.selector.track: declared nothing, live "blue" (by kubectl-patch)',
    ]
    assert as_json.json()["releases"][0]["drifted"]
    for secret in ("opensesame", "hunter2", "hunter3"):
        assert secret not in as_json.text
        assert base64.b64encode(secret.encode()).decode() not in as_json.text


@cluster
def test_more_releases_cost_no_more_requests_and_all_are_gets(person, monkeypatch):
    requests, stream = [], Api.stream

    def add(number):
        item = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"r{number}"}}
        record(person, f"r{number}", json.dumps(item))

    def noted(api, method, path, *rest):
        requests.append((method, path))
        return stream(api, method, path, *rest)

    def requests_for(releases):
        with monkeypatch.context() as patch:
            patch.setattr(Api, "stream", noted)
            requests.clear()
            assert [one.drifted for one in survey(person.api).releases] == [True] * releases
        return list(requests)

    add(0)
    for_one = requests_for(1)
    for number in range(1, 10):
        add(number)

    assert requests_for(10) == for_one
    assert {method for method, _ in for_one} == {"GET"}


@cluster
@full
def test_each_release_is_judged_by_its_latest_revision(person):
    gone = "{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: old}}"
    record(person, "old", gone)
    record(person, "removed", "", "uninstalled")
    record(person, "mended", "", "failed", 9)
    record(person, "mended", "", "deployed", 10)
    clean = drift(person)
    assert clean.status == 0
    assert "PodSecurityPolicy old: not compared" in clean.text

    record(person, "mended", "", "pending-upgrade", 11)
    record(person, "broken", "", "failed")
    stuck = drift(person)
    assert stuck.status == 1
    assert "mended, revision 11: pending-upgrade" in stuck.text
    assert "broken, revision 1: failed" in stuck.text

    record(person, "damaged", "password: [hunter2")
    partial = drift(person)
    assert (partial.status, "hunter2" in partial.text) == (3, False)
    assert "damaged is not YAML" in partial.text
    assert "mended, revision 11" in partial.text


@cluster
@full
def test_autoscaler_and_restart_are_no_drift_under_client_side_apply(person):
    client_side = "$(helm install --help | grep -q -e --server-side && echo --server-side=false)"
    person.types(f"""
        helm install odd ./odd {client_side}
        kubectl rollout restart deployment web
        kubectl autoscale deployment web --min=2 --max=3
    """)
    Wait(person.api).until(
        "it has scaled", lambda: person.api.get("deployment", "web").spec.replicas, equals=2
    )

    assert lines(person) == [
        "Deployment web: spec.replicas: declared 1, live 2 (by kube-controller-manager); "
        "not drift: an autoscaler's doing"
    ]
    assert drift(person).status == 0


@cluster
@full
def test_claim_is_an_orphan_only_without_its_stateful_set_and_its_pods(person):
    def orphans():
        return [orphan.name for orphan in survey(person.api.read_only()).orphans]

    wait = Wait(person.api)
    person.types("helm install odd ./odd; kubectl scale statefulset db --replicas=1")
    wait.exists("pods", "db-0")
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
    person.api.create("persistentvolumeclaims", {"metadata": {"name": "my-own-1"}, "spec": spec})
    person.types("kubectl scale statefulset db --replicas=0")
    wait.gone("pods", "db-0")
    assert orphans() == []

    person.types("kubectl scale statefulset db --replicas=1")
    wait.exists("pods", "db-0")
    person.types("kubectl delete statefulset db --cascade=orphan")
    assert orphans() == []

    person.types("helm uninstall odd; kubectl delete pod db-0")
    ran = drift(person, "--json")
    assert (ran.status, [one["name"] for one in ran.json()["orphans"]]) == (1, ["data-db-0"])


@cluster
@full
def test_missing_right_leaves_a_gap_that_is_not_called_clean(person):
    person.types("""
        helm install odd ./odd
        kubectl create serviceaccount reader
        kubectl create role reader --verb=list \
            --resource=secrets,configmaps,services,deployments,statefulsets,pvc,pods
        kubectl create rolebinding reader --role=reader --serviceaccount=$NAMESPACE:reader
    """)
    config = json.loads(person.types("kubectl config view --minify --raw -o json").stdout)
    token = person.types("kubectl create token reader").stdout.strip()
    config["users"][0]["user"] = {"token": token}
    person.write("reader.json", json.dumps(config))

    ran = drift(person, kubeconfig=person.folder / "reader.json")

    assert ran.status == 3
    assert ran.stdout.count("not compared") == 1
    assert "You lack a right" in ran.text
    assert "clusterroles" in ran.text


@cluster
@full
def test_mistyped_namespace_is_not_called_clean(kept_cluster):
    ran = kindlab("drift", "--kubeconfig", kept_cluster["kubeconfig"], "-n", "no-such-namespace")
    assert (ran.status, "has no namespace no-such-namespace" in ran.text) == (2, True)

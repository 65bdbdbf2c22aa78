"""`kindlab drift` on real releases."""

import base64
import json

import pytest
from support.commands import kindlab

from kindlab.drift import examine, survey
from kindlab.drive.api import Api
from kindlab.drive.objects import pod_state
from kindlab.drive.releases import revisions
from kindlab.drive.waits import Wait

cluster, full = pytest.mark.cluster, pytest.mark.full


def reader_of(person, kinds):
    """The kubeconfig of somebody who may only list these kinds."""
    token = person.types(f"""
        kubectl create serviceaccount reader
        kubectl create role reader --verb=list --resource={kinds}
        kubectl create rolebinding reader --role=reader --serviceaccount=$NAMESPACE:reader
        kubectl create token reader
    """).split()[-1]
    config = json.loads(person.types("kubectl config view --minify --raw -o json"))
    config["users"][0]["user"] = {"token": token}
    (person.folder / "reader.json").write_text(json.dumps(config))
    return person.folder / "reader.json"


@full
def test_wrong_driver_or_rule_is_refused_before_connecting(tmp_path):
    options = "drift", "--kubeconfig", tmp_path / "absent"
    ran = kindlab(*options, env={"HELM_DRIVER": "etcd"})
    assert (ran.status, "HELM_DRIVER is 'etcd'" in ran.text) == (2, True)
    ran = kindlab(*options, "--ignore", "/spec/replicas")
    assert (ran.status, "Write [KIND[/NAME]:]PATH" in ran.text) == (2, True)


def test_malformed_namespace_is_refused():
    ran = kindlab("drift", "-n", "../x")
    assert (ran.status, "is no namespace" in ran.text) == (2, True)


@cluster
def test_untouched_release_is_clean_and_edits_are_told_without_secrets(person):
    person.types("helm install odd ./odd")
    clean = person.drift()
    assert (clean.status, clean.stdout.split()[:4]) == (0, ["Releases:", "1.", "Drifted:", "0."])
    assert "Context: kind-" in clean.stderr

    person.types("""
        kubectl delete configmap listed
        kubectl scale deployment web --replicas=2
        kubectl patch secret web -p '{"stringData": {"password": "hunter2", "extra": "hunter3"}}'
        kubectl patch service web -p '{"spec": {"selector": {"track": "blue"}}}'
        kubectl label clusterrole $NAMESPACE team=red
    """)
    ran, as_json = person.drift(), person.drift("--json")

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
    assert as_json.json()["examined"]
    for secret in ("opensesame", "hunter2", "hunter3"):
        assert secret not in as_json.text
        assert base64.b64encode(secret.encode()).decode() not in as_json.text


@cluster
def test_more_releases_cost_no_more_requests_and_all_are_gets(person, monkeypatch):
    requests, stream = [], Api.stream

    def add(number):
        item = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"r{number}"}}
        person.record(f"r{number}", json.dumps(item))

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
    person.survey()  # the connection asks for the kinds once
    for_one = requests_for(1)
    for number in range(1, 10):
        add(number)

    assert requests_for(10) == for_one
    assert {method for method, _ in for_one} == {"GET"}


@cluster
@full
def test_each_release_is_judged_by_its_latest_revision(person):
    gone = "{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: old}}"
    person.record("old", gone)
    person.record("removed", "", "uninstalled")
    person.record("mended", "", "failed", 9)
    person.record("mended", "", "deployed", 10)
    clean = person.drift()
    assert clean.status == 0
    assert "old, revision 1: not examined PodSecurityPolicy old: not compared" in clean.text
    assert "Objects not compared: 1." in clean.text
    assert "mended: Its manifest declares no object" in clean.text

    person.record("mended", "", "pending-upgrade", 11)
    person.record("broken", "", "failed")
    stuck = person.drift()
    assert stuck.status == 1
    assert "mended, revision 11: pending-upgrade" in stuck.text
    assert "broken, revision 1: failed" in stuck.text

    person.record("damaged", "password: [hunter2")
    partial = person.drift()
    assert (partial.status, "hunter2" in partial.text) == (3, False)
    assert "damaged is not YAML" in partial.text
    assert "mended, revision 11" in partial.text


@cluster
@full
def test_autoscaler_and_restart_are_no_drift_under_client_side_apply(person):
    person.types(f"""
        helm install odd ./odd {person.client_side}
        kubectl rollout restart deployment web
        kubectl autoscale deployment web --min=2 --max=3
    """)
    Wait(person.api).until(
        "it has scaled", lambda: person.api.get("deployment", "web").spec.replicas, equals=2
    )

    assert person.lines() == [
        "Deployment web: spec.replicas: declared 1, live 2 (by kube-controller-manager); "
        "not drift: an autoscaler's doing"
    ]
    assert person.drift().status == 0


@cluster
@full
def test_claim_is_an_orphan_only_without_its_stateful_set_and_its_pods(person):
    def orphans():
        return [orphan.name for orphan in person.survey().orphans]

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
    ran = person.drift("--json")
    assert (ran.status, [one["name"] for one in ran.json()["orphans"]]) == (1, ["data-db-0"])


@cluster
@full
def test_missing_right_leaves_a_gap_that_is_not_called_clean(person):
    person.types("helm install odd ./odd")
    kinds = "secrets,configmaps,services,deployments,statefulsets,pvc,pods"

    ran = person.drift(kubeconfig=reader_of(person, kinds))

    assert ran.status == 3
    assert ran.stdout.count(": not compared") == 1
    assert "odd, revision 1: examined in part" in ran.stdout
    assert "You lack a right" in ran.text
    assert "clusterroles" in ran.text


@cluster
@full
def test_mistyped_namespace_is_not_called_clean(kept_cluster):
    ran = kindlab("drift", "--kubeconfig", kept_cluster["kubeconfig"], "-n", "no-such-namespace")
    assert (ran.status, "has no namespace no-such-namespace" in ran.text) == (2, True)


@cluster
@full
def test_nothing_examined_is_not_called_clean(person):
    ran, as_json = person.drift(), person.drift("--json")
    assert (ran.status, as_json.status, "Drifted" in ran.text) == (3, 3, False)
    assert "no Helm release in the Secrets or ConfigMaps of the namespace" in ran.text
    assert (as_json.json()["examined"], len(as_json.json()["errors"])) == (False, 1)
    assert person.drift("--allow-empty").status == 0

    person.record("old", "{apiVersion: extensions/v1beta1, kind: Ingress, metadata: {name: old}}")
    unserved = person.drift("--allow-empty")
    assert (unserved.status, "no object of any release" in unserved.text) == (3, True)


@cluster
@full
def test_releases_are_found_in_config_maps_and_other_drivers_are_a_gap(person):
    person.chart("one", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: worker}}")
    person.types("HELM_DRIVER=configmap helm install one ./one")
    assert [release.version for release in revisions(person.api, "one")] == [1]
    for driver in ("sql", "memory"):
        ran = person.drift("--allow-empty", driver=driver)
        assert (ran.status, f"Not examined: HELM_DRIVER is {driver}" in ran.stdout) == (3, True)

    person.types("kubectl delete serviceaccount worker")

    assert examine(person.api, "one").drifted
    for driver in (None, "configmap"):
        ran = person.drift(driver=driver)
        assert ran.status == 1
        assert "stored in ConfigMaps: drifted ServiceAccount worker: missing" in ran.text


@cluster
@full
def test_store_that_may_not_be_listed_is_a_gap_only_if_helm_would_use_it(person):
    person.chart("one", "{apiVersion: v1, kind: Secret, metadata: {name: one}}")
    person.types("helm install one ./one")
    kubeconfig = reader_of(person, "secrets,pvc")

    ran = person.drift(kubeconfig=kubeconfig)
    assert (ran.status, "You may not list ConfigMaps" in ran.stdout) == (0, True)
    ran = person.drift(kubeconfig=kubeconfig, driver="configmap")
    assert (ran.status, "You lack a right" in ran.text) == (3, True)


@cluster
@full
def test_release_whose_latest_record_was_deleted_is_still_examined(person):
    person.record("cut", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", "superseded")
    ran = person.drift()
    assert (ran.status, "cut, revision 1: superseded, drifted" in ran.text) == (1, True)


@cluster
@full
def test_field_that_an_injector_fills_can_be_ignored(person):
    person.chart(
        "hook",
        """
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata: {name: "{{ .Release.Namespace }}"}
        webhooks:
          - name: a.example.com
            admissionReviewVersions: [v1]
            sideEffects: None
            clientConfig: {caBundle: Cg==, service: {name: none, namespace: default}}
        """.replace("\n        ", "\n"),
    )
    person.types("""
        helm install hook ./hook
        kubectl patch validatingwebhookconfiguration $NAMESPACE --field-manager=cainjector \
            -p '{"webhooks": [{"name": "a.example.com", "clientConfig": {"caBundle": "eAo="}}]}'
    """)
    rule, idle = "webhooks[*].clientConfig.caBundle", "Service:webhooks"

    missed = person.drift("--ignore", idle)
    assert (missed.status, f"--ignore '{idle}' matched no difference" in missed.text) == (1, True)
    ran = person.drift("--ignore", rule)
    assert (ran.status, "matched no" in ran.text) == (0, False)
    assert "(by cainjector); not drift: ignored" in ran.text


@cluster
@full
def test_deployed_release_without_a_ready_pod_gets_a_note(person):
    person.types("""
        mkdir -p bad/templates && cp odd/Chart.yaml bad
        kubectl create deployment web --image=absent:0 --dry-run=client -o json |
            sed 's/"image"/"imagePullPolicy": "Never", &/' > bad/templates/web.yaml
        helm install bad ./bad
    """)
    Wait(person.api).until(
        "the image is refused",
        lambda: [*map(pod_state, person.api.pods())] == ["ErrImageNeverPull"],
    )

    ran = person.drift()

    assert ran.status == 0
    assert "web has no ready pod, and wants 1. Its pods are: ErrImageNeverPull." in ran.text
    person.types("kubectl scale deployment web --replicas=0")
    assert person.survey().releases[0].notes == []


@cluster
@full
def test_reinstall_over_older_claims_gets_a_note(person):
    def older():
        notes = person.survey().releases[0].notes
        return sorted(note.text.split()[2] for note in notes if note.topic == "older-claim")

    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
    metadata = {"name": "kept", "annotations": {"helm.sh/resource-policy": "keep"}}
    claim = {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": metadata,
        "spec": spec,
    }
    (person.folder / "odd/templates/kept.yaml").write_text(json.dumps(claim))
    person.types("sed -i.old 's/replicas: 0/replicas: 1/' odd/templates/0.yaml; rm odd/*/*.old")
    person.types("helm install odd ./odd")
    Wait(person.api).exists("persistentvolumeclaims", "data-db-0")
    person.types("sleep 1; helm upgrade odd ./odd")  # the server's times are in whole seconds
    assert older() == []

    person.types("helm uninstall odd; helm install odd ./odd")
    assert older() == ["data-db-0", "kept"]
    person.types("helm upgrade odd ./odd")
    assert older() == ["data-db-0", "kept"]
    assert person.drift().status == 0

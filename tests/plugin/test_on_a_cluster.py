"""The fixtures on a real cluster. One run serves all these tests."""

import pytest
from support.commands import Course, run

pytestmark = pytest.mark.cluster

LAB = """
import pytest

@claim("A pod starts", needs=["pods"])
def test_hopeless(kubectl, wait):
    kubectl("run stuck --image=nginx:1.30-alpine --image-pull-policy=Never --overrides",
            '{"spec":{"containers":[{"name":"stuck","image":"absent:1","imagePullPolicy":"Never"}]}}')
    wait.ready_pods(1)

@claim("No pod is all pods", needs=["api"])
def test_never(api, wait):
    wait.until("a ConfigMap appears", lambda: names(api.all("configmaps")), contains="x", within=1)

@claim("Makes a mess", needs=["api"])
def test_messy(kubectl, namespace):
    assert kubectl(f"create clusterrole {namespace} --verb=get --resource=pods").status == 0
    kubectl(f"create namespace {namespace}-more")

@claim("Leaves a namespace that cannot go", needs=["api"])
def test_hung(kubectl):
    held = {"name": "held", "finalizers": ["example.com/never"]}
    assert kubectl.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": held}).status == 0
"""


@pytest.fixture(scope="module")
def outcome(kept_cluster, tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("course"))
    course.write(LAB)
    ran = course.run("--cluster-name", kept_cluster["name"], "-j", "1")

    def kubectl(*args):
        return run(
            [
                f"{kept_cluster['tools']}/kubectl",
                f"--kubeconfig={kept_cluster['kubeconfig']}",
                *args,
            ]
        )

    yield ran, course.results(), kubectl
    namespace = course.results()["hung"]["namespace"]
    kubectl("patch", "-n", namespace, "configmap/held", "-p", '{"metadata":{"finalizers":null}}')


def test_hopeless_pod_ends_the_wait_and_is_shown_with_its_events(outcome):
    ran, results, _ = outcome
    assert results["hopeless"]["verdict"] == "broken"
    assert results["hopeless"]["reason"].startswith("Gave up waiting")
    assert "Pods stuck ErrImageNeverPull, not ready, 0 restarts absent:1" in ran.text
    assert "Normal Scheduled pod/stuck" in ran.text


def test_expired_wait_is_broken_and_gives_the_last_thing_seen(outcome):
    result = outcome[1]["never"]
    assert (result["verdict"], result["seen"]) == ("broken", "['kube-root-ca.crt']")


def test_whatever_is_named_after_the_namespace_goes_with_it(outcome):
    _, results, kubectl = outcome
    name = results["messy"]["namespace"]
    assert "NotFound" in kubectl("get", "clusterrole", name).stderr
    for namespace in (name, f"{name}-more"):
        assert "Active" not in kubectl("get", "namespace", namespace).stdout


def test_namespace_that_cannot_finish_deleting_holds_nothing_up(outcome):
    _, results, kubectl = outcome
    assert results["hung"]["verdict"] == "confirmed"
    assert "Terminating" in kubectl("get", "namespace", results["hung"]["namespace"]).stdout

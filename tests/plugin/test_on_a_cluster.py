"""The fixtures on a real cluster. One run serves all these tests."""

import pytest
from support.commands import Course, run

pytestmark = pytest.mark.cluster

LAB = """
import pytest

@claim("A pod gets over ErrImageNeverPull", needs=["pods"])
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

@claim("Leaks", needs=["api"])
def test_leaky(helm, kubectl, namespace):
    kubectl(f"create priorityclass {namespace} --value=1")
    kubectl(f"create priorityclass leak-{namespace[-6:]} --value=1")
    helm("create chart")
    helm(f"install r ./chart --set replicaCount=0 -n leak-{namespace[-6:]} --create-namespace")

@claim("Tidies up, and touches what was there", needs=["api"])
def test_tidy(kubectl, namespace):
    kubectl(f"create clusterrole tidy-{namespace[-6:]} --verb=get --resource=pods")
    kubectl(f"delete clusterrole tidy-{namespace[-6:]}")
    public = "{apiVersion: v1, kind: Namespace, metadata: {name: kube-public}}"
    kubectl("apply --server-side -f -", stdin="---\\n" + public)

@claim("A pod can be made at once", needs=["api"])
def test_hasty(api):
    containers = [{"name": "web", "image": "nginx:1.30-alpine"}]
    api.create("pods", {"metadata": {"name": "web"}, "spec": {"containers": containers}})
    assert api.get("configmaps", "kube-root-ca.crt").data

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


def test_leak_is_an_error_of_the_claim_that_made_it_and_is_removed(outcome):
    _, results, kubectl = outcome
    leaky, name = results["leaky"], f"leak-{results['leaky']['namespace'][-6:]}"
    assert leaky["verdict"] == "error"
    assert f"demo/leaky left priorityclass/{name}, namespace/{name} behind" in leaky["reason"]
    assert name[-6:] not in kubectl("get", "priorityclasses").stdout
    assert "Active" not in kubectl("get", "namespace", name).stdout


def test_what_is_deleted_in_time_or_was_there_before_is_no_leak(outcome):
    results = outcome[1]
    assert (results["tidy"]["verdict"], results["messy"]["verdict"]) == ("confirmed", "confirmed")


def test_namespace_is_ready_for_pods_when_it_is_handed_over(outcome):
    assert outcome[1]["hasty"]["verdict"] == "confirmed"


def test_namespace_that_cannot_finish_deleting_holds_nothing_up(outcome):
    _, results, kubectl = outcome
    assert results["hung"]["verdict"] == "confirmed"
    assert "Terminating" in kubectl("get", "namespace", results["hung"]["namespace"]).stdout

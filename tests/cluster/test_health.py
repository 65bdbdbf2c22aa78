"""The probes against a scripted cluster, and the faults that their rounds add up to."""

import json
from types import SimpleNamespace

import pytest

from kindlab.cluster.fault_log import History
from kindlab.cluster.health import ApiProbe, NodeProbe, backoff_left
from kindlab.cluster.monitor import Series
from kindlab.drive.api import ApiRefusal
from kindlab.errors import EnvironmentFailure

WELL, DOWN = {}, {"api": "Its etcd is down."}
NOT_FOUND = ApiRefusal("GET", 404, "none")


def pod(name, **metadata):
    spec = {"containers": [{"name": name.partition("-")[0]}], "restartPolicy": "Always"}
    return {"metadata": {"name": name, "namespace": "kube-system", **metadata}, "spec": spec}


class ScriptedApi(dict):
    """Answers by the end of the path."""

    def __init__(self, ready="True"):
        node = {"metadata": {}, "status": {"conditions": [{"type": "Ready", "status": ready}]}}
        self.update({"/nodes/node": node, "/runningpods/": {"items": []}})

    def request(self, method, path, **options):
        answer = next((self[end] for end in self if path.endswith(end)), NOT_FOUND)
        if isinstance(answer, Exception):
            raise answer
        return json.dumps(answer)


def history_of(*rounds):
    """Each round is when it began, how long it took, and what it found."""
    series = Series("api", history := History(), 0)
    for began, took, findings in rounds:
        series.add(findings, began, began + took)
    return history


@pytest.mark.parametrize(
    ("ready", "spoilt"), [("True", []), ("False", ["pods"]), ("Unknown", ["api"])]
)
def test_a_node_that_is_still_starting_matters_only_to_pods(ready, spoilt):
    """The script serves no componentstatuses either, as a later Kubernetes may not."""
    assert list(ApiProbe(ScriptedApi(ready), "node", {})()) == spoilt


def test_a_silent_kubelet_and_a_dead_controller_are_named():
    api = ScriptedApi()
    down = {"metadata": {"name": "scheduler"}, "conditions": [{"status": "False"}]}
    api["/componentstatuses"] = {"items": [down]}
    assert ApiProbe(api, "node", {})() == {"api": "Its scheduler is down."}

    api["/runningpods/"] = EnvironmentFailure("timed out")
    assert ApiProbe(api, "node", {})() == {"api": "Its kubelet stopped answering."}


@pytest.mark.parametrize(
    ("afterwards", "findings"),
    [
        (pod("coredns-1"), {"pods": "Its coredns has died."}),
        (pod("coredns-1", deletionTimestamp="now"), {}),
        (NOT_FOUND, {}),
    ],
)
def test_a_system_pod_that_stops_is_a_fault_unless_it_was_deleted(afterwards, findings):
    api = ScriptedApi()
    probe = ApiProbe(api, "node", {})
    api["/runningpods/"] = {"items": [pod("coredns-1")]}
    assert probe() == {}

    api.update({"/runningpods/": {"items": None}, "/pods/coredns-1": afterwards})

    assert probe() == findings


@pytest.mark.parametrize(
    ("frozen", "free", "findings"),
    [
        ("7 (kube-controller) T 1\n", 9000, {"api": "Its kube-controller is frozen."}),
        ("7 (nginx) T 1\n", 9000, {}),
        ("", 0, {"api": "Its node's disk is full."}),
    ],
)
def test_what_only_the_node_can_tell(frozen, free, findings):
    said = f"{frozen}Filesystem ...\n/dev/vda 9999 999 {free} 10% /var\n"
    assert NodeProbe(lambda script: said, {})() == findings


def test_a_runtime_that_was_restarted_between_two_rounds_is_reported_once():
    said = (f"MainPID={pid}\n" for pid in (0, 7, 7, 0, 9, 9))
    probe = NodeProbe(lambda script: next(said), {})

    assert [list(probe()) for _ in range(6)] == [[], [], [], [], ["pods"], []]


def test_a_fault_bears_on_all_since_the_last_sign_of_health_until_the_cluster_has_caught_up():
    history = history_of((1, 0, WELL), (2, 0, DOWN), (3, 0, DOWN), (4, 0, WELL))

    (fault,) = history.faults
    assert (fault.began, fault.ended) == (1, 12)
    assert history.fault_since(11, ["api"]) is fault
    assert history.fault_since(12, ["api"]) is None
    assert history.fault_since(0, ["helm"]) is None


def test_a_stall_is_a_fault_though_its_round_ends_well():
    history = history_of((1, 0, WELL), (2, 12, WELL), (15, 0, WELL))
    assert "stalled for 12 s" in history.fault_since(0, ["api"]).reason


def test_a_busy_cluster_that_answers_each_request_in_time_has_not_stalled():
    history = history_of((1, 0, WELL), (2, 6, WELL), (9, 0, WELL))
    assert (history.fault_since(0, ["api"]), history.slow_seconds_since(0)) == (None, 7)


def test_slowness_is_no_fault_and_counts_as_lost_time():
    history = history_of((1, 0, WELL), (2, 3, WELL), (6, 0.5, WELL))

    assert history.fault_since(0, ["api"]) is None
    assert (history.slow_seconds_since(0), history.slow_seconds_since(4)) == (4, 1)


@pytest.mark.parametrize(
    ("began", "failed", "seconds"),
    [
        pytest.param(0, 100, 0, id="it came after the failure"),
        pytest.param(105, 106, 0, id="it ended before the start"),
        pytest.param(0, 120, 0, id="it was brief and long before"),
        pytest.param(0, 103, 2, id="it went on at the time"),
        pytest.param(0, 110, 4, id="it came just before"),
        pytest.param(100, 116, 4, id="it took a quarter of the time"),
    ],
)
def test_slowness_explains_only_a_failure_that_it_led_up_to(began, failed, seconds):
    history = history_of((101, 0, WELL), (102, 3, WELL), (106, 0.5, WELL))

    assert history.slowness_behind(began, failed) == seconds


@pytest.mark.parametrize(
    ("listed", "seconds"),
    [
        ("etcd 16\nkube-apiserver 17\nkube-controller 17\n", 0),
        ("etcd 900\nkube-controller 900\nkube-apiserver 4\n", 56),
        ("etcd 20\nkube-controller 900\nkube-apiserver 900\n", 40),
        ("etcd 900\nkube-controller 900\nkube-apiserver 200\n", 0),
        ("etcd 900\nkube-controller 2\nkube-apiserver 4\n", 0),
        ("etcd 900\nkube-controller 900\nkube-apiserver 900\netcd 3\n", 0),
        ("", 0),
    ],
    ids=["together", "API server", "etcd", "long ago", "controllers too", "a pod's etcd", "none"],
)
def test_controllers_lag_only_behind_a_recent_restart_that_they_outlived(listed, seconds):
    def engine(*words, **options):
        return SimpleNamespace(stdout=listed)

    assert backoff_left(engine, "node") == seconds

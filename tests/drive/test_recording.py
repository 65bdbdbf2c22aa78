import json

import pytest
from support.mock_api import event, mock_api

from kindlab.drive.evidence import Evidence
from kindlab.drive.objects import from_json
from kindlab.drive.recording import Timeline, recording
from kindlab.drive.rollout_model import resolve
from kindlab.drive.rollout_states import PodsState, PodState, selector_of
from kindlab.drive.watch import WatchExpired

STRATEGY = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": 1}}


def replica_set(revision, desired, available, *, version, owner="web"):
    return {
        "metadata": {
            "name": f"{owner}-{revision}",
            "uid": f"{owner}-{revision}",
            "resourceVersion": str(version),
            "annotations": {"deployment.kubernetes.io/revision": str(revision)},
            "ownerReferences": [{"uid": owner}],
        },
        "spec": {
            "replicas": desired,
            "template": {"spec": {"containers": [{"image": f"v{revision}"}]}},
        },
        "status": {"readyReplicas": available, "availableReplicas": available},
    }


@pytest.fixture
def evidence():
    return Evidence()


@pytest.fixture
def served(tmp_path):
    with mock_api(tmp_path) as (server, api):
        spec = {"replicas": 4, "selector": {"matchLabels": {"app": "web"}}, "strategy": STRATEGY}
        server.deployment = {"metadata": {"uid": "web"}, "spec": spec}
        server.listed = [replica_set(1, 4, 4, version=1)]
        yield server, api


@pytest.fixture
def recorded(served, evidence):
    """Records changes that come down the watch only after the block has ended."""
    server, api = served

    def record(*changes):
        with recording(api, evidence, "web", "An update") as timeline:
            latest = {item["metadata"]["uid"]: item for item in [*server.listed, *changes]}
            server.listed = list(latest.values())
            server.on_list = lambda: server.send(*(event("MODIFIED", item) for item in changes))
        return timeline

    return record


def test_recording_ends_only_once_the_watch_has_caught_up(recorded):
    timeline = recorded(
        replica_set(2, 1, 0, version=2),
        replica_set(1, 3, 4, version=3),
        replica_set(1, 3, 3, version=4),
        replica_set(2, 2, 0, version=5),
    )
    assert timeline.desired("v1", "v2") == [(4, 0), (4, 1), (3, 1), (3, 2)]
    assert (timeline.most_desired, timeline.fewest_available) == (5, 3)


def test_stale_status_does_not_hide_a_scale_down(recorded):
    timeline = recorded(replica_set(1, 2, 4, version=2))
    assert timeline.states[-1].counts("v1") == (2, 4, 4)
    assert timeline.fewest_available == 2


def test_another_owners_replica_set_and_an_idle_write_make_no_state(recorded):
    timeline = recorded(
        replica_set(1, 9, 9, version=2, owner="other"), replica_set(1, 4, 4, version=3)
    )
    assert [state.desired for state in timeline.states] == [4]


def test_timeline_goes_into_the_evidence_as_plain_json(recorded, evidence):
    recorded()
    (kept,) = json.loads(json.dumps(evidence.timelines))
    assert kept["states"][0].pop("seconds") >= 0
    only = {"name": "web-1", "revision": 1, "image": "v1", "desired": 4, "ready": 4, "available": 4}
    assert kept == {
        "title": "An update",
        "bounds": {"replicas": 4, "max_pods": 5, "min_available": 3},
        "states": [{"desired": 4, "available": 4, "replica_sets": [only]}],
        "pod_states": [],
    }


def test_timeline_is_kept_when_the_experiment_fails(served, evidence):
    with pytest.raises(AssertionError), recording(served[1], evidence, "web"):
        raise AssertionError
    assert [len(timeline["states"]) for timeline in evidence.timelines] == [1]


def test_expired_watch_fails_the_recording(served, evidence):
    server, api = served
    server.send(410)
    with pytest.raises(WatchExpired), recording(api, evidence, "web"):
        server.listed = [replica_set(1, 3, 3, version=9)]


def test_terminating_pods_count_until_they_have_ended():
    pods = (
        PodState("new", "v2", "Running", ready=True, ended=False),
        PodState("draining", "v1", "Terminating", ready=True, ended=False),
        PodState("stopped", "v1", "Terminating", ready=False, ended=True),
    )
    timeline = Timeline("", resolve(1), pod_states=[PodsState(0, pods)])
    assert timeline.most_pods == 2
    counted = {"seconds": 0, "pods": 2, "terminating": 1, "ready": 1}
    assert timeline.as_json()["pod_states"] == [counted]


def test_selector_carries_expressions_too():
    terms = [
        {"key": "tier", "operator": "NotIn", "values": ["a", "b"]},
        {"key": "old", "operator": "DoesNotExist"},
    ]
    selector = {"matchLabels": {"app": "web"}, "matchExpressions": terms}
    deployment = from_json(json.dumps({"spec": {"selector": selector}}))
    assert selector_of(deployment) == "app=web,tier notin (a,b),!old"

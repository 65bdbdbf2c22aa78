import json
import re
import secrets
import signal
from pathlib import Path

import pytest
from support.background import Background
from support.commands import KINDLAB, kindlab, run
from support.scripted_rollout import scripted_rollout
from support.servers import Reply, cut_short

DONE, MOVING, STALLED = "NewReplicaSetAvailable", "ReplicaSetUpdated", "ProgressDeadlineExceeded"


@pytest.fixture
def web(tmp_path):
    with scripted_rollout(tmp_path) as web:
        yield web


@pytest.fixture
def in_background(tmp_path):
    started = []

    def in_background(*words):
        started.append(Background([*KINDLAB, "follow", *words], tmp_path / f"log{len(started)}"))
        return started[-1]

    yield in_background
    for each in started:
        each.stop()


@pytest.fixture
def following(web, in_background):
    def following(*words):
        follow = in_background("web", "--kubeconfig", web.kubeconfig, *words)
        follow.until(web.is_watched, "it watched")
        return follow

    return following


def roll_out(web, image=None):
    for revision, desired, available in [(2, 1, 0), (1, 0, 2), (1, 0, 0), (2, 2, 0), (2, 2, 2)]:
        web.replica_set(revision, desired, available, image if revision == 2 else None)


def trace(ran):
    return re.findall(r"^t= *\d+\.\d s : (.*)", ran.stdout, re.M)


def test_it_waits_for_a_rollout_and_shows_each_change_by_reading_alone(web, following):
    follow = following()
    follow.until_it_says("No rollout of web is under way")
    web.deployment(2, updated=2, reason=DONE)  # this watch is far ahead of the other
    roll_out(web)
    ran = follow.finish()
    assert ran.status == 0
    assert trace(ran) == [
        "app:v1=2/2/2",
        "app:v1=2/2/2 app:v2=1/0/0",
        "app:v1=0/2/2 app:v2=1/0/0",
        "app:v1=0/0/0 app:v2=1/0/0",
        "app:v1=0/0/0 app:v2=2/0/0",
        "app:v1=0/0/0 app:v2=2/2/2",
    ]
    assert "Most pods: 3, not counting terminating ones. Fewest available: 0." in ran.text
    assert "Context: mock" in ran.text
    assert {request.method for request in web.server.requests} == {"GET"}


def test_json_is_one_object_a_line_and_earlier_scaling_is_left_out_of_the_summary(web, following):
    follow = following("--json")
    web.replica_set(1, 9, 9)
    web.replica_set(1, 2, 2)
    roll_out(web)
    follow.until_it_says('"image": "example.test/app:v2", "desired": 2, "ready": 2')
    web.deployment(2, updated=2, reason=DONE)
    _context, *lines = follow.finish().stdout.splitlines()
    first, *states, last = map(json.loads, lines)
    assert first == {"event": "waiting"}
    assert [state["desired"] for state in states] == [2, 9, 2, 3, 1, 1, 2, 2]
    expected = {"outcome": "complete", "most_pods": 3, "fewest_available": 0, "partial": False}
    assert expected.items() <= last.items()


def test_dropped_watch_loses_nothing_and_equal_images_are_told_apart(web, following):
    follow = following()
    web.reply("replicasets", cut_short(b'{"type": "MODIFIED"}\n'))
    web.reply("replicasets", Reply(status=503))
    roll_out(web, image="example.test/app:v1")
    web.deployment(2, updated=2, reason=DONE)
    ran = follow.finish()
    assert (ran.status, len(trace(ran))) == (0, 6)
    assert trace(ran)[-1] == "app:v1#1=0/0/0 app:v1#2=2/2/2"


def test_expired_watches_are_opened_anew_and_the_gap_is_told(web, following):
    follow = following()
    web.expire("replicasets")
    web.expire("deployments")
    roll_out(web)
    web.deployment(2, updated=2, reason=DONE)
    ran = follow.finish()
    assert ran.status == 0
    assert trace(ran)[-1] == "app:v1=0/0/0 app:v2=2/2/2"
    assert "some changes may be missing" in ran.text
    assert "in the part that was seen" in ran.text


def test_only_the_current_revisions_missed_deadline_ends_it(web, following):
    web.replica_set(2, 1, 0)
    web.deployment(2, updated=1, reason=STALLED, about=1)
    follow = following()
    web.replica_set(2, 2, 0)
    follow.until_it_says("app:v2=2/0/0")
    web.deployment(2, updated=1, reason=STALLED)
    ran = follow.finish()
    assert ran.status == 1
    assert "exceeded its progress deadline" in ran.text


def test_timeout_ends_the_wait_for_a_paused_deployment(web):
    web.deployment(1, updated=0, reason="DeploymentPaused", paused=True)
    ran = kindlab("follow", "deployment/web", "--kubeconfig", web.kubeconfig, "--timeout", "0.2s")
    assert ran.status == 1
    assert "web is paused" in ran.text
    assert "The time ran out" in ran.text
    assert "Most pods" not in ran.text


def test_deletion_ends_it(web, following):
    follow = following()
    web.delete()
    ran = follow.finish()
    assert ran.status == 1
    assert "web was deleted" in ran.text


def test_ctrl_c_ends_it(following):
    follow = following()
    follow.send(signal.SIGINT)
    assert follow.finish().status == 130


def test_missing_right_to_watch_is_explained(web):
    web.reply("replicasets", Reply(b'{"message": "cannot watch replicasets"}', status=403))
    ran = kindlab("follow", "web", "--kubeconfig", web.kubeconfig)
    assert ran.status == 3
    assert "You lack a right in the context mock: cannot watch replicasets" in ran.text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("wev", "no Deployment wev in the namespace shop. Did you mean web?"),
        ("pod/web", "names no Deployment"),
        ("sts/db", "Try: kubectl rollout status sts/db"),
        ("web -n a/b", "is no namespace"),
        ("web --timeout soon", "such as 90, 90s or 5m"),
    ],
)
def test_bad_arguments_are_a_usage_error(web, words, cause):
    ran = kindlab("follow", *words.split(), "--kubeconfig", web.kubeconfig)
    assert ran.status == 2
    assert cause in ran.text


@pytest.mark.cluster
def test_it_follows_a_real_update_and_then_a_real_stall(kept_cluster, in_background):
    namespace = f"follow-{secrets.token_hex(3)}"
    where = ["--kubeconfig", kept_cluster["kubeconfig"], "-n", namespace]

    def kubectl(words):
        ran = run([Path(kept_cluster["tools"]) / "kubectl", *where, *words.split()])
        assert ran.status == 0, ran.text

    kubectl(f"create namespace {namespace}")
    try:
        kubectl("create deployment web --image=nginx:1.29-alpine")
        kubectl("rollout status deployment/web --timeout=3m")
        follow = in_background("web", *where, "--next", "--settle", "0")
        follow.until_it_says("Waiting for one")
        kubectl("annotate deployment web note=this-is-no-rollout")
        kubectl("set image deployment/web nginx=nginx:1.30-alpine")
        ran = follow.finish()
        assert ran.status == 0, ran.text
        assert "nginx:1.29-alpine=1/1/1 nginx:1.30-alpine=1/0/0" in trace(ran)
        assert trace(ran)[-1] == "nginx:1.29-alpine=0/0/0 nginx:1.30-alpine=1/1/1"
        assert "Most pods: 2, not counting terminating ones. Fewest available: 1." in ran.text

        kubectl('patch deployment web -p {"spec":{"progressDeadlineSeconds":1}}')
        kubectl("set image deployment/web nginx=nginx:9.99-alpine")
        ran = kindlab("follow", "web", *where, "--timeout", "3m")
        assert ran.status == 1
        assert "exceeded its progress deadline" in ran.text
    finally:
        kubectl(f"delete namespace {namespace} --wait=false")

"""When following ends, and with what outcome, against a scripted API server."""

from datetime import UTC, datetime

import pytest
from support.scripted_rollout import scripted_rollout
from support.servers import Reply

from kindlab.drive import following
from kindlab.drive.api import Api
from kindlab.drive.following import Notice, Patience
from kindlab.drive.rollout_problems import Problem

DONE = "NewReplicaSetAvailable"
LONG_AGO = "2020-01-01T00:00:00Z"
NO_IMAGE = {"waiting": {"reason": "ErrImagePull", "message": "not found"}}


@pytest.fixture
def web(tmp_path):
    with scripted_rollout(tmp_path) as web:
        web.serve_pods()
        web.pod(1, ready=True)
        yield web


@pytest.fixture
def follow(web, tmp_path):
    def follow(**patience):
        api = Api(web.kubeconfig, tmp_path).read_only().within("shop")
        return following.follow(api, api.get("deployments", "web"), Patience(**patience))

    return follow


def now():
    return datetime.now(UTC).isoformat()


def killed(at):
    return {"terminated": {"exitCode": 137, "reason": "OOMKilled", "finishedAt": at}}


def until(reports, kind):
    return next(report for report in reports if isinstance(report, kind))


def update(web):
    web.pod(2, ready=True)
    web.replica_set(2, 2, 2)
    web.replica_set(1, 0, 0)
    web.deployment(2, updated=2, reason=DONE, at=now())


def test_with_no_timeout_a_complete_rollout_is_told_and_the_wait_ends(follow, monkeypatch):
    monkeypatch.setattr(following, "_LONG", 0.01)
    first, *_, summary = follow()
    assert first == Notice("waiting", 0.01, rolled_out=1)
    assert (summary.outcome, summary.most_pods) == ("complete", None)


@pytest.mark.parametrize(
    ("is_fresh", "patience", "seconds"),
    [
        (True, {}, 10),
        (True, {"timeout": 300}, 10),
        (True, {"timeout": 300, "only_next": True}, 300),
        (False, {}, 60),
        (False, {"timeout": 300}, 300),
    ],
)
def test_the_wait_is_short_only_just_after_an_update(web, follow, is_fresh, patience, seconds):
    update(web)
    web.deployment(2, updated=2, reason=DONE, at=now() if is_fresh else LONG_AGO)
    assert next(follow(**patience)) == Notice("waiting", seconds, rolled_out=2)


def test_only_the_next_rollout_counts_if_that_is_asked(follow):
    *_, summary = follow(timeout=0.01, only_next=True)
    assert summary.outcome == "timeout"


def test_pods_that_stay_up_complete_it(web, follow):
    reports = follow(settle=0.01)
    next(reports)
    update(web)
    *before, summary = reports
    assert Notice("settling", 0.01) in before
    assert (summary.outcome, summary.problems, summary.most_pods) == ("complete", (), 4)


@pytest.fixture
def settling(web, follow):
    reports = follow(settle=600)
    next(reports)
    update(web)
    assert until(reports, Notice).event == "settling"
    return reports


def test_a_crash_after_kubernetes_called_it_complete_is_no_success(web, settling):
    web.pod(2, ready=True, restarts=1, last=killed(now()))
    *_, summary = settling
    assert summary.outcome == "unhealthy"
    assert "exit code 137 (OOMKilled)" in summary.problems[0].message


def test_a_deletion_afterwards_leaves_it_complete(web, settling):
    web.delete()
    *_, summary = settling
    assert summary.outcome == "complete"


def test_each_problem_is_told_once(web, follow):
    reports = follow(settle=0)
    next(reports)
    web.replica_set(2, 1, 0)
    web.pod(2, ready=False, state=NO_IMAGE)
    assert "its image app:v2 (ErrImagePull): not found" in until(reports, Problem).message
    web.pod(2, ready=False, state={"waiting": {"reason": "ImagePullBackOff"}})
    web.pod(2, ready=False, state=killed(now()))
    assert until(reports, Problem).reason == "Restarting"


@pytest.mark.parametrize(
    ("pod", "outcome", "reasons"),
    [
        ({"ready": True, "last": killed(LONG_AGO)}, "complete", []),
        ({"ready": False, "state": killed(LONG_AGO)}, "unhealthy", ["Restarting"]),
    ],
    ids=["restarted long ago", "crashing now"],
)
def test_a_finished_rollout_is_judged_by_its_pods_now(web, follow, pod, outcome, reasons):
    web.pod(1, restarts=3, **pod)
    web.deployment(1, updated=2, reason=DONE, available=1 + pod["ready"])
    *_, summary = follow(timeout=0.01)
    assert (summary.outcome, [each.reason for each in summary.problems]) == (outcome, reasons)


def test_the_pods_of_the_revision_that_was_left_do_not_count(web, follow):
    update(web)
    web.pod(1, ready=False, state=NO_IMAGE)
    *_, summary = follow(timeout=0.01)
    assert (summary.outcome, summary.problems) == ("complete", ())


@pytest.mark.parametrize(("kind", "pods_seen"), [("pods", False), ("events", True)])
def test_it_needs_no_right_to_pods_or_events(web, follow, kind, pods_seen):
    web.server.serve(f"/apis/apps/v1/namespaces/shop/{kind}", Reply(status=403))
    *_, summary = follow(timeout=0.01)
    assert (summary.outcome, summary.pods_seen) == ("complete", pods_seen)

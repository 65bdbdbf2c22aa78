"""A rollout to a version that never starts."""

import pytest

from kindlab import Control, claim, condition, is_ready, names, pod_state

SECTION = "Un déploiement bloqué"
BAD_IMAGE = "nginx:9.99-alpine"
GOOD_IMAGE = "nginx:1.30-alpine"


@pytest.fixture
def old_pods(kubectl, wait):
    kubectl("apply -f vitrine.yaml")
    kubectl("rollout status deployment/vitrine --timeout=2m")
    bounds = {"maxSurge": 1, "maxUnavailable": 1}
    kubectl.patch("deployment vitrine", {"spec": {"strategy": {"rollingUpdate": bounds}}})
    return wait.ready_pods(4)


@claim(
    "With surge 1 and unavailable 1, an image that does not exist stalls the rollout at 3/4 ready "
    "and 2 up to date, while three old pods keep serving.",
    section=SECTION,
    needs=["pods"],
    control=Control("the new image exists", fails_on="the rollout is stalled"),
)
def test_stuck_rollout_keeps_serving(kubectl, api, wait, old_pods, control):
    kubectl("expose deployment vitrine --port=80")

    kubectl(f"set image deployment/vitrine nginx={GOOD_IMAGE if control else BAD_IMAGE}")

    def new_pods():
        return [pod for pod in api.pods() if pod.metadata.name not in names(old_pods)]

    def new_states():
        # The kubelet alternates between the two reasons.
        return [pod_state(pod).replace("ImagePullBackOff", "ErrImagePull") for pod in new_pods()]

    def columns():
        status = api.get("deployment", "vitrine").status
        return status.readyReplicas, status.updatedReplicas, status.availableReplicas

    wait.until("two new pods were tried", lambda: len(new_pods()) >= 2)
    wait.until(
        "they are past creation", lambda: {"Pending", "ContainerCreating"}.isdisjoint(new_states())
    )
    wait.holds("the rollout is stalled", columns, equals=(3, 2, 3), seconds=2)
    assert new_states() == ["ErrImagePull", "ErrImagePull"]
    available = condition(kubectl.get("deployment vitrine"), "Available")
    assert (available.status, available.reason) == ("True", "MinimumReplicasAvailable")
    assert available.message == "Deployment has minimum availability."
    serving = names([pod for pod in api.pods() if is_ready(pod)])
    assert len(set(serving) & set(names(old_pods))) == 3
    for target in ["services/vitrine:80", *(f"pods/{name}:80" for name in serving)]:
        assert "Welcome to nginx!" in kubectl.http(target)


@claim(
    "Once progressDeadlineSeconds have passed, kubectl rollout status exits 1 and the Progressing "
    "condition turns False with the reason ProgressDeadlineExceeded.",
    section=SECTION,
    needs=["pods"],
    control=Control("the new image exists", fails_on="status.status == 1"),
)
def test_progress_deadline(kubectl, old_pods, pace, evidence, control):
    deadline = pace(lesson=30, fast=6) if not control else 600
    kubectl.patch("deployment vitrine", {"spec": {"progressDeadlineSeconds": deadline}})

    kubectl(f"set image deployment/vitrine nginx={GOOD_IMAGE if control else BAD_IMAGE}")
    status = kubectl("rollout status deployment/vitrine --timeout=90s", check=False)

    assert status.status == 1
    assert status.stderr == 'error: deployment "vitrine" exceeded its progress deadline\n'
    progressing = condition(kubectl.get("deployment vitrine"), "Progressing")
    assert (progressing.status, progressing.reason) == ("False", "ProgressDeadlineExceeded")
    (stuck,) = [
        rs for rs in kubectl.get("rs") if rs.spec.template.spec.containers[0].image == BAD_IMAGE
    ]
    assert progressing.message == f'ReplicaSet "{stuck.metadata.name}" has timed out progressing.'
    evidence.figure("seconds until it exits", round(status.seconds, 1), lesson=30)

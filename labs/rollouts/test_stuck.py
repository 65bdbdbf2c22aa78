"""A rollout to a version that never starts."""

import time

import pytest

from kindlab import Control, claim, condition, is_ready, names, pod_state

from .lesson import (
    NO_SUCH_IMAGE,
    STUCK,
    UNSCHEDULABLE,
    V28,
    V29,
    V30,
    image_of,
    new_version,
    rolling,
    table,
)

PULL_FAILURES = {"ErrImagePull", "ImagePullBackOff"}  # the kubelet alternates between the two


@pytest.fixture
def deadline(pace):
    return pace(lesson=30, fast=3)


@pytest.fixture
def deploy_old(deploy):
    return lambda replicas=4: deploy(image=V30, replicas=replicas, strategy=rolling(1, 1))


@pytest.fixture
def set_deadline(kubectl):
    def patch(seconds, name="vitrine"):
        kubectl.patch(f"deployment {name}", {"spec": {"progressDeadlineSeconds": seconds}})

    return patch


@pytest.fixture
def time_out(kubectl, api, wait, set_deadline, deadline):
    """Stalls the rollout until its deadline has passed, and gives the old pods that are left."""

    def columns():
        status = api.get("deployment", "vitrine").status
        return status.replicas, status.updatedReplicas, status.availableReplicas

    def stall():
        old = api.get("deployment", "vitrine").spec.replicas - 1
        kubectl(f"set image deployment/vitrine nginx={NO_SUCH_IMAGE}")
        wait.until(f"2 pods are new, and {old} available", columns, equals=(old + 2, 2, old))
        set_deadline(deadline)  # only now, so that a slow start cannot pass for the stall
        wait.condition("deployment", "vitrine", "Progressing", "False")
        return [pod for pod in api.pods() if image_of(pod) == V30]

    return stall


@pytest.fixture
def time_to_recover(pace):
    """A deadline for a healthy rollout, which a busy machine would make miss the short one."""
    return pace(lesson=30, fast=600)


@claim(
    "With surge 1 and unavailable 1, an image that does not exist stalls the rollout at 3/4 ready "
    "and 2 up to date, while three old pods keep serving.",
    section=STUCK,
    needs=["pods"],
    control=Control("the new image exists", fails_on="set(new_states()) <= PULL_FAILURES"),
)
def test_stuck_rollout_keeps_serving(kubectl, api, wait, deploy_old, record, control):
    old_pods = deploy_old()
    image = V29 if control else NO_SUCH_IMAGE
    kubectl("expose deployment vitrine --port=80")

    def new_states():
        return [pod_state(pod) for pod in api.pods() if image_of(pod) == image]

    def tried():
        return sum(state not in {"Pending", "ContainerCreating"} for state in new_states())

    with record("vitrine", "To an image that does not exist") as timeline:
        kubectl(f"set image deployment/vitrine nginx={image}")
        wait.until("the kubelet has tried two new pods", lambda: tried() >= 2)
        assert set(new_states()) <= PULL_FAILURES
        wait.until(
            "READY, UP-TO-DATE and AVAILABLE have settled",
            lambda: table(kubectl("get deployment vitrine"))[0][1:4],
            equals=["3/4", "2", "3"],
        )
        serving = names([pod for pod in api.pods() if is_ready(pod)])
        for target in ["services/vitrine:80", *(f"pods/{name}:80" for name in serving)]:
            # The Service's endpoints follow the pod that has just gone with some delay.
            wait.until(f"{target} answers", lambda t=target: kubectl.http(t), contains="Welcome")

    assert timeline.desired(V30, image) == [(4, 0), (4, 1), (3, 1), (3, 2)]
    assert timeline.fewest_available == 3
    assert [timeline.states[-1].counts(each) for each in (V30, image)] == [(3, 3, 3), (2, 0, 0)]
    assert len(set(serving) & set(names(old_pods))) == 3
    available = condition(kubectl.get("deployment vitrine"), "Available")
    assert (available.status, available.reason) == ("True", "MinimumReplicasAvailable")
    assert available.message == "Deployment has minimum availability."


@claim(
    "Once progressDeadlineSeconds have passed, kubectl rollout status exits 1 and the Progressing "
    "condition turns False with the reason ProgressDeadlineExceeded.",
    section=STUCK,
    needs=["pods"],
    control=Control("the new image exists, and has time", fails_on="status.status == 1"),
)
def test_progress_deadline(
    kubectl, wait, deploy_old, at_least, set_deadline, deadline, evidence, pace, control
):
    deploy_old(at_least(2))
    set_deadline(600 if control else deadline)

    started = time.monotonic()
    kubectl(f"set image deployment/vitrine nginx={V29 if control else NO_SUCH_IMAGE}")
    status = kubectl("rollout status deployment/vitrine --timeout=90s", check=False)
    seconds = time.monotonic() - started

    assert status.status == 1
    assert status.stderr == 'error: deployment "vitrine" exceeded its progress deadline\n'
    assert seconds > deadline - 1  # the controller counts from a date cut to the second
    progressing = wait.condition("deployment", "vitrine", "Progressing", "False")
    assert progressing.reason == "ProgressDeadlineExceeded"
    (stuck,) = names([rs for rs in kubectl.get("rs") if image_of(rs) == NO_SUCH_IMAGE])
    assert progressing.message == f'ReplicaSet "{stuck}" has timed out progressing.'
    evidence.figure("seconds until it exits", round(seconds, 1), lesson=pace(lesson=30, fast=None))


@claim(
    "The deadline reverts nothing and stops nothing: the old pods run on, and the Deployment keeps "
    "trying the new version.",
    section=STUCK,
    needs=["pods"],
    control=Control("maxUnavailable no longer protects them", fails_on="three old pods are kept"),
)
def test_no_automatic_rollback(
    kubectl, api, wait, deploy_old, time_out, counts, record, deadline, control
):
    deploy_old()
    survivors = time_out()
    if control:
        kubectl.patch("deployment vitrine", {"spec": {"strategy": rolling(1, "100%")}})
    wait.observed("deployment", "vitrine")

    def failing():
        return names([pod for pod in api.pods() if image_of(pod) == NO_SUCH_IMAGE])

    with record("vitrine", "After the deadline") as timeline:
        wait.holds(
            "the bad image is still wanted, and three old pods are kept",
            lambda: (image_of(api.get("deployment", "vitrine")), *counts(V30)),
            equals=(NO_SUCH_IMAGE, (3, 3, 3)),
            seconds=deadline,
        )
        kubectl("delete pod --wait=false", failing()[0])
        wait.until("another pod tries the bad image", lambda: len(failing()), equals=2)

    assert timeline.desired(V30, NO_SUCH_IMAGE) == [(3, 2)]
    assert timeline.fewest_available == 3
    assert names([pod for pod in api.pods() if is_ready(pod)]) == names(survivors)


@claim(
    "rollout undo on a stuck rollout removes the failing pods, leaves the three old ones alone "
    "and adds a fourth.",
    section=STUCK,
    needs=["pods"],
    control=Control("it moves on to a third version", fails_on="kept == names(survivors)"),
)
def test_undo_stuck_rollout(
    kubectl, wait, deploy_old, time_out, set_deadline, time_to_recover, rolled_out, record, control
):
    deploy_old()
    survivors = time_out()
    set_deadline(time_to_recover)

    with record("vitrine", "Undoing a stuck rollout") as timeline:
        onward = f"set image deployment/vitrine nginx={V29}"
        kubectl(onward if control else "rollout undo deployment/vitrine")
        rolled_out()

    pods = wait.ready_pods(4)
    kept = [name for name in names(pods) if name in names(survivors)]
    assert kept == names(survivors)
    assert (len(kept), timeline.fewest_available) == (3, 3)
    assert {pod.status.containerStatuses[0].restartCount for pod in pods} == {0}
    assert [image_of(pod) for pod in pods] == [V30] * 4


@claim(
    "After a stall, set image or apply with a good version gets the rollout going again.",
    section=STUCK,
    needs=["pods"],
)
def test_fix_forward(
    kubectl,
    wait,
    deploy_old,
    at_least,
    time_out,
    write_vitrine,
    set_deadline,
    time_to_recover,
    rolled_out,
    record,
):
    replicas = at_least(2)
    deploy_old(replicas)
    write_vitrine(image=V28)
    fixes = {V29: f"set image deployment/vitrine nginx={V29}", V28: "apply -f vitrine.yaml"}

    for image, fix in fixes.items():
        time_out()
        set_deadline(time_to_recover)
        with record("vitrine", f"From a stall to {image}") as timeline:
            kubectl(fix)
            rolled_out()

        assert [image_of(pod) for pod in wait.ready_pods(replicas)] == [image] * replicas
        assert timeline.fewest_available == replicas - 1
        progressing = condition(kubectl.get("deployment vitrine"), "Progressing")
        assert (progressing.status, progressing.reason) == ("True", "NewReplicaSetAvailable")


@claim(
    "In a stuck rollout, rollout status fails and UP-TO-DATE stays under the replica count. The "
    "cause is nearly always in the new pods, which show ErrImagePull, CrashLoopBackOff or Pending.",
    section=STUCK,
    needs=["pods"],
)
def test_stuck_rollout_symptoms(kubectl, api, wait, rolled_out, set_deadline, deadline):
    # Without the probe, a crashing container is ready for the instant that it runs.
    crashing = {"command": ["sh", "-c", "exit 1"], "readinessProbe": {"tcpSocket": {"port": 80}}}
    faults = {
        "pull": (new_version(image=NO_SUCH_IMAGE), PULL_FAILURES),
        "crash": (new_version(**crashing), {"CrashLoopBackOff"}),
        "place": (new_version(UNSCHEDULABLE), {"Pending"}),
    }
    for name in faults:
        kubectl(f"create deployment {name} --image={V30} --replicas=2")
    for name, (fault, _) in faults.items():
        rolled_out(name)
        kubectl.patch(f"deployment {name}", fault)
        # A second write just now could undo the controller's note that a rollout has begun,
        # without which no deadline runs.
        wait.observed("deployment", name)
        set_deadline(deadline, name)

    for name, (_, symptoms) in faults.items():

        def shown(name=name, symptoms=symptoms):
            return symptoms & set(map(pod_state, api.pods(f"app={name}")))

        wait.until(f"a pod shows {' or '.join(sorted(symptoms))}", shown)
        status = kubectl.fails(f"rollout status deployment/{name} --timeout=90s")
        assert "exceeded its progress deadline" in status.stderr
        assert table(kubectl(f"get deployment {name}"))[0][1:4] == ["2/2", "1", "2"]

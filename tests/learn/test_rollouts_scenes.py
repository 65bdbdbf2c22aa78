import json

import pytest
from support.background import eventually

pytestmark = pytest.mark.cluster
WAIT = "kubectl rollout status deployment/vitrine --timeout=3m"
SET_IMAGE = "kubectl set image deployment/vitrine nginx=nginx:1.30-alpine"
SET_ENV = "kubectl set env deployment/vitrine MESSAGE=bonjour"
PAUSE, RESUME, UNDO = (f"kubectl rollout {it} deploy/vitrine" for it in ("pause", "resume", "undo"))
DELETE = "kubectl delete deployment vitrine"
CREATE = "kubectl create deployment vitrine --image=nginx:1.30-alpine"
SEEN = (
    "kubectl wait deployment/vitrine --timeout=3m --for=jsonpath=.status.observedGeneration="
    "$(kubectl get deployment vitrine -o jsonpath={.metadata.generation})"
)


def patch(**fields):
    nginx = {"name": "nginx", "image": "nginx:1.30-alpine", **fields}
    body = {"spec": {"template": {"spec": {"containers": [nginx]}}}}
    return f"kubectl patch deployment vitrine -p '{json.dumps(body)}'"


@pytest.fixture
def started(learner):
    def started(name, script=""):
        ann = learner(f"rollouts/{name}")
        assert ann.check().startswith("blocked")
        ann.start()
        ann.types(script)
        return ann

    return started


def assert_fails(ann, words):
    outcome = ann.check()
    assert outcome.startswith("failed")
    assert words in outcome


@pytest.mark.parametrize(
    ("name", "words"), [("rescue", "the template that stalled"), ("batch", "and no MESSAGE")]
)
def test_untouched_scene_fails_and_the_solution_passes(started, name, words):
    ann = started(name)
    assert_fails(ann, words)
    ann.solve()
    assert ann.check().startswith("passed")


RESCUE_FAILS = {
    "a plain undo": (UNDO, "A plain undo goes back one revision"),
    "a third bad tag": (f"{SET_IMAGE}e", "up to date on nginx:1.30-alpinee"),
    "paused": (f"{PAUSE}; {SET_IMAGE}", "it is paused"),
}
RESCUE_PASSES = {
    "forward": SET_IMAGE,
    "the old image, by its full name": SET_IMAGE.replace(
        "nginx:1.30", "docker.io/library/nginx:1.29"
    ),
    "a plain undo first, and more pods": f"{UNDO}; {SEEN}; {UNDO} --to-revision=1; "
    "kubectl scale deployment/vitrine --replicas=5",
}


@pytest.mark.full
@pytest.mark.parametrize(("script", "words"), RESCUE_FAILS.values(), ids=RESCUE_FAILS)
def test_rescue_fails(started, script, words):
    assert_fails(started("rescue", script), words)


@pytest.mark.full
@pytest.mark.parametrize("script", RESCUE_PASSES.values(), ids=RESCUE_PASSES)
def test_rescue_passes(started, script):
    assert started("rescue", f"{script}; {WAIT}").check().startswith("passed")


@pytest.mark.full
def test_rescue_makes_an_altered_command_last_and_refuses_a_new_deployment(started):
    ann = started("rescue", f"{patch(command=['nginx', '-g', 'daemon off;'])}; {WAIT}")
    assert_fails(ann, "replaces nginx's own command")
    eventually(lambda: ann.check().startswith("passed"), "the pods have lasted")

    ann.types(f"{DELETE}; {CREATE} --replicas=4")
    assert_fails(ann, "threw its history away")
    why = ann.coach.solution(ann.task).why
    assert "kindlab finish rollouts/rescue" in why
    assert "--to-revision=1" in why


@pytest.mark.full
def test_rescue_never_passes_with_pods_that_are_ready_until_they_crash(started):
    ann = started("rescue", patch(command=["sh", "-c", "sleep 3; exit 1"]))
    seen = []
    eventually(lambda: seen.append(ann.check()) or "CrashLoopBackOff" in seen[-1], "pods crash")
    assert all(outcome.startswith("failed") for outcome in seen)


BOTH = patch(env=[{"name": "MESSAGE", "value": "bonjour"}])
MISTYPED = f"{BOTH.replace('alpine', 'alpin')}; {SEEN}"
BATCH_FAILS = {
    "two rollouts, the first one hidden": (
        f"{SET_IMAGE}; {WAIT}; first=$(kubectl get rs -o wide | awk '/nginx:1.30/ {{print $1}}'); "
        f"{SET_ENV}; {WAIT}; kubectl delete rs $first",
        "the ReplicaSet of revision 2 has been removed",
    ),
    "a mistyped tag, mended by another rollout": (
        f"{MISTYPED}; {SET_IMAGE}; {WAIT}",
        "nginx:1.30-alpin was asked for, but there is no sign",
    ),
    "a mistyped tag, mended in the pod": (
        f"{MISTYPED}; kubectl wait deploy/vitrine --for=jsonpath=.status.replicas=2 --timeout=3m; "
        f"kubectl set image pods --all nginx=nginx:1.29-alpine; {WAIT}",
        "runs nginx:1.29-alpine",
    ),
    "made anew, with the image": (
        f"{DELETE}; {CREATE}; {WAIT}; {SET_ENV}; {WAIT}",
        "revision 1 was made again, with nginx:1.30-alpine",
    ),
}
BATCH_PASSES = {
    "one patch, with no pause": BOTH,
    "restarted afterwards": f"{BOTH}; {WAIT}; kubectl rollout restart deployment/vitrine",
    "a slip mended while paused": f"{PAUSE}; {SET_IMAGE}e; {SET_ENV}; {SET_IMAGE}; {RESUME}",
    "from a ConfigMap": "kubectl create configmap words --from-literal=MESSAGE=bonjour; "
    f"{PAUSE}; kubectl set env deploy/vitrine --from=configmap/words; {SET_IMAGE}; {RESUME}",
    "from a whole Secret": "kubectl create secret generic words --from-literal=MESSAGE=bonjour; "
    + patch(envFrom=[{"secretRef": {"name": "words"}}]),
}


@pytest.mark.full
@pytest.mark.parametrize(("script", "words"), BATCH_FAILS.values(), ids=BATCH_FAILS)
def test_batch_fails(started, script, words):
    assert_fails(started("batch", script), words)


@pytest.mark.full
@pytest.mark.parametrize("script", BATCH_PASSES.values(), ids=BATCH_PASSES)
def test_batch_passes(started, script):
    assert started("batch", f"{script}; {WAIT}").check().startswith("passed")


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "script", "words"),
    [
        ("rescue", f"kubectl scale deploy/vitrine --replicas=0; {PAUSE}", "Scaling down hides"),
        ("batch", f"{PAUSE}; {SET_IMAGE}; {SET_ENV}", "it is paused"),
        ("batch", f"{SET_IMAGE}; {SEEN}; {SET_ENV}", "made with nginx:1.30-alpine and no MESSAGE"),
    ],
    ids=["scaled down", "not resumed", "two rollouts"],
)
def test_a_usual_mistake_fails_and_the_solution_goes_on_from_there(started, name, script, words):
    ann = started(name, script)
    assert_fails(ann, words)
    ann.solve()
    assert ann.check().startswith("passed")

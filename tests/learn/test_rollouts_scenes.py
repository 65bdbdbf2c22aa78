import json

import pytest
from support.background import eventually

from kindlab.errors import UsageError

pytestmark = pytest.mark.cluster
WAIT = "kubectl rollout status deployment/vitrine --timeout=3m"
SET_IMAGE = "kubectl set image deployment/vitrine nginx=nginx:1.30-alpine"
SET_ENV = "kubectl set env deployment/vitrine MESSAGE=bonjour"


def running(words, last):
    nginx = {"name": "nginx", "image": "nginx:1.30-alpine", "command": [*words.split(), last]}
    patch = {"spec": {"template": {"spec": {"containers": [nginx]}}}}
    return f"kubectl patch deployment vitrine -p '{json.dumps(patch)}'"


@pytest.fixture
def started(learner):
    def started(name):
        ann = learner(f"rollouts/{name}")
        assert ann.check().startswith("blocked")
        ann.start()
        return ann

    return started


@pytest.mark.parametrize(
    ("name", "words"), [("rescue", "the template that stalled"), ("batch", "and no MESSAGE")]
)
def test_untouched_scene_fails_and_the_solution_passes(started, name, words):
    ann = started(name)
    assert words in ann.check()
    ann.solve()
    assert ann.check().startswith("passed")


@pytest.mark.full
def test_rescue_names_mistakes_and_accepts_a_fix_forward(started):
    ann = started("rescue")
    ann.types("kubectl rollout undo deployment/vitrine")
    assert "A plain undo goes back one revision" in ann.check()
    ann.types(f"{SET_IMAGE}; {WAIT}")
    assert ann.check().startswith("passed")
    ann.types("kubectl scale deployment/vitrine --replicas=0; kubectl rollout pause deploy/vitrine")
    assert "Scaling down hides" in ann.check()
    ann.solve()
    assert ann.check().startswith("passed")


@pytest.mark.full
def test_rescue_makes_an_altered_command_last_and_refuses_a_new_deployment(started):
    ann = started("rescue")
    ann.types(f"{running('nginx -g', 'daemon off;')}; {WAIT}")
    assert "replaces nginx's own command" in ann.check()
    eventually(lambda: ann.check().startswith("passed"), "the pods have lasted")

    ann.types("""
        kubectl delete deployment vitrine
        kubectl create deployment vitrine --image=nginx:1.30-alpine --replicas=4
    """)
    assert "threw its history away" in ann.check()
    with pytest.raises(UsageError, match="kindlab finish rollouts/rescue"):
        ann.solve()


@pytest.mark.full
def test_rescue_never_passes_with_pods_that_are_ready_until_they_crash(started):
    ann = started("rescue")
    ann.types(running("sh -c", "sleep 8; exit 1"))
    seen = []
    eventually(lambda: seen.append(ann.check()) or "CrashLoopBackOff" in seen[-1], "pods crash")
    assert all(outcome.startswith("failed") for outcome in seen)


@pytest.mark.full
def test_batch_names_a_forgotten_resume_and_the_solution_goes_on_from_there(started):
    ann = started("batch")
    ann.types(f"kubectl rollout pause deployment/vitrine; {SET_IMAGE}; {SET_ENV}")
    assert "it is paused" in ann.check()
    ann.solve()
    assert ann.check().startswith("passed")


@pytest.mark.full
def test_batch_refuses_two_rollouts(started):
    ann = started("batch")
    ann.types(f"{SET_IMAGE}; {WAIT}; {SET_ENV}; {WAIT}")
    assert "revision 2 was rolled out with nginx:1.30-alpine and no MESSAGE" in ann.check()


@pytest.mark.full
def test_batch_accepts_one_edit_without_a_pause(started):
    ann = started("batch")
    ann.types(f"{SET_IMAGE} --dry-run=client -o yaml > new.yaml")
    ann.types("kubectl set env --local -f new.yaml MESSAGE=bonjour -o yaml | kubectl replace -f -")
    ann.types(WAIT)
    assert ann.check().startswith("passed")

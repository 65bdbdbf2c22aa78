import shutil

import pytest
from support.background import eventually

from kindlab.resources import LABS

pytestmark = pytest.mark.cluster
WAIT = "kubectl rollout status deployment/vitrine --timeout=3m"
SET_IMAGE = "kubectl set image deployment/vitrine nginx=nginx:"


@pytest.fixture
def tasks(learner):
    return learner("rollouts/deploy"), learner("rollouts/update")


def test_untouched_work_fails_and_the_solutions_pass(tasks):
    deploy, update = tasks
    assert "Found: none" in deploy.check()
    deploy.solve()
    assert deploy.check().startswith("passed")
    assert "a revision of vitrine on nginx 1.30" in update.check()
    update.solve()
    assert update.check().startswith("passed")
    assert deploy.check().startswith("passed")


@pytest.mark.full
def test_mistakes_are_named_and_another_way_passes(tasks):
    deploy, update = tasks
    deploy.types("""
        kubectl create namespace $NAMESPACE
        kubectl create deployment vitrine --image=docker.io/library/nginx:1.29-alpine
    """)
    assert "at least 4 replicas\nFound: 1" in deploy.check()
    deploy.types("kubectl scale deployment/vitrine --replicas=4")
    assert "beside replicas" in deploy.check()
    deploy.types(
        f"""kubectl patch deploy vitrine -p '{{"spec":{{"minReadySeconds":6}}}}'; {WAIT}"""
    )
    assert deploy.check().startswith("passed")

    update.types(f"{SET_IMAGE}1.3O-alpine")
    eventually(lambda: "2: nginx:1.3O-alpine" in update.check(), "the typing slip is shown")
    update.types(f"kubectl rollout pause deployment/vitrine; {SET_IMAGE}1.30-alpine")
    assert "it is paused" in update.check()
    update.types("kubectl rollout resume deployment/vitrine")
    assert update.check().startswith("failed")
    update.types(WAIT)
    assert update.check().startswith("passed")


@pytest.mark.full
def test_a_deployment_made_anew_is_no_update_and_the_solution_mends_it(tasks):
    _, update = tasks
    update.types(f"""
        kubectl create namespace $NAMESPACE
        kubectl create deployment vitrine --image=nginx:1.30-alpine --replicas=4; {WAIT}
    """)
    assert "deleted and made again is not updated" in update.check()
    update.solve()
    assert [task.check()[:6] for task in tasks] == ["passed", "passed"]


@pytest.mark.full
def test_both_pass_at_every_settled_point_of_the_lesson(tasks):
    ann, _ = tasks
    shutil.copy(LABS.parent / "manifests/rollouts/vitrine.yaml", ann.folder)
    ann.types(f"kubectl create namespace $NAMESPACE; kubectl apply -f vitrine.yaml; {WAIT}")

    def both_pass():
        return [task.check()[:6] for task in tasks] == ["passed", "passed"]

    def strategy(text):
        return (
            f"""kubectl patch deploy vitrine --type=merge -p '{{"spec":{{"strategy":{text}}}}}'"""
        )

    recreate = strategy('{"type":"Recreate","rollingUpdate":null}')
    rolling = strategy('{"type":"RollingUpdate","rollingUpdate":{"maxSurge":1,"maxUnavailable":1}}')
    undo = f"kubectl rollout undo deployment/vitrine; {WAIT}"
    for step in (
        f"{SET_IMAGE}1.30-alpine; {WAIT}",
        f"{recreate}; {SET_IMAGE}1.29-alpine; {WAIT}",
        undo,
    ):
        ann.types(step)
        assert both_pass(), step

    ann.types(f"""
        {rolling}; {SET_IMAGE}9.99-alpine
        kubectl wait deployment/vitrine --for=jsonpath=.status.updatedReplicas=2 --timeout=3m
    """)
    assert both_pass()

    ten = "s/replicas: 4/replicas: 10/; s/maxSurge: 25%/maxSurge: 3/; s/able: 25%/able: 2/"
    for step in (
        undo,
        f"kubectl rollout pause deployment/vitrine; {SET_IMAGE}1.29-alpine",
        "kubectl set env deployment/vitrine MESSAGE=bonjour",
        f"kubectl rollout resume deployment/vitrine; {WAIT}",
        f"kubectl rollout restart deployment/vitrine; {WAIT}",
        f"sed '{ten}; s/1.29/1.30/' vitrine.yaml | kubectl apply -f -; {WAIT}",
        f"{SET_IMAGE}1.29-alpine; {WAIT}",
    ):
        ann.types(step)
        assert both_pass(), step

import json
import re
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.cluster
WAIT = "kubectl rollout status deployment/vitrine --timeout=3m"
UNDO = f"kubectl rollout undo deployment/vitrine; {WAIT}"
RESTART = f"kubectl rollout restart deployment/vitrine; {WAIT}"
PAUSE = "kubectl rollout pause deployment/vitrine"
# What the API server does by itself after an hour. The pods that are leaving would add more.
EXPIRE = """
    while kubectl get pods -o yaml | grep -q deletionTimestamp; do sleep 0.2; done
    kubectl delete --raw /api/v1/namespaces/$NAMESPACE/events
"""


def create(tag, replicas=4, **spec):
    made = f"kubectl create deployment vitrine --image=nginx:{tag} --replicas={replicas}"
    return f"{made}; {patch(**spec)}" if spec else made


def patch(**spec):
    return f"kubectl patch deployment vitrine -p '{json.dumps({'spec': spec})}'"


def image(tag):
    return f"kubectl set image deployment/vitrine nginx=nginx:{tag}"


def until(field, value):
    return f"kubectl wait deployment/vitrine --for=jsonpath=.status.{field}={value} --timeout=3m"


def bounds(surge, unavailable):
    limits = {"maxSurge": surge, "maxUnavailable": unavailable}
    return patch(strategy={"type": "RollingUpdate", "rollingUpdate": limits})


def nginx(**fields):
    return {"spec": {"containers": [{"name": "nginx", **fields}]}}


ON_1_29 = f"{create('1.29-alpine')}; {WAIT}"
TO_1_29, TO_1_30 = (f"{image(tag)}; {WAIT}" for tag in ("1.29-alpine", "1.30-alpine"))
STALLED = until("updatedReplicas", 2)
NEVER_READY = nginx(image="nginx:1.30-alpine", readinessProbe={"tcpSocket": {"port": 81}})


@pytest.fixture
def after(learner):
    def after(name, script):
        ann = learner(f"rollouts/{name}")
        ann.start()
        ann.types(f"kubectl create namespace $NAMESPACE; {script}")
        return ann

    return after


def test_untouched_work_fails_and_the_solutions_pass(learner):
    deploy, update = learner("rollouts/deploy"), learner("rollouts/update")
    assert "Found: none" in deploy.check()
    deploy.solve()
    assert deploy.check().startswith("passed")
    assert "a finished rollout of nginx 1.30" in update.check()
    update.types(bounds("100%", 0))  # in one step, which saves a minReadySeconds
    update.solve()
    assert update.check().startswith("passed")
    assert deploy.check().startswith("passed")


DEPLOY_FAILS = {
    "one replica": (create("1.29-alpine", 1), "at least 4 replicas\nFound: 1"),
    "no minReadySeconds": (create("1.29-alpine"), "beside replicas"),
    "not yet available": (create("1.29-alpine", minReadySeconds=500), "available in all: 0"),
    "another version": (
        f"{create('1.30-alpine', minReadySeconds=5)}; {until('observedGeneration', 2)}",
        "a finished rollout of nginx 1.29",
    ),
    "a mistyped tag, then the update": (
        f"{create('1.29-alpin', minReadySeconds=5)}; {until('replicas', 4)}; "
        + image("1.30-alpine"),
        "nginx:1.29-alpin was asked for, but there is no sign",
    ),
}
DEPLOY_PASSES = {
    "a full name and a longer wait": create("1.29-alpine", minReadySeconds=6).replace(
        "nginx:", "docker.io/library/nginx:"
    ),
    "scaled up afterwards": f"{create('1.29-alpine', 1, minReadySeconds=5)}; {patch(replicas=5)}",
    "a mistyped tag, mended": f"{create('1.29-alpin', minReadySeconds=5)}; {bounds(4, 4)}; "
    + image("1.29-alpine"),
}


@pytest.mark.full
@pytest.mark.parametrize(("script", "words"), DEPLOY_FAILS.values(), ids=DEPLOY_FAILS)
def test_deploy_fails(after, script, words):
    outcome = after("deploy", script).check()
    assert outcome.startswith("failed")
    assert words in outcome


@pytest.mark.full
@pytest.mark.parametrize("script", DEPLOY_PASSES.values(), ids=DEPLOY_PASSES)
def test_deploy_passes(after, script):
    assert after("deploy", f"{script}; {WAIT}").check().startswith("passed")


UPDATE_FAILS = {
    "a mistyped tag, undone": (
        f"{ON_1_29}; {image('1.30-alpin')}; {STALLED}; {UNDO}",
        "nginx:1.30-alpin was asked for, but there is no sign",
    ),
    "two mistyped tags, stalled": (
        f"{ON_1_29}; {image('1.30-alpin')}; {STALLED}; {image('130-alpine')}",
        "nginx:1.30-alpin was asked for, but there is no sign",
    ),
    "a mistyped tag, mended in the pods": (
        f"{ON_1_29}; {bounds(4, 0)}; {image('1.30-alpin')}; {until('updatedReplicas', 4)}; "
        "kubectl set image $(kubectl get pods -o name --field-selector=status.phase=Pending) "
        f"nginx=nginx:1.30-alpine; {WAIT}",
        "pods that run the template's image, nginx:1.30-alpin\n",
    ),
    "pods that started, and never replaced the old": (
        f"{ON_1_29}; {bounds(4, 0)}; {patch(template=NEVER_READY)}; {until('updatedReplicas', 4)}; "
        f"kubectl wait pods --all --for=jsonpath=.status.phase=Running --timeout=3m; {UNDO}",
        "its rollout was interrupted",
    ),
    "a full history without 1.30": (
        f"{create('1.29-alpine', 0)}; for n in 1 2 3 4 5 6 7; do "
        f"kubectl set env deployment/vitrine N=$n; {WAIT}; done; {patch(replicas=4)}; {WAIT}",
        "7: nginx:1.29-alpine, 8: nginx:1.29-alpine",
    ),
    "paused": (f"{ON_1_29}; {PAUSE}; {image('1.30-alpine')}", "it is paused"),
    "made anew": (
        f"{ON_1_29}; kubectl delete deployment vitrine; {create('1.30-alpine')}; {WAIT}",
        "deleted and made again is not updated",
    ),
    "the wrong way round": (
        f"{create('1.30-alpine')}; {WAIT}; {TO_1_29}",
        "pods that ran nginx 1.29 before the update",
    ),
    "no history kept": (
        f"{ON_1_29}; {TO_1_30}; kubectl delete rs "
        "$(kubectl get rs -o wide | awk '/nginx:1.29/ {print $1}')",
        "a history that shows both versions",
    ),
}
UPDATE_PASSES = {
    "a mistyped tag, mended": f"{ON_1_29}; {image('1.30-alpin')}; {STALLED}; {TO_1_30}",
    "by Recreate, then undone": f"{ON_1_29}; "
    f"{patch(strategy={'type': 'Recreate', 'rollingUpdate': None})}; {TO_1_30}; {UNDO}",
    "pushed out of the history": f"{ON_1_29}; {patch(revisionHistoryLimit=5)}; {TO_1_30}; "
    f"{TO_1_29}; {patch(replicas=0)}; for n in 1 2 3 4 5 6; do "
    f"kubectl set env deployment/vitrine N=$n; {WAIT}; done; {patch(replicas=4)}; {WAIT}",
}


@pytest.mark.full
@pytest.mark.parametrize(("script", "words"), UPDATE_FAILS.values(), ids=UPDATE_FAILS)
def test_update_fails(after, script, words):
    outcome = after("update", script).check()
    assert outcome.startswith("failed")
    assert words in outcome


@pytest.mark.full
@pytest.mark.parametrize("script", UPDATE_PASSES.values(), ids=UPDATE_PASSES)
def test_update_passes(after, script):
    assert after("update", script).check().startswith("passed")


@pytest.mark.full
def test_update_says_when_its_evidence_has_gone(after):
    ann = after("update", f"{ON_1_29}; sleep 1; {image('1.30-alpin')}; {STALLED}; {UNDO}; {EXPIRE}")
    assert ann.check().startswith("failed"), "the first pods are still there"
    ann.solve()
    ann.types(EXPIRE)
    assert ann.check().startswith("passed"), "its pods are still running"
    ann.types(f"sleep 1; {TO_1_29}; {EXPIRE}")
    assert ann.check().startswith("blocked: I can no longer tell whether nginx 1.30 ran")
    assert ann.coach.check(ann.task).can_be_solved
    ann.solve()
    assert ann.check().startswith("passed")


@pytest.mark.full
def test_the_first_task_works_as_typed(learner):
    theirs, ann = learner("rollouts/replicaset"), learner("rollouts/deploy")
    theirs.start()
    brief, hint = (
        text.replace("ch19", ann.namespace) for text in (theirs.task.brief, theirs.task.hints[-1])
    )
    create_namespace, run, *steps = re.findall(r"(?m)^ +(kubectl .*)", brief)
    ann.types(f"{create_namespace}; kubectl wait --for=create serviceaccount/default; {run}")
    seen = []
    for step in steps:
        ann.types(f"{step}; kubectl wait rs/copies --for=jsonpath=.status.readyReplicas=3")
        seen.append(ann.types(hint.split("`")[1]).stdout)
    assert seen[0].count("copies-") == 2
    assert [pods.count("nginx:1.29") for pods in seen] == [0, 0, 1]


@pytest.mark.full
def test_the_rest_of_the_lesson_undoes_neither_task(after, learner):
    """With no minReadySeconds until the end, so that each rollout follows the last at once."""
    edit = "sed -i 's/minReadySeconds: 5/minReadySeconds: 0/' vitrine.yaml"
    ann = after("update", f"{edit}; kubectl apply -f vitrine.yaml; {WAIT}")
    follow = f"PATH={Path(sys.executable).parent}:$PATH sh suivre.sh 180"
    ten = "s/replicas: 4/replicas: 10/; s/maxSurge: 25%/maxSurge: 3/; s/able: 25%/able: 2/"
    assert "1.30-alpine=4/4/4" in ann.types(f"{TO_1_30}; {follow}").text
    for step in (
        f"{bounds(0, 1)}; {TO_1_29}",
        f"{bounds('100%', 0)}; {TO_1_30}",
        f"{patch(strategy={'type': 'Recreate', 'rollingUpdate': None})}; {TO_1_29}",
        UNDO,
        f"{bounds(1, 1)}; {image('9.99-alpine')}; {STALLED}",
        UNDO,
        f"{PAUSE}; {image('1.29-alpine')}; kubectl set env deployment/vitrine MESSAGE=bonjour",
        f"kubectl rollout resume deployment/vitrine; {WAIT}",
        RESTART,
        f"sed '{ten}; s/1.29/1.30/' vitrine.yaml | kubectl apply -f -; {WAIT}",
        TO_1_29,
    ):
        ann.types(step)
        assert ann.check().startswith("passed"), step
    ann.types(f"sleep 6; {patch(minReadySeconds=5)}; {WAIT}")
    assert learner("rollouts/deploy").check().startswith("passed")

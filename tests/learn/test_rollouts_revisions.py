import pytest

pytestmark = pytest.mark.cluster
WAIT = "kubectl rollout status deployment/revs --timeout=3m"
CREATE = f"kubectl create deployment revs --image=nginx:1.28-alpine; {WAIT}"
BACK = f"kubectl rollout undo deployment/revs --to-revision=1; {WAIT}"
# What the API server does by itself after an hour. The pods that are leaving would add more.
EXPIRE = """
    while kubectl get pods -o yaml | grep -q deletionTimestamp; do sleep 0.2; done
    kubectl delete --raw /api/v1/namespaces/$NAMESPACE/events
"""


def image(tag):
    return f"kubectl set image deployment/revs nginx=nginx:{tag}"


def update(version):
    return f"{image(f'{version}-alpine')}; {WAIT}"


def note(words):
    return f"kubectl annotate deploy revs --overwrite kubernetes.io/change-cause='{words}'"


def noted(version):
    return f"{update(version)}; {note(f'version {version}')}; {WAIT}"


FIRST = f"{CREATE}; {note('version 1.28')}; {WAIT}"
ALL_THREE = f"{FIRST}; {noted('1.29')}; {noted('1.30')}"
MISTYPED = (
    f"{image('1.29-alpin')}; {note('version 1.29')}; "
    "kubectl wait deployment/revs --for=jsonpath=.status.replicas=2 --timeout=3m"
)
FAILS = {
    "only the first": (FIRST, "in that order\nFound: 1: nginx:1.28-alpine\n"),
    "a plain undo": (
        f"{ALL_THREE}; kubectl rollout undo deployment/revs; {WAIT}",
        "a plain undo goes back only one",
    ),
    "a mistyped tag": (
        f"{FIRST}; {MISTYPED}; {noted('1.30')}; {BACK}",
        "nginx:1.29-alpin was asked for, but there is no sign",
    ),
    "no pod until the end": (
        f"{FIRST}; kubectl scale deployment/revs --replicas=0; {noted('1.29')}; {noted('1.30')}; "
        f"{BACK}; kubectl scale deployment/revs --replicas=1; {WAIT}",
        "nginx:1.29-alpine was asked for, but there is no sign",
    ),
    "one cause for all": (
        f"{CREATE}; {note('1.28 1.29 1.30')}; {WAIT}; {update('1.29')}; {update('1.30')}; {BACK}",
        "revision 2 has the same cause as another version",
    ),
    "back by set image": (f"{ALL_THREE}; {update('1.28')}", "revision 4 says 'version 1.30'"),
}
PASSES = {
    "the lesson's own, which does not wait for the first pod": f"""
        kubectl create deployment revs --image=nginx:1.28-alpine; {note("version 1.28")}
        for v in 1.29 1.30; do
            {image("$v-alpine")}; {note("version '$v'")}; {WAIT}
        done; {BACK}""",
    "back by set image, with causes in prose": f"""
        {CREATE}; {update("1.29")}; {note("de 1.28 à 1.29")}; {WAIT}; {noted("1.30")}
        {update("1.28")}; {note("retour de 1.30 à 1.28")}; {WAIT}""",
    "a mistyped tag, mended": f"{FIRST}; {MISTYPED}; {noted('1.29')}; {noted('1.30')}; {BACK}",
}


@pytest.fixture
def ann(learner):
    return learner("rollouts/revisions")


def test_untouched_work_fails_and_the_solution_passes(ann):
    assert "Found: none" in ann.check()
    ann.solve()
    assert ann.check().startswith("passed")


@pytest.mark.full
@pytest.mark.parametrize(("script", "words"), FAILS.values(), ids=FAILS)
def test_revisions_fails(ann, script, words):
    ann.types(f"kubectl create namespace $NAMESPACE; {script}")
    outcome = ann.check()
    assert outcome.startswith("failed")
    assert words in outcome


@pytest.mark.full
@pytest.mark.parametrize("script", PASSES.values(), ids=PASSES)
def test_revisions_passes(ann, script):
    ann.types(f"kubectl create namespace $NAMESPACE; {script}")
    assert ann.check().startswith("passed")


@pytest.mark.full
def test_the_namespace_that_revs_went_to_is_named(ann):
    other = f"a-{ann.namespace}"
    ann.types(f"kubectl create namespace {other}")
    ann.types(f"kubectl create deployment revs -n {other} --image=nginx:1.28-alpine --replicas=0")
    assert other in ann.check()


@pytest.mark.full
def test_the_solution_mends_early_causes_and_its_evidence_can_go(ann):
    early = "; ".join(f"{note(f'version {v}')}; {WAIT}; {update(v)}" for v in ("1.29", "1.30"))
    ann.types(f"kubectl create namespace $NAMESPACE; {CREATE}; {early}; {BACK}")
    assert "annotate after each `set image`" in ann.check()
    ann.solve()
    assert ann.check().startswith("passed")
    ann.types(EXPIRE)
    assert ann.check().startswith("blocked: I can no longer tell whether nginx 1.29 ran")
    assert ann.coach.check(ann.task).can_be_solved
    ann.solve()
    assert ann.check().startswith("passed")

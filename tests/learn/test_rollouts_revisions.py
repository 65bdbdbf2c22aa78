import pytest

pytestmark = pytest.mark.cluster
WAIT = "kubectl rollout status deployment/revs --timeout=3m"
CREATE = f"""
    kubectl create namespace $NAMESPACE
    kubectl create deployment revs --image=nginx:1.28-alpine; {WAIT}
"""


def update(version):
    return f"kubectl set image deployment/revs nginx=nginx:{version}-alpine; {WAIT}"


def note(words):
    return f"kubectl annotate deploy revs --overwrite kubernetes.io/change-cause='{words}'; {WAIT}"


@pytest.fixture
def ann(learner):
    return learner("rollouts/revisions")


def test_untouched_work_fails_and_the_solution_passes(ann):
    assert "Found: none" in ann.check()
    ann.solve()
    assert ann.check().startswith("passed")


@pytest.mark.full
def test_going_back_by_set_image_passes_once_its_cause_is_mended(ann):
    ann.types(f"{CREATE}{note('nginx 1.28')}")
    assert "in that order\nFound: 1.28\n" in ann.check()
    for version in ("1.29", "1.30"):
        ann.types(f"{update(version)}; {note(f'nginx {version}')}")
    assert "revs back on nginx 1.28" in ann.check()
    ann.types(update("1.28"))
    assert "revision 4 says 'nginx 1.30'" in ann.check()
    ann.types(note("back to 1.28"))
    assert ann.check().startswith("passed")


@pytest.mark.full
def test_early_causes_and_a_plain_undo_are_named_and_the_solution_mends_them(ann):
    ann.types(CREATE)
    for version in ("1.29", "1.30"):
        ann.types(f"{note(f'version {version}')}; {update(version)}")
    ann.types(f"kubectl rollout undo deployment/revs; {WAIT}")
    assert "a plain undo goes back only one" in ann.check()
    ann.types(f"kubectl rollout undo deployment/revs --to-revision=1; {WAIT}")
    assert "says 'version 1.29'" in ann.check()
    assert "annotate after each `set image`" in ann.check()
    ann.solve()
    assert ann.check().startswith("passed")

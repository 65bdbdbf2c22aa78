"""Each task of helm-drift can be started and solved, and tells of the lesson's errors."""

import pytest

from kindlab.learn.task import find
from kindlab.resources import LABS

cluster, full = pytest.mark.cluster, pytest.mark.full


@cluster
@pytest.mark.parametrize(
    ("name", "files", "untouched"),
    [
        ("scaffold", [], ["Expected: the release thu"]),
        (
            "repair",
            ["kiosk"],
            [
                "Service kiosk: missing",
                'data.greeting: declared "Welcome", live "Closed" (by kubectl-patch)',
                "spec.replicas: declared 1, live 0",
                "containers[name=nginx].env[name=DEBUG]: declared nothing",
            ],
        ),
        ("adopt", ["menu"], ["it lacks app.kubernetes.io/managed-by=Helm"]),
        ("orphan", ["ledger", "scratch"], ["both PVCs are still there"]),
        ("unstick", ["kiosk"], ["revision 2 is pending-upgrade"]),
    ],
    ids=["scaffold", "repair", "adopt", "orphan", "unstick"],
)
def test_task_hands_over_its_charts_and_passes_once_solved(learner, name, files, untouched):
    one = learner(f"helm-drift/{name}")
    one.start()
    assert sorted(chart.parent.name for chart in one.folder.glob("*/Chart.yaml")) == files
    message = one.check()
    assert [words for words in untouched if words not in message] == []

    one.solve()

    assert one.check().startswith("passed")


def test_errata_stand_where_the_learner_meets_them():
    assert {task.name: sorted(task.errata) for task in find(LABS, ["helm-drift"])} == {
        "scaffold": ["five-labels"],
        "repair": ["benign-drift", "manifest-diff", "manual-edit-then-upgrade"],
        "adopt": ["adopt-by-hand"],
        "orphan": [],
        "unstick": ["atomic-upgrade", "drift-scan-script"],
    }


@cluster
@full
def test_repair_s_errata_hold_in_its_scene(learner):
    one = learner("helm-drift/repair")
    one.start()
    corrected = one.coach.words(one.task, one.task.errata["manifest-diff"]).split("`")[1]
    one.types("helm get manifest kiosk > mong-muon.yaml")

    diff = one.types(corrected, check=False).text
    assert "- greeting: Closed + greeting: Welcome" in diff
    assert "- - name: DEBUG" not in diff

    is_helm_4 = one.types("helm version --short").stdout.startswith("v4")
    upgrade = one.types("helm upgrade kiosk ./kiosk", check=False)
    assert (upgrade.status != 0, "conflict" in upgrade.text) == (is_helm_4, is_helm_4)
    assert ("--force-conflicts" if is_helm_4 else "Remove the others with kubectl") in one.check()
    solution = one.coach.solution(one.task)
    assert ("On Helm 3, leave out" in solution.why) == (
        "--force-conflicts" in solution.commands[-1]
    )
    one.solve()
    assert one.check().startswith("passed")


@cluster
@full
def test_repair_starts_again_over_a_service_that_was_restored_with_kubectl(learner):
    one = learner("helm-drift/repair")
    one.start()
    one.types("kubectl delete deployment kiosk; helm get manifest kiosk | kubectl apply -f -")
    assert "Start again" in one.check()

    assert one.coach.finish(one.task) == ["services/kiosk"]
    one.start()

    assert "Service kiosk: missing" in one.check()
    one.solve()
    assert one.check().startswith("passed")

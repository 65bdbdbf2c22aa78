import pytest
from support.commands import kindlab


def test_steps_are_shown_without_a_cluster(tmp_path):
    ran = kindlab("predict", env={"KUBECONFIG": tmp_path / "none"})
    assert ran.status == 0
    assert "1 3 2 5 3 the controller scales 2 3 2 5 5 new pods become available" in ran.text
    assert "Most pods: 5, not counting terminating ones. Fewest available: 3." in ran.text


def test_json_gives_the_lessons_ten_replica_sequence():
    words = "--replicas 10 --max-surge 25% --max-unavailable 2 --json"
    predicted = kindlab("predict", *words.split()).json()
    scaled = [(step["old"], step["new"]) for step in predicted["steps"] if step["event"] == "scale"]
    assert scaled == [(8, 5), (3, 10), (0, 10)]
    assert (predicted["most_pods"], predicted["fewest_available"]) == (13, 8)


def test_recreate_leaves_no_pod_available():
    predicted = kindlab("predict", "--strategy", "recreate", "--json").json()
    assert [step["pods"] for step in predicted["steps"]] == [4, 0, 4, 4]
    assert predicted["fewest_available"] == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--max-surge 0 --max-unavailable 0%", "cannot both be 0"),
        ("--max-surge 1.5", "maxSurge cannot be '1.5'"),
        ("--strategy Recreat", "Did you mean Recreate?"),
        ("--replicas 2000000000 --max-surge 1 --max-unavailable 0", "more than 10000 steps"),
    ],
)
def test_bad_settings_are_a_usage_error(words, cause):
    ran = kindlab("predict", *words.split())
    assert (ran.status, ran.stdout) == (2, "")
    assert cause in ran.text

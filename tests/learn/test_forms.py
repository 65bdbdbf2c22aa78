import pytest

from kindlab.learn import number, one_of

PODS = number("pod", "ポッド")
RISK = one_of({"a": ["a slow install"], "b": ["a chart that changes", "un chart qui change"]})


@pytest.mark.parametrize(
    ("answer", "read"),
    [
        *[
            (it, "2")
            for it in ("2", "\uff12", "2.0", "Two.", "deux pods", "hai pod", "二つ", "2個")
        ],
        *[(it, "1") for it in ("1 pod", "un seul pod", "only one", "`1`", "ポッド1個です。")],
        *[(it, "0") for it in ("none", "aucune", "no pods", "không có", "なし")],
        *[
            (it, None)
            for it in ("not 2", "2 or 3", "2.5", "-2", "2 nodes", "pas deux", "", "1 000")
        ],
    ],
)
def test_a_number_is_read_whole_or_not_at_all(answer, read):
    assert PODS.read(answer) == read


@pytest.mark.parametrize(
    ("answer", "read"),
    [
        *[(it, "b") for it in ("B", "(b)", "b) a chart that changes", "b. Un chart qui change.")],
        *[(it, "b") for it in ("the chart that changes", "« un chart qui change »", "\uff42")],
        *[(it, "a") for it in ("a", "(a) a slow install", "slow install")],
        *[(it, None) for it in ("not b", "a or b", "a b", "(a) a chart that changes", "chart")],
    ],
)
def test_an_option_is_read_whole_or_not_at_all(answer, read):
    assert RISK.read(answer) == read

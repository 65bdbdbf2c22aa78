"""The fault script must be able to fail. The full tier runs the script itself."""

import pytest

from benchmarks.faults import Trial


@pytest.mark.parametrize(
    ("true", "false", "status", "lies"),
    [
        ("confirmed", "broken", 1, []),
        ("error", "not run", 3, []),
        ("broken", "broken", 1, ["mixed/true-a is broken."]),
        ("error", "confirmed", 3, ["mixed/false-a is confirmed."]),
        ("blocked", "error", 3, ["mixed/true-a is blocked."]),
        ("confirmed", "not run", 0, ["The exit status is 0."]),
        ("confirmed", "error", 1, ["The exit status is 1."]),
    ],
)
def test_a_fault_may_cost_a_verdict_and_nothing_more(true, false, status, lies):
    verdicts = {"mixed/true-a": true, "mixed/false-a": false}

    assert Trial(verdicts, status).lies == lies

"""The fault script must be able to fail. The full tier runs the script itself."""

from importlib import import_module
from pathlib import Path

import pytest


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
def test_a_fault_may_cost_a_verdict_and_nothing_more(monkeypatch, true, false, status, lies):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    verdicts = {"mixed/true-a": true, "mixed/false-a": false}

    assert import_module("benchmarks.faults").Trial(verdicts, status).lies == lies

import json
import threading
from types import SimpleNamespace

import pytest

from kindlab.cluster import health
from kindlab.errors import EnvironmentFailure


def test_a_node_is_declared_dead_only_after_an_unbroken_silence(monkeypatch):
    answers = [False, False, True, False, False, True, False, False, False, True]
    asked, died = [], threading.Event()

    def request(*args, **options):
        asked.append(answers[len(asked)])
        if not asked[-1]:
            raise EnvironmentFailure("silence")

    monkeypatch.setattr(health, "_PULSE_SECONDS", 0)
    monkeypatch.setattr(health, "time", SimpleNamespace(monotonic=lambda: 10 * len(asked)))
    with health.watched(SimpleNamespace(request=request), "node", died.set):
        assert died.wait(30)

    assert asked == answers[:-1]


@pytest.mark.parametrize(
    ("ready", "runs_pods", "is_sick"),
    [
        ("True", True, False),
        ("False", True, True),
        ("False", False, False),
        ("Unknown", False, True),
    ],
)
def test_a_node_that_is_still_starting_matters_only_to_pods(ready, runs_pods, is_sick):
    node = {
        "metadata": {"name": "n"},
        "status": {"conditions": [{"type": "Ready", "status": ready}]},
    }

    def request(method, path, **options):
        return json.dumps({"items": [node] if path.endswith("/nodes") else []})

    assert bool(health.sickness(SimpleNamespace(request=request), runs_pods=runs_pods)) == is_sick

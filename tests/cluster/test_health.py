import threading
from types import SimpleNamespace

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

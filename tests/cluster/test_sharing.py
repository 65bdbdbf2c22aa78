"""Turns on a cluster. A thread stands for another worker, since each opens its own lock files."""

import threading

import pytest

from kindlab.cluster.sharing import turn

ANY, ALONE = {"alone": False, "exclusive": None}, {"alone": True, "exclusive": None}
TRAEFIK, OTHER = ANY | {"exclusive": "traefik"}, ANY | {"exclusive": "a/b"}


@pytest.mark.parametrize(
    ("first", "second", "must_wait"),
    [
        (ANY, ANY, False),
        (TRAEFIK, ANY, False),
        (TRAEFIK, OTHER, False),
        (TRAEFIK, TRAEFIK, True),
        (ALONE, ANY, True),
        (ANY, ALONE, True),
    ],
)
def test_only_experiments_that_would_see_each_other_take_turns(tmp_path, first, second, must_wait):
    entered = threading.Event()

    def enter():
        with turn(tmp_path, **second):
            entered.set()

    with turn(tmp_path, **first):
        threading.Thread(target=enter, daemon=True).start()
        assert entered.wait(0.3 if must_wait else 60) != must_wait
    assert entered.wait(60)

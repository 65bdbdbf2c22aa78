"""Ends an experiment whose cluster has died, which would else sit out every one of its deadlines.

The controller watches the cluster and leaves a note. A timer looks for it, because only a signal
can break into a command or a read that is under way.
"""

import signal
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager

import pytest

from kindlab.errors import EnvironmentFailure
from kindlab.plugin.controller import DEATH_FILE
from kindlab.plugin.session import claim_in, run_folder

_LOOK_SECONDS = 2


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    with _ended_by_death(item):
        _raise_if_dead(item)
        return (yield)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    with _ended_by_death(item):
        return (yield)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, None, None]:
    with _ended_by_death(item):
        return (yield)


@contextmanager
def _ended_by_death(item: pytest.Item) -> Iterator[None]:
    if not _uses_cluster(item) or threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGALRM, lambda number, frame: _raise_if_dead(item))
    signal.setitimer(signal.ITIMER_REAL, _LOOK_SECONDS, _LOOK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)


def _raise_if_dead(item: pytest.Item) -> None:
    if _uses_cluster(item) and (run_folder(item.config) / DEATH_FILE).exists():
        raise EnvironmentFailure(
            "The cluster's node stopped answering during the run.",
            "`kindlab doctor` checks the usual causes, such as too little memory.",
        )


def _uses_cluster(item: pytest.Item) -> bool:
    return bool((claim := claim_in(item)) and "api" in claim.all_needs)

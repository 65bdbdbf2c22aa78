"""Ends an experiment that can no longer give a verdict, which would else sit out its deadlines."""

import os
import time
from collections.abc import Generator
from contextlib import AbstractContextManager, nullcontext, suppress

import pytest
from tenacity import Retrying, retry_if_result, wait_fixed

from kindlab.cluster import shortages
from kindlab.drive.evidence import Awaited
from kindlab.drive.failures import Absent, MissingNeed
from kindlab.errors import EnvironmentFailure
from kindlab.host import process, signals
from kindlab.plugin import blame
from kindlab.plugin.collection import claim_in
from kindlab.plugin.experiment import Experiment, experiment_of
from kindlab.plugin.options import run_options

_LOOK_SECONDS = 1
_TIME_TO_UNWIND = 10
_POD_LOOK_SECONDS, _SAME_SIGHTS = 2, 3


class Aborted(pytest.fail.Exception):  # type: ignore[misc,name-defined]
    """No Exception, so that an experiment's own `except` does not swallow it."""


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    with _watched(item):
        return (yield)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    with _watched(item):
        return (yield)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, None, None]:
    with _watched(item, is_teardown=True):
        return (yield)


def begin_once_well(experiment: Experiment) -> None:
    """A passing fault costs only the experiments that it met, and the next wait for its end."""
    faults, needs = experiment.faults, experiment.depends_on

    def is_unwell() -> bool:
        fault = faults.read().fault_since(time.monotonic(), needs)
        if fault and fault.is_hopeless:
            raise EnvironmentFailure(fault.reason, "`kindlab doctor` checks the usual causes.")
        return bool(fault)

    experiment.began = None
    # It ends by itself: a fault either passes or becomes hopeless.
    Retrying(retry=retry_if_result(bool), wait=wait_fixed(0.2))(is_unwell)
    experiment.begin()


def _watched(item: pytest.Item, *, is_teardown: bool = False) -> AbstractContextManager[None]:
    if not claim_in(item):
        return nullcontext()
    return signals.aborted_by(_Watchdog(item, is_teardown).look, _LOOK_SECONDS)


class _Watchdog:
    def __init__(self, item: pytest.Item, is_teardown: bool) -> None:
        self._item = item
        self._experiment = experiment_of(item)
        self._teardown_began = time.monotonic() if is_teardown else None
        self._limit = run_options(item.config).time_limit_of(self._experiment.claim)
        self._quiet_until = 0.0
        self._looked_at_pods = 0.0
        self._sights: list[tuple[Awaited, str]] = []

    def look(self) -> Aborted | None:
        if self._experiment.began is None or time.monotonic() < self._quiet_until:
            return None
        with suppress(EnvironmentFailure, Absent, OSError):  # the monitor will tell of it
            if cause := self._fault() or self._excess() or self._shortage():
                self._quiet_until = time.monotonic() + _TIME_TO_UNWIND
                self._experiment.abort = self._experiment.abort or cause
                return Aborted(str(cause))
        return None

    def _fault(self) -> EnvironmentFailure | None:
        experiment = self._experiment
        since = time.monotonic() if self._teardown_began else experiment.began or time.monotonic()
        fault = experiment.faults.read().fault_since(since, experiment.depends_on)
        # Tidying up is still worth while on a cluster that may recover.
        is_fatal = fault and (fault.is_hopeless or not self._teardown_began)
        return EnvironmentFailure(fault.reason) if fault and is_fatal else None

    def _excess(self) -> EnvironmentFailure | None:
        began = self._teardown_began or self._experiment.began or time.monotonic()
        if time.monotonic() - max(began, self._experiment.limit_began) > self._limit:
            return EnvironmentFailure(
                f"The experiment did not end within {self._limit:g} s and was stopped.",
                "If it needs longer, give its claim a time_limit, or raise --time-limit.",
            )
        is_captured = self._item.config.getoption("capture") == "fd"  # into files, that is
        if is_captured and max(os.fstat(fd).st_size for fd in (1, 2)) > process.OUTPUT_LIMIT:
            megabytes = process.OUTPUT_LIMIT >> 20
            return EnvironmentFailure(
                f"The experiment printed over {megabytes} MB and was stopped."
            )
        return None

    def _shortage(self) -> MissingNeed | None:
        """Only once a wait for pods has nothing else left to wait for."""
        awaited, now = self._experiment.evidence.awaited, time.monotonic()
        if not (awaited and self._experiment.api and shortages.awaits_pods(awaited.what)):
            return None
        if now - max(awaited.since, self._looked_at_pods) < _POD_LOOK_SECONDS:
            return None
        self._looked_at_pods = now
        lack = blame.shortage(self._item, self._experiment)
        reason = lack.reason if lack and lack.is_all_that_is_left else ""
        self._sights = [*self._sights[1 - _SAME_SIGHTS :], (awaited, reason)]
        is_settled = reason and self._sights == [(awaited, reason)] * _SAME_SIGHTS
        return MissingNeed(reason) if is_settled else None

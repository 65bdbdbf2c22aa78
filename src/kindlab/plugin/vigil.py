"""Ends an experiment whose cluster has died. The controller watches it, and leaves a note."""

from collections.abc import Generator
from contextlib import AbstractContextManager, nullcontext

import pytest

from kindlab.cluster import health
from kindlab.plugin.session import claim_in, handoff_of


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    with _ended_by_death(item, at_once=True):
        return (yield)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    with _ended_by_death(item):
        return (yield)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, None, None]:
    with _ended_by_death(item):
        return (yield)


def _ended_by_death(item: pytest.Item, *, at_once: bool = False) -> AbstractContextManager[None]:
    if not (claim := claim_in(item)) or "api" not in claim.all_needs:
        return nullcontext()
    return health.ended_once(lambda: handoff_of(item.config).has_cluster_died, at_once=at_once)

"""The order of experiments: one that keeps every worker busy, or with --shuffle a random one."""

import random
from typing import Any

import pytest

from kindlab.claims.claim import Claim
from kindlab.plugin.collection import claim_in
from kindlab.plugin.experiment import may_change_nodes
from kindlab.plugin.options import run_options

_SECONDS_KEY = "kindlab/seconds"
_READY_WITH_THE_NODE = {"helm", "api", "pods"}


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput") and hasattr(config, "cache"):
        config.pluginmanager.register(_Durations(config), "kindlab-durations")


class _Durations:
    """Remembers how long each claim took. Workers get one copy, since they must sort alike."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        stored = config.cache.get(_SECONDS_KEY, {})
        self._earlier = stored if isinstance(stored, dict) else {}
        self._latest: dict[str, float] = {}

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_SECONDS_KEY] = self._earlier

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (fields := getattr(report, "kindlab", None)) and report.when == "call" and report.passed:
            self._latest[fields["id"]] = fields["seconds"]

    def pytest_sessionfinish(self) -> None:
        if self._latest and not run_options(self._config).controls:
            self._config.cache.set(_SECONDS_KEY, self._earlier | self._latest)


@pytest.hookimpl(wrapper=True)  # after the selection has been made and noted
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> Any:
    outcome = yield
    if (seed := run_options(config).shuffle) is not None:
        random.Random(seed).shuffle(items)
    elif hasattr(config, "workerinput"):
        seconds = config.workerinput.get(_SECONDS_KEY, {})
        items.sort(key=lambda item: place_in_line(claim_in(item), seconds, may_change_nodes(item)))
    return outcome


def place_in_line(
    claim: Claim | None, seconds: dict[str, float], changes_nodes: bool = False
) -> tuple[int, bool, float]:
    """In the order in which their needs come to be met, and the longest first among equals.

    Those that need only the API are short, so they even out the workers' ends. After them come
    those that have the cluster alone, for which all other workers would stand still.
    Exclusive ones lead their group, since those that take turns add up to one long piece of work.
    """
    if not claim or claim.is_page:  # which waits for every need, and then has the cluster alone
        return 5, False, 0
    needs = claim.all_needs
    if "api" not in needs:
        group = 0
    elif claim.alone or changes_nodes:
        group = 4
    elif not needs <= _READY_WITH_THE_NODE:
        group = 2
    else:
        group = 1 if "pods" in needs else 3
    return group, not claim.exclusive, -seconds.get(claim.id, 0)

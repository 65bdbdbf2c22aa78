"""Splits a run's duties: the controller owns the cluster and the report, workers borrow them.

With xdist the controller collects nothing, so the two sides talk through the run's private folder:
workers leave the selection there, and find the bench there before their first test.
"""

import os
import pickle
from contextlib import ExitStack
from pathlib import Path

import pytest

from kindlab.claims.claim import Claim, claim_of
from kindlab.cluster.bench import Bench
from kindlab.host.signals import Interrupts
from kindlab.plugin.controller import BENCH_FILE, FOLDER_KEY, SELECTION_FILE, Controller
from kindlab.plugin.options import choices
from kindlab.report import shards

_BENCH = pytest.StashKey[Bench]()
_CONTROLLER = pytest.StashKey[Controller]()
_UNSHARDED = pytest.StashKey[list[Claim]]()


def claim_in(item: pytest.Item) -> Claim | None:
    return claim_of(getattr(item, "function", None))


def run_folder(config: pytest.Config) -> Path:
    if _CONTROLLER in config.stash:
        return config.stash[_CONTROLLER].folder
    return Path(config.workerinput[FOLDER_KEY])  # type: ignore[attr-defined]


def bench_of(config: pytest.Config) -> Bench:
    if _BENCH not in config.stash:
        config.stash[_BENCH] = pickle.loads((run_folder(config) / BENCH_FILE).read_bytes())
    return config.stash[_BENCH]


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput"):
        stack = ExitStack()
        stack.enter_context(Interrupts().handled())
        config.add_cleanup(stack.close)
    else:
        config.stash[_CONTROLLER] = controller = Controller(config, choices(config))
        config.pluginmanager.register(controller, "kindlab-controller")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    deselected, seen = [], set()
    for item in items:
        if not (claim := claim_in(item)):
            continue
        if claim.id in seen:
            raise pytest.UsageError(f"Two tests are the claim {claim.id}. Rename one.")
        seen.add(claim.id)
        item.extra_keyword_matches.add(claim.id)  # -k takes ids as well as function names
        if choices(config).controls and not claim.control:
            deselected.append(item)
    _deselect(config, items, deselected)


@pytest.hookimpl(specname="pytest_collection_modifyitems", trylast=True)  # after -k and -m
def pytest_keep_the_shard(config: pytest.Config, items: list[pytest.Item]) -> None:
    claims = {item: claim for item in items if (claim := claim_in(item))}
    config.stash[_UNSHARDED] = list(claims.values())
    if shard := choices(config).shard:
        ours = shards.share(claims.values(), shard)
        _deselect(config, items, [item for item in claims if claims[item].id not in ours])
    if hasattr(config, "workerinput"):
        items.sort(key=_slowest_first)


@pytest.hookimpl(tryfirst=True)  # before xdist tells the controller that collection is done
def pytest_collection_finish(session: pytest.Session) -> None:
    selection = {item.nodeid: claim for item in session.items if (claim := claim_in(item))}
    unsharded = session.config.stash.get(_UNSHARDED, [])
    if controller := session.config.stash.get(_CONTROLLER, None):
        controller.selection, controller.unsharded = selection, unsharded
    elif unsharded:
        draft = run_folder(session.config) / f"worker-{os.getpid()}"
        draft.write_bytes(pickle.dumps((selection, unsharded)))
        draft.replace(draft.with_name(SELECTION_FILE))
        draft.touch()  # tells the controller whom to stop


def _slowest_first(item: pytest.Item) -> tuple[bool, ...]:
    """So that no worker starts on a long experiment when the others have nothing left to do."""
    if not (claim := claim_in(item)):
        return True, True, True
    return not claim.exclusive, "pods" not in claim.all_needs, "api" not in claim.all_needs


def _deselect(config: pytest.Config, items: list[pytest.Item], unwanted: list[pytest.Item]) -> None:
    if unwanted:
        config.hook.pytest_deselected(items=unwanted)
        items[:] = [item for item in items if item not in unwanted]

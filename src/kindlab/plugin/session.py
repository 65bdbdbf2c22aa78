"""Splits a run's duties: the controller owns the cluster and the report, workers borrow them."""

import sys
from collections.abc import Generator
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from kindlab.claims.claim import Claim, claim_of
from kindlab.cluster.bench import Bench
from kindlab.host.signals import Interrupts
from kindlab.plugin.controller import Controller
from kindlab.plugin.handoff import FOLDER_KEY, Handoff
from kindlab.plugin.options import choices
from kindlab.report import shards

_BENCH = pytest.StashKey[Bench]()
_CONTROLLER = pytest.StashKey[Controller]()
_UNSHARDED = pytest.StashKey[list[Claim]]()


def claim_in(item: pytest.Item) -> Claim | None:
    return claim_of(getattr(item, "function", None))


def handoff_of(config: pytest.Config) -> Handoff:
    if _CONTROLLER in config.stash:
        return config.stash[_CONTROLLER].handoff
    return Handoff(Path(config.workerinput[FOLDER_KEY]))  # type: ignore[attr-defined]


def bench_of(item: pytest.Item) -> Bench:
    """Once the claim's needs are met, or known not to be."""
    if _BENCH not in item.stash:
        claim = claim_in(item)
        assert claim
        item.stash[_BENCH] = handoff_of(item.config).bench_for(claim.all_needs)
    return item.stash[_BENCH]


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput"):
        stack = ExitStack()
        stack.enter_context(Interrupts().handled())
        config.add_cleanup(stack.close)
    else:
        config.stash[_CONTROLLER] = controller = Controller(config, choices(config))
        config.pluginmanager.register(controller, "kindlab-controller")


@pytest.hookimpl(wrapper=True)
def pytest_collection(session: pytest.Session) -> Generator[None, object, object]:
    """`kindlab run` writes nothing beside the labs, so their compiled form goes to its cache."""
    with pytest.MonkeyPatch.context() as patch:
        if choices(session.config).own_output:
            with suppress(OSError):
                patch.setattr(sys, "pycache_prefix", str(session.config.cache.mkdir("compiled")))
                patch.setattr(sys, "dont_write_bytecode", False)
        return (yield)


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


@pytest.hookimpl(tryfirst=True)  # before xdist tells the controller that collection is done
def pytest_collection_finish(session: pytest.Session) -> None:
    selection = {item.nodeid: claim for item in session.items if (claim := claim_in(item))}
    unsharded = session.config.stash.get(_UNSHARDED, [])
    if controller := session.config.stash.get(_CONTROLLER, None):
        controller.selection, controller.unsharded = selection, unsharded
    elif unsharded:
        handoff_of(session.config).leave_selection((selection, unsharded))


def _deselect(config: pytest.Config, items: list[pytest.Item], unwanted: list[pytest.Item]) -> None:
    if unwanted:
        config.hook.pytest_deselected(items=unwanted)
        items[:] = [item for item in items if item not in unwanted]

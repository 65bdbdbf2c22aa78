"""Splits a run's duties: the controller owns the cluster and the report, workers borrow them."""

import gc
from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path

import pytest

from kindlab.cluster.prepared import Prepared
from kindlab.host.signals import Interrupts
from kindlab.plugin.collection import claim_in
from kindlab.plugin.controller import Controller
from kindlab.plugin.options import run_options
from kindlab.plugin.selection import UNSHARDED
from kindlab.plugin.worker_channel import FOLDER_KEY, WorkerChannel

_PREPARED = pytest.StashKey[Prepared]()
_CONTROLLER = pytest.StashKey[Controller]()


def channel_of(config: pytest.Config) -> WorkerChannel:
    if _CONTROLLER in config.stash:
        return config.stash[_CONTROLLER].channel
    return WorkerChannel(Path(config.workerinput[FOLDER_KEY]))  # type: ignore[attr-defined]


def prepared_of(item: pytest.Item) -> Prepared:
    """Once the claim's needs are met, or known not to be."""
    if _PREPARED not in item.stash:
        claim = claim_in(item)
        assert claim
        item.stash[_PREPARED] = channel_of(item.config).prepared_for(claim.all_needs)
    return item.stash[_PREPARED]


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput"):
        if run_options(config).own_output:  # else the process is somebody else's too
            gc.set_threshold(50_000)  # as the command does
        stack = ExitStack()
        stack.enter_context(Interrupts().handled())
        config.add_cleanup(stack.close)
    else:
        config.stash[_CONTROLLER] = controller = Controller(config, run_options(config))
        config.pluginmanager.register(controller, "kindlab-controller")


@pytest.hookimpl(tryfirst=True)  # before xdist tells the controller that collection is done
def pytest_collection_finish(session: pytest.Session) -> None:
    selection = {item.nodeid: claim for item in session.items if (claim := claim_in(item))}
    unsharded = session.config.stash.get(UNSHARDED, [])
    if controller := session.config.stash.get(_CONTROLLER, None):
        controller.results.selection, controller.results.unsharded = selection, unsharded
    elif unsharded:
        channel_of(session.config).leave_selection((selection, unsharded))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    try:
        return (yield)
    except pytest.exit.Exception as ending:
        item.session.shouldstop = ending.msg or True  # else xdist crashes on the unfinished test
        raise

"""Lets experiments that would see each other take turns, across workers and across runs."""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

from kindlab.host import locks


@contextmanager
def turn(folder: Path, *, alone: bool, exclusive: str | None) -> Iterator[None]:
    with ExitStack() as stack:
        if exclusive:
            stack.enter_context(_locked(folder / f"turn-{quote(exclusive, '')}", fcntl.LOCK_EX))
        # Whoever waits to be alone holds the gate, so that newcomers cannot starve it.
        with _locked(folder / "gate", fcntl.LOCK_EX):
            mode = fcntl.LOCK_EX if alone else fcntl.LOCK_SH
            stack.enter_context(_locked(folder / "shared", mode))
        yield


def in_use(folder: Path) -> AbstractContextManager[None]:
    """Shows that a run is using a kept cluster, which any number of runs may."""
    return _locked(folder / "in-use", fcntl.LOCK_SH)


def is_in_use(folder: Path) -> bool:
    return locks.is_flocked(folder / "in-use")


def _locked(path: Path, mode: int) -> AbstractContextManager[None]:
    return locks.flocked(path, mode, f"the cluster {path.parent.name}")

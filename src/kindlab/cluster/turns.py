"""Lets experiments that would see each other take turns, across workers and across runs."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from kindlab.errors import EnvironmentFailure
from kindlab.host.locks import PATIENCE_SECONDS


@contextmanager
def turn(folder: Path, *, alone: bool, exclusive: str | None) -> Iterator[None]:
    with ExitStack() as stack:
        if exclusive:
            stack.enter_context(_locked(folder / f"turn-{exclusive}", fcntl.LOCK_EX))
        # Whoever waits to be alone holds the door, so that newcomers cannot starve it.
        with _locked(folder / "door", fcntl.LOCK_EX):
            stack.enter_context(_locked(folder / "room", fcntl.LOCK_EX if alone else fcntl.LOCK_SH))
        yield


@contextmanager
def visit(folder: Path) -> Iterator[None]:
    """Shows that a run is using a kept cluster, which any number of runs may."""
    with _locked(folder / "visitors", fcntl.LOCK_SH):
        yield


def has_visitors(folder: Path) -> bool:
    try:
        with (folder / "visitors").open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


@contextmanager
def _locked(path: Path, mode: int) -> Iterator[None]:
    retrying = Retrying(
        retry=retry_if_exception_type(BlockingIOError),
        stop=stop_after_delay(PATIENCE_SECONDS),
        wait=wait_fixed(0.05),
        reraise=True,
    )
    with path.open("a") as file:
        try:
            retrying(fcntl.flock, file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            raise EnvironmentFailure("Another experiment has held the cluster too long.") from None
        yield

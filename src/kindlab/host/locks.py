"""Locks between processes. The system releases them when their holder dies, however it dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from kindlab.errors import EnvironmentFailure
from kindlab.host import progress

PATIENCE_SECONDS = 3600


@contextmanager
def held(path: Path, what: str) -> Iterator[None]:
    """Waits for the lock, saying so."""
    lock = _lock(path)
    if not _taken(lock, 0):
        with progress.step(f"Waiting for another kindlab, which is busy with {what}"):
            if not _taken(lock, PATIENCE_SECONDS):
                raise _held_too_long(what)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def held_if_free(path: Path) -> Iterator[bool]:
    lock = _lock(path)
    try:
        yield _taken(lock, 0)
    finally:
        lock.release()


@contextmanager
def flocked(path: Path, mode: int, what: str) -> Iterator[None]:
    """A lock that can be shared, on a file that it leaves as it is, or else makes."""
    retrying = Retrying(
        retry=retry_if_exception_type(BlockingIOError),
        stop=stop_after_delay(PATIENCE_SECONDS),
        wait=wait_fixed(0.05),
        reraise=True,
    )
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o666)
    try:
        try:
            retrying(fcntl.flock, descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            raise _held_too_long(what) from None
        yield
    finally:
        os.close(descriptor)


def is_flocked(path: Path, mode: int = fcntl.LOCK_EX) -> bool:
    """Whether a lock of that mode would have to wait."""
    try:
        with path.open() as file:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def _held_too_long(what: str) -> EnvironmentFailure:
    return EnvironmentFailure(
        f"Another kindlab has been busy with {what} for an hour.", "Stop it and retry."
    )


def _lock(path: Path) -> FileLock:
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path, thread_local=False)


def _taken(lock: FileLock, timeout: float) -> bool:
    try:
        lock.acquire(timeout=timeout)
    except Timeout:
        return False
    return True

"""Locks between processes. The system releases them when their holder dies, however it dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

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
                raise EnvironmentFailure(
                    f"Another kindlab has been busy with {what} for an hour.", "Stop it and retry."
                )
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


def _lock(path: Path) -> FileLock:
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path, thread_local=False)


def _taken(lock: FileLock, timeout: float) -> bool:
    try:
        lock.acquire(timeout=timeout)
    except Timeout:
        return False
    return True

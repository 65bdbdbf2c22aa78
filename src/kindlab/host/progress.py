"""Lets the lower layers announce long steps without knowing how, or whether, they are shown."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Protocol


class Display(Protocol):
    def step(self, text: str) -> AbstractContextManager[None]: ...
    def detail(self, text: str) -> None: ...
    def say(self, text: str) -> None: ...


_displays: list[Display] = []
# Output that cannot be written must not stop a cluster's deletion. Rich may raise SystemExit.
_NOBODY_READS = (OSError, SystemExit)


@contextmanager
def shown_on(display: Display) -> Iterator[None]:
    _displays.append(display)
    try:
        yield
    finally:
        _displays.remove(display)


@contextmanager
def step(text: str) -> Iterator[None]:
    with ExitStack() as showing:
        if _displays:
            with suppress(*_NOBODY_READS):
                showing.enter_context(_displays[-1].step(text))
        yield
        with suppress(*_NOBODY_READS):
            showing.close()


def detail(text: str) -> None:
    """How far the current step has come."""
    if _displays:
        with suppress(*_NOBODY_READS):
            _displays[-1].detail(text)


def say(text: str) -> None:
    if _displays:
        with suppress(*_NOBODY_READS):
            _displays[-1].say(text)

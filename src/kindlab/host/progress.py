"""Lets the lower layers announce long steps without knowing how, or whether, they are shown."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Protocol


class Display(Protocol):
    def step(self, text: str) -> AbstractContextManager[None]: ...
    def detail(self, text: str) -> None: ...
    def say(self, text: str) -> None: ...


_displays: list[Display] = []


@contextmanager
def shown_on(display: Display) -> Iterator[None]:
    _displays.append(display)
    try:
        yield
    finally:
        _displays.remove(display)


def step(text: str) -> AbstractContextManager[None]:
    return _displays[-1].step(text) if _displays else nullcontext()


def detail(text: str) -> None:
    """How far the current step has come."""
    if _displays:
        _displays[-1].detail(text)


def say(text: str) -> None:
    if _displays:
        _displays[-1].say(text)

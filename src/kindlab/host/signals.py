"""Makes SIGTERM and SIGHUP behave like Ctrl-C, and keeps them from cutting clean-up short."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_stands_for: list[int] = []


class Interrupts:
    """Raises KeyboardInterrupt for the first signal only: what follows it is clean-up."""

    def __init__(self, on_first: Callable[[], None] = lambda: None) -> None:
        self.received: int | None = None
        self._on_first = on_first

    @property
    def exit_status(self) -> int | None:
        return 128 + self.received if self.received else None

    @contextmanager
    def handled(self) -> Iterator[None]:
        with _handled_by(self._handle):
            yield

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self.received is None:
            self.received = _stands_for[0] if _stands_for else number
            self._on_first()
            raise KeyboardInterrupt


@contextmanager
def deferred() -> Iterator[None]:
    """Holds signals back until the block has ended."""
    held: list[int] = []
    try:
        with _handled_by(lambda number, frame: held.append(number)):
            yield
    finally:
        if held:
            signal.raise_signal(held[0])


def hold() -> None:
    """Like `deferred`, until `release`, for a start-up that ends in another function."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)


def release() -> None:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)


def interrupt_as(number: int) -> None:
    """Acts as if that signal had come. SIGPIPE cannot simply be handled, since sockets raise it."""
    if callable(signal.getsignal(signal.SIGTERM)):
        _stands_for.append(number)
        os.kill(os.getpid(), signal.SIGTERM)


@contextmanager
def aborted_by(look: Callable[[], BaseException | None], seconds: float) -> Iterator[None]:
    """Looks every so often, on another thread. What it finds is raised in the block.

    A signal carries it there, so that it breaks into a command, a read or a loop.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    found: list[BaseException] = []
    ended, block = threading.Event(), threading.get_ident()
    sending = threading.Lock()

    def watch() -> None:
        while not ended.wait(seconds):
            if error := look():
                with sending:
                    if not ended.is_set():
                        found.append(error)
                        signal.pthread_kill(block, signal.SIGUSR1)

    def abort(number: int, frame: FrameType | None) -> None:
        if found and not ended.is_set():
            raise found.pop()

    earlier = signal.signal(signal.SIGUSR1, abort)
    try:
        threading.Thread(target=watch, daemon=True).start()
        yield
    finally:
        ended.set()
        with sending:
            signal.signal(signal.SIGUSR1, earlier)


@contextmanager
def _handled_by(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    # nohup asks for SIGHUP to be ignored.
    numbers = [n for n in _SIGNALS if n != signal.SIGHUP or signal.getsignal(n) != signal.SIG_IGN]
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)

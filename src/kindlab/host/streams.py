"""Standard output whose reader may go away, which then ends the run as a signal would."""

import errno
import os
import signal
from collections.abc import Callable
from typing import Any, TextIO, cast

from kindlab.host import signals

_SIGNALS = {errno.EPIPE: signal.SIGPIPE, errno.EIO: signal.SIGHUP}  # a pipe, and a terminal


def guarded(stream: TextIO) -> TextIO:
    return cast(TextIO, _Guarded(stream))


class _Guarded:
    """Rich, Typer and pytest would each turn the error into an exit status of their own."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._guarding(lambda: self._stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._guarding(self._stream.flush)

    def _guarding(self, output: Callable[[], object]) -> None:
        try:
            output()
        except OSError as error:
            if error.errno not in _SIGNALS:
                raise
            with open(os.devnull, "w") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())
            signals.interrupt_as(_SIGNALS[error.errno])

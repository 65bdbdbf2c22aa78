"""Shows progress: a spinner with a clock on a terminal, plain lines in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from kindlab.text.plain import printable


@dataclass
class _Step:
    text: str
    started: float
    detail: str = ""


class LiveDisplay:
    def __init__(self, console: Console) -> None:
        self.console = console
        self._steps: list[_Step] = []
        self._spinner = Spinner("dots")
        self._live: Live | None = None

    @contextmanager
    def step(self, text: str) -> Iterator[None]:
        if not self.console.is_interactive:
            self.say(f"{text} ...")
        started = time.monotonic()
        with self.spinning(text):
            yield
        self.say(f"{text}: {time.monotonic() - started:.1f} s")

    def detail(self, text: str) -> None:
        if self._steps:
            self._steps[-1].detail = text

    def say(self, text: str) -> None:
        self.console.print(Text(printable(text), "dim"), soft_wrap=True)

    @contextmanager
    def spinning(self, text: str) -> Iterator[None]:
        self._steps.append(_Step(text, time.monotonic()))
        try:
            if self.console.is_interactive and not self._live:
                # pytest's capture owns sys.stdout, so rich must not redirect it.
                self._live = Live(
                    console=self.console,
                    get_renderable=self._render,
                    transient=True,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
                self._live.start()
            yield
        finally:
            if len(self._steps) == 1 and self._live:
                self._live.stop()
                self._live = None
            self._steps.pop()

    def _render(self) -> Spinner:
        for step in self._steps[-1:]:
            line = Text(f"{step.text}, {time.monotonic() - step.started:.0f} s  {step.detail}")
            line.truncate(self.console.width - 3, overflow="ellipsis")
            self._spinner.update(text=line)
        return self._spinner

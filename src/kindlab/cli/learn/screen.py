"""A full screen with a fixed head and foot, between which a body scrolls, and its keys."""

import os
import re
import select
import sys
import termios
import time
import tty
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from rich.cells import chop_cells
from rich.console import Console, ScreenContext
from rich.control import Control
from rich.text import Text

from kindlab.cli.learn.wording import Paragraph
from kindlab.text.plain import printable
from kindlab.text.translation import tr
from kindlab.text.wrapping import wrap

UP, DOWN = "k", "j"
_ARROWS = {"A": UP, "B": DOWN}
_KEY = re.compile(r"\x1b[\[O][0-9;]*(.)|(.)", re.S)


@dataclass
class Screen:
    console: Console
    display: ScreenContext
    _typed: list[str] = field(default_factory=list)

    def draw(self, head: list[Paragraph], body: list[Paragraph], foot: str, scrolled: int) -> int:
        """Returns how far the body is scrolled, which is no further than it is long."""
        width, height = self.console.size
        top = [Text(printable(" ".join(text.split("\n"))), style) for text, style in head]
        lines = [
            Text(part, style)
            for text, style in body
            for line in wrap(f"\n{printable(text)}", width)
            for part in chop_cells(line, width) or [""]
        ]
        room = max(height - len(top) - 2, 1)
        scrolled = max(0, min(scrolled, len(lines) - room))
        shown = lines[scrolled : scrolled + room]
        more = tr("↓ more") if scrolled + room < len(lines) else ""
        padding = [Text()] * (room - len(shown))
        bottom = [Text(more, "dim"), Text(foot, "reverse")]
        whole = Text("\n", no_wrap=True, overflow="ellipsis").join(
            [*top, *shown, *padding, *bottom]
        )
        self.console.control(Control.home())
        self.display.update(whole)
        return scrolled

    def key(self, seconds: float) -> str | None:
        if not sys.stdin.isatty():
            time.sleep(seconds)
        elif not self._typed and select.select([sys.stdin], [], [], seconds)[0]:
            # A Japanese keyboard may send full-width letters. Nothing at all means that it is gone.
            raw = os.read(sys.stdin.fileno(), 256) or b"q"
            text = unicodedata.normalize("NFKC", raw.decode(errors="replace"))
            self._typed += [_ARROWS.get(end, key.lower()) for end, key in _KEY.findall(text)]
        return self._typed.pop(0) if self._typed else None


@contextmanager
def full_screen(console: Console) -> Iterator[Screen]:
    with ExitStack() as restoring:
        if sys.stdin.isatty():
            mode = termios.tcgetattr(sys.stdin)
            restoring.callback(termios.tcsetattr, sys.stdin, termios.TCSADRAIN, mode)
            tty.setcbreak(sys.stdin, termios.TCSADRAIN)
        yield Screen(console, restoring.enter_context(console.screen()))

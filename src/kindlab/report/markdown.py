"""Markdown in which text stays text."""

import html
import re
from collections.abc import Iterable, Sequence

from kindlab.text.plain import printable

_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$@#]")


def escaped(text: str) -> str:
    """One line that renders as the text itself, in a paragraph or a table cell."""
    return _SPECIAL.sub(r"\\\g<0>", printable(" ".join(text.split())))


def prose(text: str) -> str:
    """A lab's own words, in which backticks mark code. Not for a table cell."""
    parts = re.split(r"`([^`]+)`", " ".join(text.split()))
    return "".join(
        code(part) if number % 2 else _SPECIAL.sub(r"\\\g<0>", printable(part))
        for number, part in enumerate(parts)
    )


def code(text: str) -> str:
    """For a cluster's text: GitHub finds links and mentions even in what is escaped."""
    line = printable(" ".join(text.split()))
    ticks = "`" * (_longest_ticks(line) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line or not line else f"`{line}`"


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}{language}\n{printable(text)}\n{fence}\n"


def folded(title: str, body: str) -> str:
    return f"<details><summary>{html.escape(printable(title))}</summary>\n\n{body}\n</details>\n"


def within(limit: int, blocks: Iterable[str], apology: str) -> str:
    """Leaves out whole blocks, so that no fence or table is cut, to stay under `limit` bytes."""
    kept, room, is_whole = [], limit - len(apology.encode()) - 1, True
    for block in blocks:
        if (size := len(block.encode()) + 1) <= room:
            kept.append(block)
            room -= size
        else:
            is_whole = False
    return "\n".join(kept if is_whole else [*kept, apology])


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)

"""Two runs' outputs, less what would differ between them even if nothing had changed."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby

from kindlab.pages.match import noise
from kindlab.pages.match.volatile import Context, Row, rows_of

_VERSION = "<version>"
_CLUSTER = re.compile(r"\bkindlab-[0-9a-f]{6}\b")
# These print more of the build than its version: its commit, its compiler, its libraries.
_ASKS_FOR_THE_VERSION = re.compile(r"\b(?:helm|kubectl) version\b[^;&\n]*$")
_LISTS = re.compile(r"\bkubectl (?:get|events)\b(?!.* (?:-o|--output)(?![ =]?wide))")


@dataclass(frozen=True)
class Line:
    text: str
    stable: str  # with a placeholder for each volatile part


@dataclass(frozen=True)
class Output:
    command: str
    text: str

    def lines(self, versions: Collection[str]) -> list[Line]:
        """`versions` are those of both runs, so that the same words go from both outputs."""
        printed = [line for line in noise.plain(self.text).split("\n") if not noise.is_noise(line)]
        context = Context(
            is_listing=bool(_LISTS.search(self.command)),
            asks_for_port="nodeport" in self.command.lower(),
        )
        lines: list[Line] = []
        for is_free, rows in groupby(rows_of(printed, context), lambda row: row.is_in_any_order):
            run = [Line(row.text, _stable(row, versions)) for row in rows]
            lines += sorted(run, key=lambda line: line.stable) if is_free else run
        return lines

    def stable(self, versions: Collection[str]) -> str:
        text = "\n".join(line.stable for line in self.lines(versions))
        return _VERSION if _VERSION in text and _ASKS_FOR_THE_VERSION.search(self.command) else text

    def has_version(self, versions: Collection[str]) -> bool:
        return _VERSION in self.stable(versions)


def _stable(row: Row, versions: Collection[str]) -> str:
    text = _CLUSTER.sub("*", " ".join(word.steady for word in row.words))
    for version in versions:
        text = re.sub(rf"(?<![\d.]){re.escape(version)}(?!\.?\d)(\+\S+)?", _VERSION, text)
    return text

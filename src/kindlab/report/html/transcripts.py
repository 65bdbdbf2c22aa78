"""Transcripts as data, which the page's script sets as text when a claim is opened.

They are most of a report, and the cells of a matrix repeat each other almost line for line. So
each line is stored once, and a transcript refers to its lines by number.
"""

from collections.abc import Sequence
from typing import Any

from kindlab.text.plain import printable


class Transcripts:
    def __init__(self) -> None:
        self._lines: dict[str, int] = {}
        self._texts: dict[tuple[int, ...], int] = {}
        self._transcripts: list[list[list[Any]]] = []

    def add(self, steps: Sequence[dict[str, Any]]) -> int:
        """The number by which the script finds these steps."""
        self._transcripts.append([self._step(step) for step in steps])
        return len(self._transcripts) - 1

    def as_json(self) -> dict[str, Any]:
        return {
            "lines": list(self._lines),
            "texts": list(self._texts),
            "transcripts": self._transcripts,
        }

    def _step(self, step: dict[str, Any]) -> list[Any]:
        if "note" in step:
            return [self._text(step["note"])]
        texts = [self._text(step.get(key)) for key in ("command", "stdin", "stdout", "stderr")]
        return [*texts, step.get("status", 0), step.get("seconds", 0)]

    def _text(self, text: str | None) -> int:
        lines = printable((text or "").replace("\r\n", "\n")).rstrip("\n").split("\n")
        numbers = tuple(self._lines.setdefault(line, len(self._lines)) for line in lines)
        return self._texts.setdefault(numbers, len(self._texts))

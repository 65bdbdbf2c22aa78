"""A claim's passages in words, for the terminal and the files alike."""

from collections.abc import Iterable
from typing import Any

from kindlab.report.model import Result

CHANGED = "The lesson has changed here, so the verdict is about words that it no longer has."


def place(passage: dict[str, Any]) -> str:
    return f"{passage['file']}:{passage['line']}"


def told(result: Result) -> str:
    return "\n".join(
        ": ".join(filter(None, [place(it), CHANGED if it.get("changed") else it.get("text")]))
        for it in result.passages
    )


def changed_places(result: Result) -> str:
    return ", ".join(place(passage) for passage in result.passages if passage.get("changed"))


def in_order(results: Iterable[Result]) -> list[Result]:
    """The lessons' own. Claims with no place keep theirs, after the others."""
    return sorted(results, key=position)


def position(result: Result) -> tuple[bool, str, int]:
    if not result.passages:
        return True, "", 0
    return False, result.passages[0]["file"], result.passages[0]["line"]

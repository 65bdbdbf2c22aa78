"""How the two sides of a failed comparison are shown."""

import difflib
from collections.abc import Mapping
from pprint import pformat

from kindlab.text.redaction import redacted

SHOWN_LENGTH = 1500
_ONE_LINE = 100
_DIFF_LENGTH = 6000
_LONGEST_COMPARED = 5000  # lines; difflib's time grows with their square


def shown(value: object) -> str:
    """Text of several lines stays so, and the rest is as Python writes it."""
    if isinstance(value, str):
        text = redacted(value, SHOWN_LENGTH)
        return text if "\n" in text.strip() else repr(text)
    return redacted(repr(value), SHOWN_LENGTH)


def difference(expected: object, seen: object) -> str | None:
    """A unified diff, for values that are too long to compare by eye."""
    kinds = (str, Mapping, list | tuple | set)
    if not any(isinstance(expected, kind) and isinstance(seen, kind) for kind in kinds):
        return None
    if all(len(side) <= _ONE_LINE and "\n" not in side for side in map(shown, (expected, seen))):
        return None
    before, after = _lines(expected), _lines(seen)
    same = next((n for n, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), None)
    start = max(0, min(len(before), len(after)) if same is None else same)
    skipped = 0 if start < _LONGEST_COMPARED // 2 else start - 3
    sides = (lines[skipped : skipped + _LONGEST_COMPARED] for lines in (before, after))
    names = [
        f"{name}, from line {skipped + 1}" if skipped else name for name in ("expected", "seen")
    ]
    diff = "\n".join(
        difflib.unified_diff(next(sides), next(sides), names[0], names[1], lineterm="")
    )
    return redacted(diff, _DIFF_LENGTH) or "They differ only where they are redacted."


def _lines(value: object) -> list[str]:
    text = redacted(value if isinstance(value, str) else pformat(value))
    # In one long line, each word gets a line of its own.
    return text.split("\n") if "\n" in text else text.split(" ")

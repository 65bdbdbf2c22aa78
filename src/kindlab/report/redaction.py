"""Takes credentials out of results, before any format sees them."""

import re
from dataclasses import is_dataclass, replace
from typing import Any, TypeVar

from kindlab.text import redaction
from kindlab.text.secret_values import MARK, NAME

_Value = TypeVar("_Value")

_SECRET_NAME = re.compile(rf"{NAME}$", re.IGNORECASE)
# What an author declared is published anyway, and a lesson on Secrets must stay readable.
_THE_AUTHORS_OWN = {
    *("id", "statement", "section", "needs", "control", "not_run", "changed"),
    *("corrections", "errata", "notes", "passages", "lesson"),
}


def redacted(value: _Value, known: frozenset[str] = frozenset()) -> _Value:
    """A copy of a report, a result or any part of one, with every text in it made safe."""
    copy: Any = value
    if isinstance(value, str):
        copy = redaction.redacted(value, known=set(known))
    elif isinstance(value, list):
        copy = [redacted(item, known) for item in value]
    elif isinstance(value, dict):
        copy = {key: _entry(key, item, known) for key, item in value.items()}
    elif is_dataclass(value) and not isinstance(value, type):
        others = {name: item for name, item in vars(value).items() if name not in _THE_AUTHORS_OWN}
        copy = replace(value, **redacted(others, known))
    return copy  # type: ignore[no-any-return]


def _entry(key: object, value: object, known: frozenset[str]) -> object:
    is_secret = isinstance(value, str) and _SECRET_NAME.search(str(key))
    return MARK if is_secret else redacted(value, known)

"""Text that stays text, in a terminal, a CI log or a file."""

import json
import re
from collections.abc import Callable, Sequence

_ACTIVE = re.compile(
    "|".join(
        [
            r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]",  # nor may XML hold these
            r"[\u2028-\u202e\u2066-\u2069]",  # these break or reorder a line
            # GitHub's runner obeys ::NAME at the start of a line, which wrapping can put any word
            # at, and ##[NAME] anywhere.
            r"(?<!\S):(?=:[A-Za-z][\w-]*(?:\s|::|$))|(?<=##)\[",
        ]
    )
)
_NAMES_SHOWN = 6


def printable(text: str) -> str:
    """Whatever would act on its reader becomes an escape, such as \\x1b."""
    return _ACTIVE.sub(lambda found: _escape(found[0]), text)


def shortened(text: str, length: int) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= length else f"{line[: length - 3]}..."


def some_of(names: Sequence[str], written: Callable[[str], str] = str) -> str:
    """Such as "a, b, c, d, e, f and 3 more"."""
    more = len(names) - _NAMES_SHOWN
    return ", ".join(map(written, names[:_NAMES_SHOWN])) + (f" and {more} more" if more > 0 else "")


def number_of(count: int, noun: str) -> str:
    """Such as "1 page" and "2 pages"."""
    return f"{count} {noun}{'s' * (count != 1)}"


def json_text(document: object, indent: int | None = 1) -> str:
    """JSON that is as harmless in a CI log as `printable` text, and yet reads back the same."""
    return json.dumps(document, indent=indent, default=str).replace("##[", r"##\u005b")


def _escape(character: str) -> str:
    return f"\\x{ord(character):02x}" if character in ":[" else repr(character)[1:-1]

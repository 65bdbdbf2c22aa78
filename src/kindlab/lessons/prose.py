"""Tells sentences from commands and output in plain text, which marks none of them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rich.cells import cell_len

MARKER = r"(?:[-*+•]|\d+[.)]|#+)[ \t]+"  # of a list's item, or a heading
_QUOTED = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")|\s#\s.*""")
_WORDS_IN_A_ROW = re.compile(r"(?<!\S)(?:[A-Za-z][a-z']*[,.]? ){6}[A-Za-z]")
_OF_A_SENTENCE = re.compile(r"[^\W\x00-\x7f]|[a-z][,.] [A-Za-z]|[a-z] ?[.:?!]$(?<! \.)")
_FINISHED = re.compile(r"""(?:\S\.|[!?:\u2026\u3002\uff01\uff1f\uff1a])[\s"')\]\u00bb\u300d]*$""")
_NEW_BLOCK = re.compile(rf"\s*(?:$|\$ |\||{MARKER})")
_WRAPPED_WIDTHS = range(25, 161)  # a narrower line with no full stop is a heading


def is_prose(line: str) -> bool:
    unquoted = _QUOTED.sub("", line[:1000]).strip()
    return bool(_OF_A_SENTENCE.search(unquoted) or _WORDS_IN_A_ROW.search(unquoted))


def wrapped(lines: Sequence[str]) -> Iterator[int]:
    """The numbers of the lines whose sentence goes on in the next."""
    begun: list[int] = []
    for number, (line, following) in enumerate(pairwise([*lines, ""]), 1):
        fits = cell_len(line) in _WRAPPED_WIDTHS and cell_len(following) < _WRAPPED_WIDTHS.stop
        if _FINISHED.search(line[-20:]):
            yield from begun
            begun = []
        elif fits and not _NEW_BLOCK.match(following) and (begun or is_prose(line)):
            begun.append(number)
        else:  # what never ends as a sentence does was a heading, or led up to a command
            begun = []

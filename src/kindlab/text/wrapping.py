"""Wraps text by the cells that it takes in a terminal.

textwrap counts characters and Rich breaks only at spaces, which Japanese does not have. Unicode's
own rules would break a command at its hyphens and slashes.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from rich.cells import cell_len

_WIDE = "\u3000-\u30ff\u3400-\u9fff\uff01-\uff60"
_OPENS = "\u300c\u300e\uff08\u3010(\\["
# Closing marks, small kana and the long vowel's mark never start a line.
_CLOSES = (
    "\u3001\u3002\u300d\u300f\u3011\u3005\u30fb\u30fc\uff01\uff09\uff0c\uff0e\uff1a\uff1b\uff1f"
    "ぁぃぅぇぉっゃゅょァィゥェォッャュョ)\\],.:;!?"
)
_COPIED = re.compile("^    .*|`[^`]+`")
_MARGIN = re.compile(r" *(([-*]|\d+\.) )?")
_BREAK = re.compile(
    # French sets some marks apart with a space, and yet keeps them with their word.
    r"(?<= )(?<!« )(?=[^ ])(?![:;!?»](?:\s|[.,]|$))"
    rf"|(?:(?<=[{_WIDE}])|(?=[{_WIDE}]))(?<![{_OPENS}])(?![ {_CLOSES}])"
)


def wrap(text: str, width: int) -> list[str]:
    """Line breaks stay. What is copied stays whole: a word, `a command`, or an indented line."""
    return [line for given in text.splitlines() for line in _lines(given.expandtabs(), width)]


def _lines(paragraph: str, width: int) -> Iterator[str]:
    if cell_len(paragraph) <= width:
        yield paragraph.rstrip(" ")
        return
    line, cells = "", 0
    hanging = " " * len(margin[0]) if (margin := _MARGIN.match(paragraph)) else ""
    for word in _words(paragraph):
        if line.strip() and cells + cell_len(word.rstrip(" ")) > width:
            yield line.rstrip(" ")
            line, cells = hanging, len(hanging)
        line, cells = line + word, cells + cell_len(word)
    yield line.rstrip(" ")


def _words(paragraph: str) -> list[str]:
    whole = {at for found in _COPIED.finditer(paragraph) for at in range(*found.span())[1:]}
    breaks = [found.start() for found in _BREAK.finditer(paragraph) if found.start() not in whole]
    return [paragraph[start:end] for start, end in pairwise([0, *breaks, len(paragraph)])]

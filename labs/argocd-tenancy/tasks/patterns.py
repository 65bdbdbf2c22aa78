"""Names that a project's patterns may stand for. They are guesses, for Argo CD to rule on."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from ..lesson import TENANTS

NAMESPACE_NAME = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
_WILDCARD = re.compile(r"\*+|\?|\[!?([^\]]+)\]|\{([^{}]*)\}")
_FOR_EACH_PATTERN = 6
_LONGEST = 300


def examples(patterns: Iterable[object]) -> list[str]:
    allowing = [p for p in patterns if isinstance(p, str) and p[:1] != "!" and len(p) < _LONGEST]
    found = [name for each in allowing for name in islice(_expanded(each), _FOR_EACH_PATTERN)]
    return [name for name in dict.fromkeys(found) if name]


def _expanded(pattern: str) -> Iterator[str]:
    if not (wildcard := _WILDCARD.search(pattern)):
        yield pattern
        return
    for choice in _choices(wildcard):
        yield from _expanded(pattern[: wildcard.start()] + choice + pattern[wildcard.end() :])


def _choices(wildcard: re.Match[str]) -> Iterable[str]:
    if wildcard[0].startswith("*"):
        return TENANTS
    if wildcard[2] is not None:
        return wildcard[2].split(",")
    if wildcard[0] == "?" or wildcard[0].startswith("[!"):
        return "abc123"
    if span := re.fullmatch(r"(.)-(.)", wildcard[1]):
        return [*map(chr, range(ord(span[1]), ord(span[2]) + 1))] or [span[1]]
    return wildcard[1]

"""What --helm and --kubernetes ask for, and the order of versions."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from kindlab.errors import UsageError, either

_THREE_NUMBERS = r"(0|[1-9]\d{0,8})(\.(0|[1-9]\d{0,8})){2}"
RELEASE = re.compile(rf"{_THREE_NUMBERS}(-(alpha|beta|rc)\.\d+)?", re.ASCII)
_FINAL = re.compile(rf"{_THREE_NUMBERS}(\+[\w.-]+)?", re.ASCII)
NUMBERS_IN_A_LINE = {"helm": 1, "kubernetes": 2}


@dataclass(frozen=True)
class Choice:
    line: str  # such as 4 or 1.33
    pinned_line: str  # the same, or the nearest one if that is not pinned
    release: str = ""  # if it was named in full; a line alone means whatever is pinned for it

    @classmethod
    def of(cls, product: str, typed: str, pinned: Mapping[str, str]) -> Self:
        """`pinned` has the version of each line."""
        wanted = typed.removeprefix("v")
        if wanted in pinned:
            return cls(wanted, wanted)
        nearest = nearest_line(wanted, pinned)
        if not RELEASE.fullmatch(wanted):
            is_partial = re.fullmatch(r"\d+\.\d+", wanted)
            example = f"{wanted}.0" if is_partial else pinned[nearest]
            raise UsageError(
                f"{product.capitalize()} {typed} is not pinned.",
                f"Choose {either(pinned)}, or name one release in full, such as {example}.",
            )
        line = ".".join(wanted.split(".")[: NUMBERS_IN_A_LINE[product]])
        return cls(nearest if pinned[nearest] == wanted else line, nearest, wanted)

    def __str__(self) -> str:
        return self.release or self.line


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d{1,9}", version)[:3])


def in_order(versions: Iterable[str]) -> list[str]:
    """Oldest first, with no v in front, and with no pre-release or other tag."""
    plain = {version.removeprefix("v") for version in versions}
    return sorted(filter(_FINAL.fullmatch, plain), key=lambda version: (numbers(version), version))


def nearest_line(version: str, pinned: Mapping[str, str]) -> str:
    def distance(line: str) -> list[int]:
        pairs = zip(numbers(version), numbers(pinned[line]), strict=False)
        return [pinned[line] != version, *(abs(ours - theirs) for ours, theirs in pairs)]

    return min(pinned, key=distance)


def neighbours(version: str, releases: list[str]) -> list[str]:
    """The last release before it and the first after it, where there are such."""
    before = [other for other in releases if numbers(other) < numbers(version)]
    after = [other for other in releases if other != version and other not in before]
    return before[-1:] + after[:1]

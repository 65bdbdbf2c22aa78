"""A whole output against the page's: whether they agree, and if not, where."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from math import inf

from kindlab.pages.match import alignment, noise
from kindlab.pages.match.lines import Shown
from kindlab.pages.match.volatile import Context, Row, is_header, rows_of

GAP = Shown("...")
_DIFF_LINES, _DIFF_WIDTH = 14, 160
_MOST_PAIRS = 400_000  # of lines that a diff weighs against each other
_REMARK = re.compile(r"\s*#(?! Source: )")


@dataclass(frozen=True)
class Change:
    """A line that the page shows, one that was printed, or both if one took the other's place."""

    shown: Shown | None
    real: Row | None

    @property
    def is_real(self) -> bool:
        if self.shown and self.real:
            return not self.shown.matches(self.real)
        return not (self.shown and self.shown.is_gap)


class Comparison:
    def __init__(self, shown: Iterable[Shown], output: str, context: Context) -> None:
        lines = [line for line in output.split("\n") if not noise.is_noise(line)]
        rows = list(rows_of(lines, context))
        has_comments = any(_REMARK.match(row.text) for row in rows)
        self.shown = [
            line
            for line in shown
            if line.words and not noise.is_noise(line.text)
            if line.is_gap or has_comments or not _REMARK.match(line.text)
        ]
        self.rows = _in_the_pages_order(rows, self.shown)

    @property
    def has_gaps(self) -> bool:
        return any(line.is_gap for line in self.shown)

    @property
    def is_weighed_whole(self) -> bool:
        return len(self.shown) * len(self.rows) <= _MOST_PAIRS

    @cached_property
    def agrees(self) -> bool:
        gaps = [line.is_gap for line in self.shown]
        return alignment.fits(
            gaps, len(self.rows), lambda i, j: self.shown[i].matches(self.rows[j])
        )

    @cached_property
    def changes(self) -> list[Change]:
        """Every line of the page's in order, with the printed lines that no gap stands for."""
        shown, rows = self.shown, self.rows[: _MOST_PAIRS // max(len(self.shown), 1)]
        gaps = [line.is_gap for line in shown]
        pairs = alignment.aligned(gaps, len(rows), lambda i, j: shown[i].distance(rows[j]))
        return [
            Change(None if i is None else shown[i], None if j is None else rows[j])
            for i, j in pairs
        ]

    @property
    def missing(self) -> list[Shown]:
        return [change.shown for change in self.changes if change.is_real and change.shown]

    @property
    def extra(self) -> list[Row]:
        return [change.real for change in self.changes if change.is_real and change.real]

    @property
    def volatile_parts(self) -> Iterator[tuple[str, str, str]]:
        for change in self.changes:
            if change.shown and change.real:
                yield from change.shown.volatile_parts(change.real)

    def diff(self, shown_as: Callable[[str], str] = str) -> str:
        """The page's lines have a minus, and those that were printed a plus."""
        lines = []
        for is_real, group in groupby(self.changes, lambda change: change.is_real):
            changes = list(group)
            if is_real:
                gone = [f"- {change.shown.text}" for change in changes if change.shown]
                new = [f"+ {shown_as(change.real.text)}" for change in changes if change.real]
                lines += [*_at_most(gone, _DIFF_LINES // 2), *_at_most(new, _DIFF_LINES // 2)]
            elif (last := changes[-1].shown) and is_header(
                (first := changes[0].shown or last).text
            ):
                lines.append(f"  {first.text}")
        cut = (line.expandtabs(4).rstrip() for line in _at_most(lines, _DIFF_LINES + 2))
        return "\n".join(line[:_DIFF_WIDTH] + "..." * (len(line) > _DIFF_WIDTH) for line in cut)


def _at_most(lines: list[str], count: int) -> list[str]:
    more = len(lines) - count + 1
    return lines if len(lines) <= count else [*lines[: count - 1], f"  ({more} more lines)"]


def _in_the_pages_order(rows: list[Row], shown: list[Shown]) -> list[Row]:
    """Rows that are sorted by a generated name have no order of their own."""
    ordered: list[Row] = []
    unclaimed = {place: line for place, line in enumerate(shown) if not line.is_gap}
    for is_free, group in groupby(rows, lambda row: row.is_in_any_order):
        run = list(group)
        ordered += _sorted_like(run, unclaimed) if is_free else run
    return ordered


def _sorted_like(rows: list[Row], unclaimed: dict[int, Shown]) -> list[Row]:
    """Each takes the place of a line that it matches, or else of one that it resembles."""
    places: dict[int, float] = {}
    for fits in (Shown.matches, lambda line, row: line.distance(row) < inf):
        for number, row in enumerate(rows):
            free = (place for place, line in unclaimed.items() if fits(line, row))
            if number not in places and (place := next(free, None)) is not None:
                places[number] = place
                del unclaimed[place]
    return [rows[n] for n in sorted(range(len(rows)), key=lambda n: places.get(n, inf))]

"""The cells' results, turned into a row for each claim."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any, TypeVar

from kindlab.claims import ids
from kindlab.claims.verdict import Verdict
from kindlab.report.model import Report, Result

NOT_RUN = "not-run"  # selected, but the run stopped first
ABSENT = "absent"  # not selected in this cell
# The most urgent first.
STATES = (
    Verdict.BROKEN,
    Verdict.ERROR,
    Verdict.BLOCKED,
    NOT_RUN,
    Verdict.ERRATUM,
    Verdict.CONFIRMED,
)

T = TypeVar("T")


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


@dataclass(eq=False)
class Cell:
    key: str  # a letter, where the label has no room
    report: Report


@dataclass
class Entry:
    """One claim in one cell."""

    id: str
    cell: Cell
    state: str
    result: Result | None = None

    @property
    def urgency(self) -> int:
        return STATES.index(self.state) if self.state in STATES else len(STATES)

    @property
    def outcome(self) -> Hashable:
        if not (result := self.result):
            return self.state
        return self.state, *result.corrections, result.reason, result.expected, result.seen


@dataclass
class Figure:
    name: str
    lesson: Any
    seen: list[tuple[Cell, Any]]

    @property
    def by_value(self) -> list[list[tuple[Cell, Any]]]:
        return grouped(self.seen, lambda found: repr(found[1]))


@dataclass
class Row:
    id: str
    entries: list[Entry]

    @property
    def lab(self) -> str:
        return ids.lab_of(self.id)

    @property
    def name(self) -> str:
        return ids.name_of(self.id)

    @property
    def results(self) -> list[Result]:
        return [entry.result for entry in self.entries if entry.result]

    @property
    def differs(self) -> bool:
        return len({(result.verdict, *result.corrections) for result in self.results}) > 1

    @property
    def outcomes(self) -> list[list[Entry]]:
        """The cells that saw the same thing, together."""
        selected = [entry for entry in self.entries if entry.state != ABSENT]
        return grouped(sorted(selected, key=lambda e: e.urgency), lambda e: e.outcome)

    @property
    def figures(self) -> list[Figure]:
        figures: dict[tuple[str, str], Figure] = {}
        for entry in self.entries:
            for found in entry.result.figures if entry.result else []:
                name, lesson = found["name"], found.get("lesson")
                figure = figures.setdefault((name, repr(lesson)), Figure(name, lesson, []))
                figure.seen.append((entry.cell, found.get("seen")))
        return list(figures.values())


class Grid:
    def __init__(self, reports: Sequence[Report]) -> None:
        self.cells = [Cell(_key(index), report) for index, report in enumerate(reports)]
        columns = {cell: _column(cell) for cell in self.cells}
        ids = sorted({id_ for column in columns.values() for id_ in column})
        self.rows = [
            Row(
                id_, [column.get(id_, Entry(id_, cell, ABSENT)) for cell, column in columns.items()]
            )
            for id_ in ids
        ]
        self.labs = grouped(self.rows, lambda row: row.lab)
        self.entries = [entry for row in self.rows for entry in row.entries]
        self.is_matrix = len(self.cells) > 1

    def counts(self, cell: Cell) -> Counter[str]:
        return Counter(entry.state for entry in self.entries if entry.cell is cell)

    def claims_with(self, state: str) -> int:
        return len({entry.id for entry in self.entries if entry.state == state})


def _key(index: int) -> str:
    round_, letter = divmod(index, len(ascii_uppercase))
    return f"{ascii_uppercase[letter]}{round_ or ''}"


def _column(cell: Cell) -> dict[str, Entry]:
    column = {id_: Entry(id_, cell, NOT_RUN) for id_ in cell.report.not_run}
    return column | {r.id: Entry(r.id, cell, r.verdict, r) for r in cell.report.claims}

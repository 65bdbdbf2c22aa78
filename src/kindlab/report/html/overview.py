"""What the page opens on: one sentence, then what needs attention, the most urgent first."""

from collections.abc import Hashable
from dataclasses import dataclass

from kindlab.claims.verdict import Verdict
from kindlab.report import passages, steps
from kindlab.report.html.grid import NOT_RUN, Cell, Entry, Grid, grouped
from kindlab.report.model import counted, left_out_of, severities

_PHRASES = {
    Verdict.BROKEN: "broken",
    Verdict.ERROR: "in error",
    Verdict.BLOCKED: "blocked",
    NOT_RUN: "not run",
}


@dataclass
class Finding:
    """Results with one cause, which is told once."""

    entries: list[Entry]

    @property
    def first(self) -> Entry:
        return self.entries[0]

    @property
    def claims(self) -> list[Entry]:
        return [same[0] for same in grouped(self.entries, lambda entry: entry.id)]

    @property
    def cells(self) -> list[Cell]:
        return sorted({entry.cell for entry in self.entries}, key=lambda cell: cell.key)


class Overview:
    def __init__(self, grid: Grid) -> None:
        applying = [entry for entry in grid.entries if not entry.result or entry.result.applies]
        troubled = sorted((e for e in applying if e.state in _PHRASES), key=lambda e: e.urgency)
        # Canaries only warn, so their trouble must not read as the course's.
        counting = counted([cell.report for cell in grid.cells])
        pinned_cells = [c for c in grid.cells if any(c.report is report for report in counting)]
        pinned = [entry for entry in troubled if entry.cell in pinned_cells]
        # What a canary shares with the pins is no news, and is told with theirs.
        known = {(entry.id, _cause(entry)) for entry in pinned}
        shared = [e for e in troubled if e.cell not in pinned_cells and (e.id, _cause(e)) in known]
        warnings = [entry for entry in troubled if (entry.id, _cause(entry)) not in known]

        self.attention = _findings(pinned + shared)
        self.canaries = _findings(warnings)
        errata = [(e, e.result) for e in grid.entries if e.result and e.state == Verdict.ERRATUM]
        errata.sort(key=lambda found: (not found[1].is_serious, passages.position(found[1])))
        self.errata = _findings([entry for entry, _ in errata])
        self.severities = severities(result for _, result in errata)
        self.changed = [row for row in grid.rows if any(it.has_changed for it in row.results)]
        self.no_longer_known = steps.no_longer_known(counting)
        self.interrupted = [cell for cell in grid.cells if cell.report.interrupted]
        self.left_out = left_out_of([cell.report for cell in grid.cells])
        self.has_canaries = len(pinned_cells) < len(grid.cells)
        self.controls = any(cell.report.controls for cell in grid.cells)
        self.substitutions = grouped(
            (
                (cell, change)
                for cell in grid.cells
                for change in cell.report.environment.get("substitutions", [])
            ),
            lambda found: repr(found[1]),
        )

        noun = "control" if self.controls else "claim"
        self.state: str
        if pinned:
            self.state, self.headline = pinned[0].state, _tally(pinned, noun)
        elif any(report.interrupted for report in counting):
            self.state, self.headline = NOT_RUN, "The run was interrupted"
        elif any(report.troubles for report in counting):
            self.state, self.headline = Verdict.ERROR, "The run itself failed"
        elif not grid.rows:
            self.state, self.headline = NOT_RUN, f"No {noun} was run"
        elif not any(report.claims for report in counting):
            self.state, self.headline = NOT_RUN, "Only canaries were run"
        else:
            self.state = Verdict.CONFIRMED
            self.headline = "All clear on the pinned versions" if warnings else "All clear"
        self.canary_headline = _tally(warnings, noun) if warnings else ""


def _tally(entries: list[Entry], noun: str) -> str:
    """Such as "2 claims broken, 1 blocked"."""
    (count, phrase), *rest = [
        (len({entry.id for entry in same}), _PHRASES[same[0].state])
        for same in grouped(entries, lambda entry: entry.state)
    ]
    first = f"{count} {noun}{'' if count == 1 else 's'} {phrase}"
    return ", ".join([first, *(f"{count}\N{NO-BREAK SPACE}{phrase}" for count, phrase in rest)])


def _findings(entries: list[Entry]) -> list[Finding]:
    return [Finding(same) for same in grouped(entries, _cause)]


def _cause(entry: Entry) -> Hashable:
    if entry.state == Verdict.BROKEN:
        # What was seen often names a namespace or a pod, and so differs from cell to cell.
        return entry.state, entry.id, entry.result and entry.result.location
    return entry.outcome, entry.id if entry.state == Verdict.ERRATUM else None

"""A night's cells, and the folder in which its steps meet."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from kindlab import old_names
from kindlab.errors import UsageError, suggest
from kindlab.host.files import replace as replace_file
from kindlab.report.model import FILE_NAME, label_as_given
from kindlab.supply.pins import Pins

_OUTCOME = "outcome.json"


@dataclass(frozen=True)
class Cell:
    name: str  # of its job, artifact and folder
    label: str  # in reports
    arguments: tuple[str, ...] = ()
    canary: bool = False  # it only warns
    kubernetes: str = ""  # its line, if it is a cell of the matrix
    chart: str = ""  # the one whose newest release it tries


def of(pins: Pins) -> list[Cell]:
    """The course's matrix, then the canaries."""
    matrix = [
        Cell(
            f"k8s-{kubernetes}-helm-{helm}",
            label_as_given({"kubernetes": kubernetes, "helm": helm}),
            (f"--kubernetes={kubernetes}", f"--helm={helm}"),
            canary=pins.nodes[kubernetes.pinned_line].canary,
            kubernetes=kubernetes.line,
        )
        for kubernetes in (pins.choice("kubernetes", line) for line in pins.kubernetes_lines)
        for helm in pins.helm_lines
    ]
    return [*matrix, *canaries(pins)]


def canaries(pins: Pins) -> list[Cell]:
    """A chart has one if it comes from a repository or a registry, where a newer may appear."""
    charts = {name: pins.charts[name] for name in pins.course.listed_charts}
    names = {f"newest-chart-{n}": n for n, pin in charts.items() if pin.repository and not pin.path}
    return [
        *(
            Cell(
                old_names.CELLS.get(cell, cell),
                f"Newest {n.capitalize()} chart",
                canary=True,
                chart=n,
            )
            for cell, n in names.items()
        ),
        Cell("newest-helm", "Newest Helm", canary=True),
        Cell("newest-kubernetes", "Newest Kubernetes", canary=True),
    ]


def named(name: str, pins: Pins) -> Cell:
    known = {cell.name: cell for cell in of(pins)}
    if name not in known:
        raise UsageError(f"There is no cell called {name!r}.", suggest(name, known))
    return known[name]


@dataclass(frozen=True)
class Outcome:
    """How a cell's command ended, which a report cannot tell if none was written."""

    status: int
    reason: str = ""


@dataclass(frozen=True)
class Night:
    root: Path

    @property
    def previous(self) -> Path:
        return self.root / "previous"

    @property
    def report(self) -> Path:
        return self.root / "report"

    def folder(self, cell: Cell) -> Path:
        return self.root / "cells" / cell.name

    def begin(self, cell: Cell) -> None:
        """An earlier attempt's report must not pass for that of one which wrote none."""
        self.folder(cell).mkdir(parents=True, exist_ok=True)
        if (earlier := self.folder(cell) / FILE_NAME).exists():
            earlier.replace(earlier.with_stem("earlier-report"))
        self.record(cell, Outcome(3, "Its run was stopped before the end."))

    def record(self, cell: Cell, outcome: Outcome) -> None:
        replace_file(self.folder(cell) / _OUTCOME, json.dumps(asdict(outcome)))

    def outcome(self, cell: Cell) -> Outcome | None:
        try:
            noted = json.loads((self.folder(cell) / _OUTCOME).read_bytes())
            return Outcome(int(noted["status"]), str(noted["reason"]))
        except (OSError, ValueError, LookupError, TypeError):
            return None

"""The report of a run. Its fields are those of report.json, as in docs/reference/report.md."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kindlab.claims import ids
from kindlab.claims.scope import EVERYWHERE
from kindlab.claims.verdict import STALE, Severity, Status, Verdict
from kindlab.errors import EnvironmentFailure
from kindlab.supply.versions import NUMBERS_IN_A_LINE

FORMAT = 1
FILE_NAME = "report.json"
_LABELS = {"kubernetes": "Kubernetes", "helm": "Helm"}
WORST_FIRST = (Verdict.BROKEN, Verdict.ERROR, Verdict.BLOCKED, Verdict.ERRATUM, Verdict.CONFIRMED)


def versions_limiting(erratum: dict[str, Any]) -> str | None:
    """None for an erratum that applies everywhere."""
    scope = erratum.get("scope")
    return None if scope == EVERYWHERE else scope


@dataclass
class Result:
    id: str
    verdict: str
    seconds: float = 0
    statement: str = ""
    section: str = ""
    needs: list[str] = field(default_factory=list)
    corrections: list[str] = field(default_factory=list)
    control: str | None = None
    reason: str | None = None
    expected: str | None = None
    seen: str | None = None
    location: str | None = None
    namespace: str | None = None
    transcript: list[dict[str, Any]] = field(default_factory=list)
    figures: list[dict[str, Any]] = field(default_factory=list)
    timelines: list[dict[str, Any]] = field(default_factory=list)
    diagnostics: dict[str, list[str]] = field(default_factory=dict)
    rerun: str = ""
    diff: str | None = None
    warnings: list[str] = field(default_factory=list)
    folder: str | None = None
    steps: list[dict[str, Any]] = field(default_factory=list)  # of a page
    source: dict[str, Any] | None = None  # the file and line of its text
    severity: str | None = None
    errata: list[dict[str, Any]] = field(default_factory=list)  # the corrections, in full
    notes: list[str] = field(default_factory=list)
    demo: list[dict[str, Any]] = field(default_factory=list)
    applies: bool = True  # if not, it is blocked, and nothing could unblock it
    may_be_blocked: bool = False  # a page that had its turn, in a course that allows it
    passages: list[dict[str, Any]] = field(default_factory=list)
    lesson: dict[str, Any] = field(default_factory=dict)
    reads_versions: bool = False  # what its experiment expects may then depend on them

    @property
    def lab(self) -> str:
        return ids.lab_of(self.id)

    @property
    def is_serious(self) -> bool:
        """Of an erratum. One from a report that gives no severity is taken to be."""
        return self.verdict == Verdict.ERRATUM and self.severity != Severity.MINOR

    @property
    def scoped_corrections(self) -> list[str]:
        """A correction does not name its own versions."""
        scopes = {erratum["correction"]: versions_limiting(erratum) for erratum in self.errata}
        return [
            f"On {scopes[text]}: {text}" if scopes.get(text) else text for text in self.corrections
        ]

    @property
    def has_changed(self) -> bool:
        """The lesson no longer has the words that the claim was written for."""
        return any(passage.get("changed") for passage in self.passages)

    @property
    def must_run(self) -> bool:
        """Under --strict."""
        return self.applies and not self.may_be_blocked

    @property
    def newly_stale(self) -> list[dict[str, Any]]:
        return [step for step in self.steps_with(*STALE) if not step.get("known")]

    def cite(self, passages: list[dict[str, Any]]) -> None:
        self.passages = passages
        if passages:
            self.source = {"file": passages[0]["file"], "line": passages[0]["line"]}

    def steps_with(self, *statuses: Status) -> list[dict[str, Any]]:
        return [step for step in self.steps if step["status"] in statuses]


@dataclass
class Shard:
    index: int  # from 1
    count: int
    selection: list[str] = field(default_factory=list)  # the ids in all the parts together


@dataclass
class Changed:
    """How `--changed` has divided the claims that were asked for."""

    ref: str
    base: str  # the commit with which the working tree was compared
    touched: dict[str, str] = field(default_factory=dict)  # by id, with the reason
    left_out: list[str] = field(default_factory=list)


@dataclass
class Report:
    """One cell: a run on one set of versions, or a shard of one."""

    environment: dict[str, Any]
    started: str = ""
    seconds: float = 0
    controls: bool = False
    interrupted: bool = False
    claims: list[Result] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)
    cell: str | None = None
    canary: bool = False
    shard: Shard | None = None
    strict: bool = False
    allow_blocked: list[str] = field(default_factory=list)
    troubles: list[str] = field(default_factory=list)  # of the run itself, and of no one claim
    no_longer_known: list[dict[str, str]] = field(default_factory=list)  # by page and command
    changed: Changed | None = None

    @property
    def left_out(self) -> list[str]:
        return self.changed.left_out if self.changed else []

    @property
    def label(self) -> str:
        return self.cell or label_of(self.environment)

    def having(self, *verdicts: Verdict) -> list[Result]:
        return [result for result in self.claims if result.verdict in verdicts]

    def fails_on(self, result: Result) -> bool:
        """Whether this result would fail the run, a canary's too."""
        if result.verdict == Verdict.BLOCKED:
            return (
                self.strict and result.must_run and not ids.is_among(result.id, self.allow_blocked)
            )
        return result.verdict in {Verdict.BROKEN, Verdict.ERROR}

    @property
    def exit_status(self) -> int:
        if self.having(Verdict.BROKEN):
            return 1
        has_failed = self.not_run or self.troubles or any(map(self.fails_on, self.claims))
        return EnvironmentFailure.exit_status if has_failed else 0


Sighting = tuple[Report, Result]


def label_of(versions: Mapping[str, Any]) -> str:
    """Leaves out the patch versions, so that a cell keeps its name when a pin moves."""
    lines = {
        tool: ".".join(str(versions.get(tool) or "").split(".")[:digits])
        for tool, digits in NUMBERS_IN_A_LINE.items()
    }
    return label_as_given(lines)


def label_as_given(versions: Mapping[str, object]) -> str:
    names = [f"{label} {versions[tool]}" for tool, label in _LABELS.items() if versions.get(tool)]
    return ", ".join(names) or "unknown versions"


def worst(results: Iterable[Result]) -> Result:
    return min(results, key=lambda result: WORST_FIRST.index(Verdict(result.verdict)))


def left_out_of(cells: Sequence[Report]) -> list[str]:
    return list(dict.fromkeys(claim_id for cell in cells for claim_id in cell.left_out))


def severities(errata: Iterable[Result]) -> str:
    """Such as "2 errors, 5 minor". A claim counts once, as the worst that it is in any cell."""
    worst_last = sorted(errata, key=lambda result: result.is_serious)
    claims = {result.id: result.is_serious for result in worst_last}
    errors = sum(claims.values())
    return f"{errors} error{'s' * (errors != 1)}, {len(claims) - errors} minor"


def counted(cells: Sequence[Report]) -> list[Report]:
    """The cells whose verdicts count. A canary only warns, unless it is a run's own report."""
    return list(cells) if len(cells) == 1 else [cell for cell in cells if not cell.canary]


def exit_status(cells: Sequence[Report]) -> int:
    """As a run's: a broken claim outranks a failed environment."""
    statuses = {cell.exit_status for cell in counted(cells)}
    return 1 if 1 in statuses else max(statuses, default=0)


def versions_in_words(environment: Mapping[str, Any]) -> list[str]:
    return [f"{v} {environment[k]}" for k, v in version_labels(environment).items()]


def version_labels(environment: Mapping[str, Any]) -> dict[str, str]:
    """What to call each of the versions that a lesson depends on, by its key."""
    charts = {k: f"{k[:-6].capitalize()} chart" for k in environment if k.endswith("_chart")}
    addons = {k: k.removesuffix("_addon") for k in environment if k.endswith("_addon")}
    return {
        key: label for key, label in (_LABELS | charts | addons).items() if environment.get(key)
    }

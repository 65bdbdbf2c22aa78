"""What changed between two reports: the verdicts, and the versions that may be the cause."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from kindlab.claims.verdict import Verdict
from kindlab.errors import UsageError
from kindlab.report import diff_bisections
from kindlab.report.failure import headline
from kindlab.report.model import Report, Result, counted, left_out_of, version_labels


class Kind(StrEnum):
    """In the order of their urgency."""

    NEWLY_BROKEN = "newly_broken"
    NEW_ERRORS = "new_errors"
    NEWLY_BLOCKED = "newly_blocked"
    MISSING = "missing"
    MENDED = "mended"
    UNBLOCKED = "unblocked"
    NOW_ERRATUM = "now_erratum"
    NOW_CONFIRMED = "now_confirmed"
    CORRECTIONS_CHANGED = "corrections_changed"
    NEW_CLAIMS = "new_claims"
    STILL_FAILING = "still_failing"


_WORSE = {Kind.NEWLY_BROKEN, Kind.NEW_ERRORS, Kind.NEWLY_BLOCKED, Kind.MISSING}
_ON_BECOMING: dict[str, Kind] = {
    Verdict.BROKEN: Kind.NEWLY_BROKEN,
    Verdict.ERROR: Kind.NEW_ERRORS,
    Verdict.BLOCKED: Kind.NEWLY_BLOCKED,
}


@dataclass
class ClaimChange:
    id: str
    old: str | None  # verdicts
    new: str | None
    detail: str  # the reason or the corrections, in the first of the cells
    canary: bool
    cells: list[str] = field(default_factory=list)


@dataclass
class VersionChange:
    what: str
    old: str | None
    new: str | None
    cells: list[str] = field(default_factory=list)


@dataclass
class Diff:
    first: bool  # there was nothing to compare with
    cells: list[str]
    new_cells: list[str] = field(default_factory=list)
    missing_cells: list[str] = field(default_factory=list)
    versions: list[VersionChange] = field(default_factory=list)
    substitutions: list[VersionChange] = field(default_factory=list)
    claims: dict[Kind, list[ClaimChange]] = field(default_factory=lambda: {k: [] for k in Kind})
    left_out: list[str] = field(default_factory=list)  # of either report, by --changed
    worse: bool = False  # outside the canaries
    bisect: list[str] = field(default_factory=list)  # commands that find the release at fault


def compare(old: Sequence[Report], new: Sequence[Report]) -> Diff:
    """`old` is empty on a first night."""
    if old and old[0].controls != new[0].controls:
        raise UsageError(
            "One report has the verdicts of controls, and the other those of claims.",
            "Compare two of a kind.",
        )
    earlier = {new[0].label: old[0]} if len(old) == len(new) == 1 else {c.label: c for c in old}
    diff = Diff(first=not old, cells=[cell.label for cell in new])
    diff.new_cells = [label for label in diff.cells if old and label not in earlier]
    diff.missing_cells = [label for label in earlier if label not in diff.cells]
    diff.left_out = left_out_of([*old, *new])
    counting = {cell.label for cell in counted(new)}
    for cell in new:
        before = earlier.get(cell.label)
        for kind, change in _claim_changes(before, cell, cell.label not in counting):
            _note(diff.claims[kind], change, cell.label)
        if before:
            for moved in _differences(_versions, before, cell):
                _note(diff.versions, moved, cell.label)
            for moved in _differences(_substitutions, before, cell):
                _note(diff.substitutions, moved, cell.label)
            diff.bisect += diff_bisections.between(before, cell)
    diff.bisect = list(dict.fromkeys([*diff.bisect, *diff_bisections.of_canaries(new)]))
    diff.worse = any(not earlier[label].canary for label in diff.missing_cells) or any(
        not change.canary for kind in _WORSE for change in diff.claims[kind]
    )
    return diff


def _claim_changes(
    before: Report | None, cell: Report, canary: bool
) -> Iterator[tuple[Kind, ClaimChange]]:
    olds = {result.id: result for result in before.claims} if before else {}
    for new in cell.claims:
        old = olds.pop(new.id, None)
        kind = _kind(old, new, cell.fails_on(new))
        # With nothing to compare with, all is new: only what fails is news.
        if kind and ((before and new.id not in before.left_out) or cell.fails_on(new)):
            was, detail = old.verdict if old else None, _detail(old, new, kind)
            yield kind, ClaimChange(new.id, was, new.verdict, detail, canary)
    lost = [claim_id for claim_id in olds if claim_id not in cell.left_out]
    for claim_id in dict.fromkeys([*lost, *cell.not_run]):
        verdict = olds[claim_id].verdict if claim_id in olds else None
        detail = "It was selected, but not run." if claim_id in cell.not_run else ""
        yield Kind.MISSING, ClaimChange(claim_id, verdict, None, detail, canary)


def _kind(old: Result | None, new: Result, fails: bool) -> Kind | None:
    if not new.applies:  # blocked for good, which is no loss
        return None
    if old and old.verdict == new.verdict:
        if fails:
            return Kind.STILL_FAILING
        return Kind.CORRECTIONS_CHANGED if old.corrections != new.corrections else None
    if new.verdict in _ON_BECOMING:
        return _ON_BECOMING[new.verdict]
    if not old:
        return Kind.NEW_CLAIMS
    if old.verdict in _ON_BECOMING:
        return Kind.UNBLOCKED if old.verdict == Verdict.BLOCKED else Kind.MENDED
    return Kind.NOW_ERRATUM if new.verdict == Verdict.ERRATUM else Kind.NOW_CONFIRMED


def _detail(old: Result | None, new: Result, kind: Kind) -> str:
    if new.verdict in _ON_BECOMING:
        return headline(new)
    if not old or kind in {Kind.MENDED, Kind.UNBLOCKED}:
        return ""
    return "\n".join([*_only_in(old, new, "-"), *_only_in(new, old, "+")])


def _only_in(result: Result, other: Result, sign: str) -> list[str]:
    """Corrections are compared without their versions, which an older report does not give."""
    pairs = zip(result.corrections, result.scoped_corrections, strict=True)
    return [f"{sign} {scoped}" for text, scoped in pairs if text not in other.corrections]


def _versions(cell: Report) -> dict[str, str]:
    facts = {k: v for k, v in cell.environment.items() if v and k != "substitutions"}
    return {version_labels(facts).get(key, key): str(value) for key, value in facts.items()}


def _substitutions(cell: Report) -> dict[str, str]:
    return {f"{c['what']} {c['pinned']}": c["used"] for c in cell.environment["substitutions"]}


def _differences(
    facts: Callable[[Report], dict[str, str]], before: Report, cell: Report
) -> Iterator[VersionChange]:
    old, new = facts(before), facts(cell)
    for what in old | new:
        # A run that left claims out says nothing about what only those would have used.
        is_unknown = (what not in old and before.left_out) or (what not in new and cell.left_out)
        if old.get(what) != new.get(what) and not is_unknown:
            yield VersionChange(what, old.get(what), new.get(what))


def _note(changes: list[Any], change: ClaimChange | VersionChange, label: str) -> None:
    """The same change in several cells is one entry."""
    for known in changes:
        if _identity(known) == _identity(change):
            known.cells.append(label)
            return
    change.cells.append(label)
    changes.append(change)


def _identity(change: ClaimChange | VersionChange) -> tuple[object, ...]:
    subject = (change.id, change.canary) if isinstance(change, ClaimChange) else change.what
    return subject, change.old, change.new

"""A sheet for a lesson's author: where the lesson and a real cluster disagree."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path

from kindlab.claims.verdict import Verdict
from kindlab.errors import UsageError
from kindlab.host import files
from kindlab.report import errata_entry, passages
from kindlab.report.markdown import code, escaped, folded, prose
from kindlab.report.model import Report, Sighting, counted, label_of

_SETTLED = {Verdict.CONFIRMED, Verdict.ERRATUM}
_ERRORS = "## Errors\n\nA learner who follows these passages is stopped or misled.\n"
_MINOR = "## Minor points\n\nThese passages are inexact, and a learner still gets through.\n"
_NOTES = "## Notes\n\nThese are no mistakes of the lesson's, and may still be worth knowing.\n"


def sheets(cells: Sequence[Report]) -> dict[str, str]:
    """By lab. Canaries are left out: their versions are not yet those that learners are given."""
    if cells[0].controls:
        raise UsageError(
            "This report has the verdicts of controls, which say nothing about a lesson.",
            "Give the report of a run without --controls.",
        )
    labs: dict[str, dict[str, list[Sighting]]] = defaultdict(lambda: defaultdict(list))
    for cell in counted(cells):
        for result in cell.claims:
            labs[result.lab][result.id].append((cell, result))
    return {lab: "\n".join(_sheet(lab, list(claims.values()))) for lab, claims in labs.items()}


def _sheet(lab: str, claims: list[list[Sighting]]) -> Iterator[str]:
    claims = [[it for it in seen if it[1].applies] or seen for seen in claims]
    claims.sort(key=lambda seen: passages.position(seen[0][1]))
    errata = [seen for seen in claims if any(r.verdict == Verdict.ERRATUM for _, r in seen)]
    errors = [seen for seen in errata if any(r.is_serious for _, r in seen)]
    minor = [seen for seen in errata if not any(r.is_serious for _, r in seen)]
    holding = [seen for seen in claims if all(r.verdict == Verdict.CONFIRMED for _, r in seen)]
    unsettled = [seen for seen in claims if any(r.verdict not in _SETTLED for _, r in seen)]
    yield f"# Errata for the lesson {escaped(lab)}\n"
    yield (
        f"Statements tried with the real tools: {len(claims)}. Holding as written: {len(holding)}. "
        f"Errors: {len(errors)}. Minor points: {len(minor)}. "
        f"Not settled: {len(unsettled)}. They were tried on:\n"
    )
    yield "".join(dict.fromkeys(_versions(claims)))
    yield from _preface(claims)
    numbers = count(1)
    for heading, group in {_ERRORS: errors, _MINOR: minor}.items():
        yield from [heading] if group else []
        for seen in group:
            yield from errata_entry.erratum(seen, next(numbers))
    if noted := [seen for seen in holding if seen[0][1].notes]:
        yield _NOTES
        yield from (block for seen in noted for block in errata_entry.note(seen))
    if unsettled:
        yield "## Not settled\n"
        yield "".join(map(_unsettled, unsettled))
    yield from _substitutions(cell for seen in errata for cell, _ in seen)


def _preface(claims: list[list[Sighting]]) -> Iterator[str]:
    results = [result for seen in claims for _, result in seen]
    lesson = results[0].lesson
    versions = lesson.get("versions") or {}
    own = ", ".join(f"{tool} {version}" for tool, version in versions.items())
    if own:
        yield f"The lesson appears to have been written on {escaped(own)}.\n"
    if changed := [seen[0][1] for seen in claims if seen[0][1].has_changed]:
        places = escaped(", ".join(map(passages.changed_places, changed)))
        yield f"**The lesson has changed since it was read,** at {places}.\n"
    if any(result.demo and result.corrections for result in results):
        yield (
            "You can paste each entry's commands into bash as they are. They begin in a new "
            "folder. Those that use a cluster make a namespace and switch to it, so take a cluster "
            "that you can throw away, as from `kind create cluster`.\n"
        )
    if lesson.get("preface"):
        yield f"{prose(lesson['preface'])}\n"


def _unsettled(seen: list[Sighting]) -> str:
    first = seen[0][1]
    open_ = [(cell, result) for cell, result in seen if result.verdict not in _SETTLED]
    is_broken = any(result.verdict == Verdict.BROKEN for _, result in open_)
    why = "It failed in a way not yet understood" if is_broken else "It could not be tried"
    why = why if first.applies else "It does not apply"
    place = f"{code(passages.place(first.passages[0]))}, " if first.passages else ""
    where = "; ".join(dict.fromkeys(escaped(cell.label) for cell, _ in open_))
    return f"- {place}{code(first.id)}: {prose(first.statement)} {why} on {where}.\n"


def _substitutions(cells: Iterable[Report]) -> Iterator[str]:
    lines = dict.fromkeys(
        f"- {escaped(c['what'])}: {code(c['used'])} for {code(c['pinned'])}\n"
        for cell in cells
        for c in cell.environment["substitutions"]
    )
    if lines:
        yield folded("What stood in for the pinned versions, in the whole run", "".join(lines))


def _versions(claims: list[list[Sighting]]) -> Iterator[str]:
    cells = {cell.label: cell for seen in claims for cell, _ in seen}
    for label, cell in cells.items():
        results = [result for seen in claims for other, result in seen if other is cell]
        name = "" if label == label_of(cell.environment) else f"{label}: "
        yield f"- {escaped(name + errata_entry.versions_in(cell, results))}\n"


def write(by_lab: dict[str, str], folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    return [
        files.replace(folder / (re.sub(r"[^\w-]", "_", lab) + ".md"), sheet)
        for lab, sheet in by_lab.items()
    ]

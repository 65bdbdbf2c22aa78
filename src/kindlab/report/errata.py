"""A sheet for a lesson's author: where the lesson and a real cluster disagree."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from kindlab.claims import ids
from kindlab.claims.verdict import STALE, Verdict
from kindlab.errors import UsageError
from kindlab.host import files
from kindlab.report import steps
from kindlab.report.markdown import code, escaped, fenced, folded, prose
from kindlab.report.model import Report, Result, counted, label_of, versions_in_words
from kindlab.report.reproduction import NAMESPACE, as_typed

Sighting = tuple[Report, Result]

_UNFOLDED_LINES = 16
_SETTLED = {Verdict.CONFIRMED, Verdict.ERRATUM}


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
    errata = [seen for seen in claims if any(r.verdict == Verdict.ERRATUM for _, r in seen)]
    holding = [seen for seen in claims if all(r.verdict == Verdict.CONFIRMED for _, r in seen)]
    unsettled = [seen for seen in claims if any(r.verdict not in _SETTLED for _, r in seen)]
    yield f"# Errata for the lesson {escaped(lab)}\n"
    yield (
        f"Statements tried with the real tools: {len(claims)}. Holding as written: {len(holding)}. "
        f"In need of a correction: {len(errata)}. They were tried on:\n"
    )
    yield "".join(f"- {name}\n" for name in _versions(s for seen in claims for s in seen))
    if any(not seen[0][1].steps for seen in errata):
        yield (
            f"The commands start in an empty namespace called `{NAMESPACE}`, in a copy of "
            f"{code(f'manifests/{lab}/')}. Waits and long outputs are left out, so let each "
            "rollout settle before you go on.\n"
        )
    by_section = defaultdict(list)
    for seen in errata:
        by_section[seen[0][1].section].append(seen)
    for section, of_section in by_section.items():
        yield f"## {prose(section) or 'The lesson as a whole'}\n"
        for seen in of_section:
            yield from _entry(seen)
    if unsettled:
        yield "## Not settled\n"
        yield "".join(map(_unsettled, unsettled))
    yield from _substitutions(cell for seen in errata for cell, _ in seen)


def _entry(seen: list[Sighting]) -> Iterator[str]:
    first = seen[0][1]
    yield f"### {escaped(ids.name_of(first.id))}\n"
    yield f"**The lesson says:** {prose(first.statement)}\n"
    corrections, examples = defaultdict(list), {}
    for cell, result in seen:
        for text in result.corrections:
            corrections[text].append((cell, result))
        if result.verdict == Verdict.ERRATUM:
            examples[tuple(result.corrections)] = cell, result  # the last has the newest versions
    for text, where in corrections.items():
        scope = "every version tried" if len(where) == len(seen) > 1 else _listed(where)
        yield f"**What happens** on {scope}: {prose(text)}\n"
    if holds := [(cell, result) for cell, result in seen if result.verdict == Verdict.CONFIRMED]:
        yield f"It holds as written on {_listed(holds)}.\n"
    for example in examples.values():
        yield from _evidence(example, is_the_only=len(seen) == 1)


def _evidence(example: Sighting, is_the_only: bool) -> Iterator[str]:
    cell, result = example
    figures = [
        f"- Measured here, {prose(str(f['name']))}: {code(str(f.get('seen')))} "
        f"(in the lesson: {code(str(f['lesson']))})\n"
        for f in result.figures
        if f.get("lesson") is not None
    ]
    if figures:
        yield "".join(figures)
    for step in result.steps_with(*STALE):
        yield f"{code(steps.place(result, step))}:\n\n{fenced(steps.story(step), 'diff')}"
    if not result.steps and (commands := as_typed(result)):
        title = "The commands" if is_the_only else f"The commands, on {cell.label}"
        if commands.count("\n") < _UNFOLDED_LINES:
            yield f"{escaped(title)}:\n\n{fenced(commands, 'sh')}"
        else:
            yield folded(title, fenced(commands, "sh"))


def _unsettled(seen: list[Sighting]) -> str:
    open_ = [(cell, result) for cell, result in seen if result.verdict not in _SETTLED]
    is_broken = any(result.verdict == Verdict.BROKEN for _, result in open_)
    why = "It failed in a way not yet understood" if is_broken else "It could not be tried"
    return f"- {code(seen[0][1].id)}: {prose(seen[0][1].statement)} {why} on {_listed(open_)}.\n"


def _substitutions(cells: Iterable[Report]) -> Iterator[str]:
    lines = dict.fromkeys(
        f"- {escaped(c['what'])}: {code(c['used'])} for {code(c['pinned'])}\n"
        for cell in cells
        for c in cell.environment["substitutions"]
    )
    if lines:
        yield f"## What stood in for the pinned versions\n\n{''.join(lines)}"


def _versions(seen: Iterable[Sighting]) -> list[str]:
    return list(dict.fromkeys(escaped(_in_full(cell)) for cell, _ in seen))


def _in_full(cell: Report) -> str:
    versions = ", ".join(versions_in_words(cell.environment))
    if cell.label == label_of(cell.environment):
        return versions or cell.label
    return f"{cell.label}: {versions}"


def _listed(seen: Iterable[Sighting]) -> str:
    """Short names, since the head of the sheet gives the versions in full."""
    return "; ".join(dict.fromkeys(escaped(cell.label) for cell, _ in seen))


def write(by_lab: dict[str, str], folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    return [
        files.replace(folder / (re.sub(r"[^\w-]", "_", lab) + ".md"), sheet)
        for lab, sheet in by_lab.items()
    ]

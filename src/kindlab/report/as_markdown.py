"""report.md, for a GitHub job summary: what needs attention, then the grid, then the versions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from kindlab.claims.verdict import Verdict
from kindlab.report import passages, steps
from kindlab.report.failure import headline, sections
from kindlab.report.markdown import code, escaped, fenced, folded, prose, table, within
from kindlab.report.model import (
    WORST_FIRST,
    Report,
    Result,
    Sighting,
    counted,
    left_out_of,
    severities,
    versions_in_words,
)
from kindlab.text.plain import shortened, some_of

# GitHub takes 1 MiB from a step. The rest is left for what the step prints beside this.
LIMIT = 900_000
_ATTENTION_LIMIT = 500_000
_LEFT_OUT = "Some of this is left out for its size. report.html has all of it.\n"
_MARKS = {"confirmed": "✅", "erratum": "📝", "broken": "❌", "blocked": "⏸️", "error": "⚠️"}


def render(cells: Sequence[Report]) -> str:
    counting = counted(cells)
    canaries = [cell for cell in cells if cell.canary and len(cells) > 1]
    attention = [
        *_failures("Needs attention", counting),
        *_failures("Canary warnings", canaries),
        *_changed(counting),
        *_allowed_blocks(cells),
        *_no_longer_known(counting),
        *_errata(counting),
    ]
    blocks = [
        f"# kindlab{' controls' if cells[0].controls else ''}: {outcome(cells)}\n",
        _counts(cells),
        *([within(_ATTENTION_LIMIT, attention, _LEFT_OUT)] if attention else []),
        *_of_the_change(cells),
        *_grid(cells),
        *_substitutions(cells),
    ]
    return within(LIMIT, blocks, _LEFT_OUT)


def outcome(cells: Sequence[Report]) -> str:
    """Such as "2 broken, 1 blocked". A claim counts once for a verdict, in however many cells."""
    counting = counted(cells)
    failing = {(r.id, r.verdict) for cell in counting for r in cell.claims if cell.fails_on(r)}
    tally = Counter(verdict for _, verdict in failing)
    parts = [f"{tally[v]} {'in error' if v == 'error' else v}" for v in WORST_FIRST if tally[v]]
    if not_run := {claim_id for cell in counting for claim_id in cell.not_run}:
        parts.append(f"{len(not_run)} not run")
    if any(cell.troubles for cell in counting):
        parts.append("the run itself failed")
    words = ", ".join(parts) or "nothing is broken"
    if any(cell.interrupted for cell in counting):
        words = f"interrupted, {words}"
    if left_out := left_out_of(counting):
        words += f"; {len(left_out)} left out by --changed"
    if warning := sum(cell.canary and bool(cell.exit_status) for cell in cells if len(cells) > 1):
        words += "; a canary warns" if warning == 1 else f"; {warning} canaries warn"
    return words


def title_of(cell: Report) -> str:
    notes = ["canary"] if cell.canary else []
    notes += [f"shard {cell.shard.index}/{cell.shard.count}"] if cell.shard else []
    return f"{cell.label} ({', '.join(notes)})" if notes else cell.label


def _counts(cells: Sequence[Report]) -> str:
    rows = [
        [
            escaped(title_of(cell)),
            *(str(len(cell.having(verdict)) or "") for verdict in Verdict),
            escaped(", ".join(versions_in_words(cell.environment))),
        ]
        for cell in cells
    ]
    return table(["Cell", *(f"{_MARKS[v]} {v}" for v in Verdict), "Versions"], rows)


def _failures(title: str, cells: Sequence[Report]) -> Iterator[str]:
    failing = [(cell, r) for cell in cells for r in cell.claims if cell.fails_on(r)]
    stopped = [cell for cell in cells if cell.not_run]
    if failing or stopped or any(cell.troubles for cell in cells):
        yield f"## {title}\n"
    for cell in stopped:
        yield f"**Not run** on {escaped(cell.label)}: {some_of(cell.not_run, code)}\n"
    for cell in cells:
        for trouble in cell.troubles:
            yield f"**The run failed** on {escaped(cell.label)}: {code(trouble)}\n"
    # A claim that never started has no story of its own: a dead cluster is told of once.
    groups: dict[tuple[str, str], list[Sighting]] = defaultdict(list)
    for cell, result in sorted(failing, key=lambda found: WORST_FIRST.index(found[1].verdict)):
        has_story = result.location or result.verdict == Verdict.BROKEN
        groups[result.verdict, result.id if has_story else headline(result)].append((cell, result))
    for group in groups.values():
        yield _failure(group)


def _failure(group: list[Sighting]) -> str:
    cell, result = group[0]
    ids = list(dict.fromkeys(result.id for _, result in group))
    where = "; ".join(dict.fromkeys(cell.label for cell, _ in group))
    parts = [f"### {_MARKS[result.verdict]} {result.verdict}: {some_of(ids, code)}\n"]
    if len(ids) == 1 and result.statement:
        parts.append(f"The lesson says: {prose(result.statement)}\n")
        parts += [fenced(passages.told(result))] if result.passages else []
    parts += [f"On {escaped(where)}:\n", fenced(headline(result, 600))]
    if len(ids) == 1 and result.location:
        told = (section for section in sections(result) if section[0] != "Claim")
        story = "\n\n".join(f"{title}:\n{text[-6000:]}" for title, text in told)
        parts.append(folded(f"The evidence from {cell.label}", fenced(story)))
    return "\n".join(parts)


def _changed(cells: Sequence[Report]) -> Iterator[str]:
    changed = {result.id: result for cell in cells for result in cell.claims if result.has_changed}
    if changed:
        yield "## Claims about words that the lesson no longer has\n"
        yield "".join(
            f"- {code(result.id)}: {code(passages.changed_places(result))}\n"
            for result in changed.values()
        )


def _no_longer_known(cells: Sequence[Report]) -> Iterator[str]:
    if found := steps.no_longer_known(cells):
        yield f"## {steps.NO_LONGER_KNOWN}\n\n{steps.HOW_TO_DROP}\n"
        yield "".join(
            f"- {code(page)}: {code(command)}, on {escaped('; '.join(labels))}\n"
            for (page, command), labels in found.items()
        )


def _errata(cells: Sequence[Report]) -> Iterator[str]:
    errata = passages.in_order(r for cell in cells for r in cell.having(Verdict.ERRATUM))
    if errata:
        yield f"## Errata: {severities(errata)}\n"
    for title, is_serious in {"Errors": True, "Minor": False}.items():
        lines = dict.fromkeys(
            f"- {code(result.id)}: {_first_passage(result)}{prose(text)}\n"
            for result in errata
            if result.is_serious == is_serious
            for text in result.scoped_corrections
        )
        if lines:
            yield f"### {title}\n\n{''.join(lines)}"


def _first_passage(result: Result) -> str:
    first = passages.told(result).partition("\n")[0]
    return f"{code(shortened(first, 300))} " if first else ""


def _allowed_blocks(cells: Sequence[Report]) -> Iterator[str]:
    reasons: dict[str, dict[str, None]] = defaultdict(dict)
    for cell in cells:
        for result in cell.having(Verdict.BLOCKED):
            if not cell.fails_on(result):
                reasons[headline(result, 400)][result.id] = None
    if reasons:
        yield "## Blocked\n"
        yield "".join(
            f"- {some_of([*ids], code)}: {code(reason)}\n" for reason, ids in reasons.items()
        )


def _of_the_change(cells: Sequence[Report]) -> Iterator[str]:
    changes = [cell.changed for cell in cells if cell.changed]
    if changes:
        yield f"## What the change since {code(changes[0].ref)} touches\n"
        touched = {claim_id: why for each in changes for claim_id, why in each.touched.items()}
        lines = (f"- {code(claim_id)}: {escaped(why)}\n" for claim_id, why in touched.items())
        yield "".join(lines) or "Nothing.\n"
    if left_out := left_out_of(cells):
        yield folded(f"{len(left_out)} left out", fenced("\n".join(left_out)))


def _grid(cells: Sequence[Report]) -> Iterator[str]:
    labs: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for cell in cells:
        words = {result.id: _word(result) for result in cell.claims}
        for claim_id, word in (words | dict.fromkeys(cell.not_run, "not run")).items():
            lab, _, name = claim_id.partition("/")
            labs[lab][name][cell.label] = word
    if labs:
        yield "## Claims by versions\n"
    header = ["Claim", *(escaped(title_of(cell)) for cell in cells)]
    for lab, claims in labs.items():
        rows = [
            [escaped(name), *(words.get(cell.label, "") for cell in cells)]
            for name, words in claims.items()
        ]
        yield f"### {escaped(lab)}\n\n{table(header, rows)}"


def _word(result: Result) -> str:
    minor = " (minor)" if result.corrections and not result.is_serious else ""
    return (
        f"{_MARKS[result.verdict]} {result.verdict}{minor}" if result.applies else "does not apply"
    )


def _substitutions(cells: Sequence[Report]) -> Iterator[str]:
    where = defaultdict(list)
    for cell in cells:
        for change in cell.environment["substitutions"]:
            where[change["what"], change["pinned"], change["used"], change["why"]].append(
                cell.label
            )
    rows = [
        [*map(escaped, change), "all" if len(labels) == len(cells) else escaped("; ".join(labels))]
        for change, labels in where.items()
    ]
    if rows:
        yield f"## Substitutions\n\n{table(['What', 'Pinned', 'Used', 'Why', 'Cells'], rows)}"

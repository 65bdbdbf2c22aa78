"""A finding in a terminal, with the two outputs side by side, and as JSON."""

import re
from collections.abc import Callable, Collection, Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, TypeVar

from rich import box
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from kindlab.bisect.finding import Finding
from kindlab.bisect.outputs import Line, Output
from kindlab.bisect.trial import Trial
from kindlab.report import reproduction
from kindlab.report.terminal import show_indented
from kindlab.text.plain import printable, shortened

_CONTEXT_LINES, _MOST_ROWS, _MOST_COMMANDS = 1, 14, 3
_LINE_LENGTH, _TITLE_LENGTH = 400, 300
_GAP = Text("  ...", "dim")
_T = TypeVar("_T")
_Row = tuple[RenderableType, RenderableType]


def as_json(finding: Finding) -> dict[str, Any]:
    last, first, again = finding.last_same, finding.first_different, finding.next_range
    return {
        "id": last.claim.id,
        "component": finding.component.name,
        "last_same": last.release,
        "first_different": first.release,
        "candidates": finding.candidates,
        "stepped_over": [
            {"release": it, "reason": why} for it, why in finding.stepped_over.items()
        ],
        "changes_again": again and {"after": again.start, "by": again.end},
        "scope": next(iter(finding.scopes.values()), None),
        "changes": [
            {
                "what": last.observations[subject].title,
                "before": last.observations[subject].status,
                "after": first.observations[subject].status,
                "scope": finding.scopes.get(subject),
            }
            for subject in finding.changes
        ],
        "notes": list(finding.notes()),
    }


def show(console: Console, finding: Finding) -> None:
    last, first = finding.last_same, finding.first_different
    names = [f"{finding.component.title} {trial.release}" for trial in (last, first)]
    versions = last.versions_with(first)
    console.print()
    for subject in finding.changes:
        old, new = last.observations[subject], first.observations[subject]
        headings = [f"{names[0]}: {old.status}", f"{names[1]}: {new.status}"]
        _show_table(console, old.title, headings, _rows(old.output, new.output, versions))
    for before, after in [] if last.claim.is_page else _telling_commands(last, first):
        _show_table(console, f"$ {after.command}", names, _rows(before, after, versions))
    show_indented(console, _answer(finding), 0, "bold")
    for note in finding.notes():
        show_indented(console, note, 0)
    _show_scopes(console, finding)


def _answer(finding: Finding) -> str:
    title, start = finding.component.title, finding.same[0]
    last, (*unjudged, first) = finding.last_same.release, finding.candidates
    known = f"{start.claim.id} behaves differently on {title} {first}."
    if unjudged:
        return (
            f"{known} The answer is a range: it changed after {last} and no later than {first}, "
            f"since {', '.join(unjudged)} could not be judged."
        )
    return f"{known} The last release before the change is {last}."


def _show_scopes(console: Console, finding: Finding) -> None:
    """Changes that go in opposite directions have a scope each."""
    subjects = {scope: subject for subject, scope in reversed(finding.scopes.items())}
    for scope, subject in subjects.items():
        title = shortened(finding.first_different.observations[subject].title, 40)
        about = f' for "{title}"' if len(subjects) > 1 else ""
        console.print()
        show_indented(console, f"The erratum's scope{about}, as far as this range shows:", 0)
        console.print(Text(f"  {scope}", "bold"), soft_wrap=True)


def _show_table(
    console: Console, title: str, headings: list[str], every_row: Iterator[_Row]
) -> None:
    rows = list(every_row)
    rule = box.SIMPLE_HEAD if rows else None
    table = Table(box=rule, show_edge=False, pad_edge=False, expand=True)
    for heading in headings:
        table.add_column(Text(printable(heading)), ratio=1, overflow="fold")
    for row in rows[:_MOST_ROWS]:
        table.add_row(*row)
    if len(rows) > _MOST_ROWS:
        table.add_row(Text(f"  ({len(rows) - _MOST_ROWS} more rows)", "dim"))
    show_indented(console, shortened(title, _TITLE_LENGTH), 0, "bold")
    console.print(table)
    console.print()


def _rows(before: Output, after: Output, versions: set[str]) -> Iterator[_Row]:
    """The lines that differ, with their neighbours. A version counts if nothing else does."""
    old, new = before.lines(versions), after.lines(versions)
    is_alike = [line.stable for line in old] == [line.stable for line in new]
    matcher = _matcher(old, new, lambda line: line.text if is_alike else line.stable)
    for number, group in enumerate(matcher.get_grouped_opcodes(_CONTEXT_LINES)):
        if number:
            yield _GAP, _GAP
        for tag, old_from, old_to, new_from, new_to in group:
            marks = (("  ", "dim"),) * 2 if tag == "equal" else (("- ", "red"), ("+ ", "green"))
            for left, right in zip_longest(old[old_from:old_to], new[new_from:new_to]):
                yield _cell(left, *marks[0]), _cell(right, *marks[1])


def _cell(line: Line | None, mark: str, style: str) -> RenderableType:
    if not line:
        return Text()
    # A table's padding would not fit into half a screen.
    text = re.sub(r"(?<=\S)\s{2,}", "  ", line.text.expandtabs(4).rstrip())
    cut = text[:_LINE_LENGTH] + "..." * (len(text) > _LINE_LENGTH)
    # A grid, so that a line that wraps stays clear of the marks.
    cell = Table.grid(Column(no_wrap=True, min_width=2), Column(overflow="fold"))
    cell.add_row(mark, Text(printable(cut)), style=style)
    return cell


def _telling_commands(one: Trial, other: Trial) -> list[tuple[Output, Output]]:
    """Those that the author's sheet shows, if they differ, or else the last that do."""
    versions = one.versions_with(other)
    old, new = _commands(one), _commands(other)
    matcher = _matcher(old, new, lambda each: Output("", each.command).stable(versions))
    pairs = [
        (old[block.a + n], new[block.b + n])
        for block in matcher.get_matching_blocks()
        for n in range(block.size)
    ]
    differing = [(a, b) for a, b in pairs if a.stable(versions) != b.stable(versions)]
    shown = {step["command"] for step in _tidied(one, one.result.demo) if "output" in step}
    return ([pair for pair in differing if pair[0].command in shown] or differing)[-_MOST_COMMANDS:]


def _matcher(old: list[_T], new: list[_T], key: Callable[[_T], str]) -> "SequenceMatcher[str]":
    return SequenceMatcher(None, [*map(key, old)], [*map(key, new)], autojunk=False)


def _commands(trial: Trial) -> list[Output]:
    return [
        Output(step["command"], f"{step['stdout']}\n{step['stderr']}\n{status}")
        for step in _tidied(trial, trial.result.transcript)
        if "command" in step
        for status in [f"exit status {step['status']}" if step["status"] else ""]
    ]


def _tidied(trial: Trial, steps: Collection[dict[str, Any]]) -> list[dict[str, Any]]:
    return [reproduction.tidied(it, trial.result.namespace, reproduction.NAMESPACE) for it in steps]

"""A diff on one screen, in Markdown and as JSON. Only the JSON is never shortened."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from rich.console import Console
from rich.text import Text

from kindlab.report.diff import ClaimChange, Diff, Kind, VersionChange
from kindlab.report.markdown import code, escaped, fenced, within
from kindlab.report.terminal import STYLES, show_indented
from kindlab.text.plain import printable, shortened

_TITLES = {
    Kind.NEWLY_BROKEN: ("Newly broken", STYLES["broken"]),
    Kind.NEW_ERRORS: ("New errors", STYLES["error"]),
    Kind.NEWLY_BLOCKED: ("Newly blocked", STYLES["blocked"]),
    Kind.MISSING: ("Missing", STYLES["blocked"]),
    Kind.MENDED: ("Mended", STYLES["confirmed"]),
    Kind.UNBLOCKED: ("No longer blocked", STYLES["confirmed"]),
    Kind.NOW_ERRATUM: ("Confirmed before, an erratum now", STYLES["erratum"]),
    Kind.NOW_CONFIRMED: ("An erratum before, confirmed now", STYLES["erratum"]),
    Kind.CORRECTIONS_CHANGED: ("Corrections changed", STYLES["erratum"]),
    Kind.NEW_CLAIMS: ("New claims", ""),
    Kind.STILL_FAILING: ("Still failing", STYLES["broken"]),
}
_BISECT = "To find the release that changed a verdict"
_SAYS_THE_VERDICTS = {Kind.NOW_ERRATUM, Kind.NOW_CONFIRMED, Kind.CORRECTIONS_CHANGED}
_ROWS, _NAMES_IN_A_ROW = 20, 6
_DETAIL_LENGTH = 180
_MARKDOWN_LIMIT = 50_000  # leaves room in an issue, which takes 65,536 characters


@dataclass
class _Row:
    names: list[str]
    note: str = ""
    detail: str = ""


def as_json(diff: Diff) -> dict[str, Any]:
    content = asdict(diff)
    claims: dict[str, Any] = content.pop("claims")
    return content | claims


def show(console: Console, diff: Diff) -> None:
    for remark in _remarks(diff):
        console.print(Text(remark))
    for title, style, rows in _sections(diff):
        console.print(Text(title, f"bold {style}"))
        for row in rows:
            line = Text.assemble(
                "  ", printable(", ".join(row.names)), (printable(row.note), "dim")
            )
            console.print(line, soft_wrap=True)
            for detail in row.detail.splitlines():
                show_indented(console, shortened(detail, _DETAIL_LENGTH), 4, "dim")
    if diff.bisect:
        console.print(Text(_BISECT, "bold"))
        for command in _bisections(diff):
            console.print(Text(printable(f"  {command}")), soft_wrap=True)


def as_markdown(diff: Diff) -> str:
    blocks = ["## What changed\n", *(f"{remark}\n" for remark in _remarks(diff))]
    for title, _, rows in _sections(diff):
        lines = [f"### {title}\n"]
        for row in rows:
            lines.append(f"- {', '.join(map(code, row.names))} {escaped(row.note)}".rstrip())
            lines += [
                f"  - {code(shortened(detail, 2 * _DETAIL_LENGTH))}"
                for detail in row.detail.splitlines()
            ]
        blocks.append("\n".join(lines) + "\n")
    if diff.bisect:
        blocks.append(f"### {_BISECT}\n\n" + fenced("\n".join(_bisections(diff)), "sh"))
    return within(_MARKDOWN_LIMIT, blocks, "Some of this is left out for its size.\n")


def _bisections(diff: Diff) -> list[str]:
    more = len(diff.bisect) - _ROWS
    return diff.bisect[:_ROWS] + [f"# {more} more, which --json lists"] * (more > 0)


def _remarks(diff: Diff) -> Iterator[str]:
    if diff.first:
        yield "There is no earlier report to compare with."
        return
    if not any(changes for kind, changes in diff.claims.items() if kind != Kind.STILL_FAILING):
        yield "No verdict changed."
    if not (diff.versions or diff.substitutions):
        yield "No version changed."
    if diff.left_out:
        yield f"Not compared, since --changed left them out: {len(diff.left_out)}."


def _sections(diff: Diff) -> Iterator[tuple[str, str, list[_Row]]]:
    causes = {
        "Missing cells": [_Row([label]) for label in diff.missing_cells],
        "New cells": [_Row([label]) for label in diff.new_cells],
        "Versions": [_version_row(diff, change, "not used") for change in diff.versions],
        "Substitutions": [_version_row(diff, change, "none") for change in diff.substitutions],
    }
    for title, rows in causes.items():
        if rows:
            yield title, "", _first_of(rows)
    for kind, changes in diff.claims.items():
        if changes:
            title, style = _TITLES[kind]
            count = len({change.id for change in changes})
            yield f"{title} ({count})", style, _first_of(_claim_rows(diff, kind, changes))


def _version_row(diff: Diff, change: VersionChange, absent: str) -> _Row:
    words = f"{change.what}: {change.old or absent} -> {change.new or absent}"
    return _Row([words], _note([_where(diff, change.cells)]))


def _claim_rows(diff: Diff, kind: Kind, changes: list[ClaimChange]) -> list[_Row]:
    """Claims with the same story share a row, so that a dead cluster does not fill the screen."""
    ids = defaultdict(list)
    for change in sorted(changes, key=lambda change: change.canary):
        verdicts = f"was {change.old}" if change.old else ""
        if kind in {Kind.STILL_FAILING, Kind.NEW_CLAIMS}:
            verdicts = change.new or ""
        facts = [
            "" if kind in _SAYS_THE_VERDICTS else verdicts,
            "canary" if change.canary else "",
            _where(diff, change.cells),
        ]
        ids[_note(facts), change.detail].append(change.id)
    rows = []
    for (note, detail), names in ids.items():
        more = len(names) - _NAMES_IN_A_ROW
        note = f" and {more} more{note}" if more > 0 else note
        rows.append(_Row(names[:_NAMES_IN_A_ROW], note, detail))
    return rows


def _where(diff: Diff, labels: list[str]) -> str:
    if len(diff.cells) == 1:
        return ""
    return "in every cell" if len(labels) == len(diff.cells) else f"on {'; '.join(labels)}"


def _note(facts: list[str]) -> str:
    return f"  ({', '.join(filter(None, facts))})" if any(facts) else ""


def _first_of(rows: list[_Row]) -> list[_Row]:
    if len(rows) <= _ROWS:
        return rows
    return [*rows[:_ROWS], _Row(["..."], f" {len(rows) - _ROWS} more rows, which --json lists")]

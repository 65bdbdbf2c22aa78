"""`kindlab report merge`, `diff` and `errata`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from kindlab.claims.verdict import Verdict
from kindlab.cli.common import AsJson, Flags, console, print_json, say, with_settings
from kindlab.errors import UsageError, suggest
from kindlab.lessons import citations
from kindlab.lessons.folder import Lessons
from kindlab.report import as_markdown, diff_views, files
from kindlab.report.as_json import of as document_of
from kindlab.report.diff import compare
from kindlab.report.errata import sheets
from kindlab.report.errata import write as write_sheets
from kindlab.report.merge import merge as merged
from kindlab.report.model import Report, exit_status
from kindlab.report.terminal import STYLES
from kindlab.settings import Settings

_A_REPORT = "A report's folder, or its report.json."
_LISTED = 10

app = typer.Typer(no_args_is_help=True, help="Merge and compare reports, and write errata sheets.")


@app.command()
def merge(
    reports: Annotated[list[Path], typer.Argument(metavar="REPORT...", help=_A_REPORT)],
    report: Annotated[Path, typer.Option(metavar="DIR", help="Write the result here.")],
    cells: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Require N cells besides canaries.")
    ] = None,
    expect: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Require this cell; may be repeated.")
    ] = None,
    exit_zero: Annotated[
        bool, typer.Option("--exit-zero", help="Exit with 0 whatever the verdicts are.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Join the reports of cells and shards. A missing part is an error."""
    parts = [(str(path), part) for path in reports for part in files.read(path)]
    joined = merged(parts, expect or [], cells)
    with _writing("--report", report):
        path = files.write(joined, report)
    if as_json:
        print_json(document_of(joined))
    else:
        for cell in joined:
            _show_cell(cell)
        say(f"In all: {as_markdown.outcome(joined)}.", "bold")
        say(files.whereabouts(path))
    raise typer.Exit(0 if exit_zero else exit_status(joined))


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help=f"{_A_REPORT} It need not exist.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help=_A_REPORT)],
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help="Exit with 1 if something got worse.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show which verdicts changed, beside the versions that did."""
    if markdown and as_json:
        raise UsageError("--json and --markdown exclude each other.", "Choose one.")
    changes = compare(files.read(old) if files.located(old).exists() else [], files.read(new))
    if as_json:
        print_json(diff_views.as_json(changes))
    elif markdown:
        print(diff_views.as_markdown(changes), end="")
    else:
        if changes.first:
            say(f"{files.located(old)} does not exist.")
        diff_views.show(console, changes)
    raise typer.Exit(int(exit_code and changes.worse))


@app.command()
@with_settings("lessons")
def errata(
    flags: Flags,
    report: Annotated[Path, typer.Argument(metavar="REPORT", help=_A_REPORT)],
    lab: Annotated[
        str | None, typer.Argument(metavar="[LAB]", help="One lab. Default: all.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write LAB.md here, instead of printing.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a sheet of errata for each lesson's author."""
    cells, lessons = files.read(report), Lessons(Settings.load(flags))
    for result in (result for cell in cells for result in cell.claims):
        result.cite([citations.looked_up(passage, lessons) for passage in result.passages])
    found = sheets(cells)
    if not found:
        raise UsageError(f"{report} has no verdicts.", "Give the report of a run that had some.")
    if lab and lab not in found:
        raise UsageError(f"{report} has no claim of the lab {lab!r}.", suggest(lab, found))
    chosen = {lab: found[lab]} if lab else found
    if out:
        with _writing("--out", out):
            paths = write_sheets(chosen, out)
    if as_json:
        print_json({"sheets": [{"lab": name, "markdown": text} for name, text in chosen.items()]})
    elif out:
        say("\n".join(map(str, paths)))
    else:
        print("\n".join(chosen.values()), end="")


def _show_cell(cell: Report) -> None:
    counts = [f"{len(cell.having(v))} {v}" for v in Verdict if cell.having(v)]
    counts += [f"{len(cell.not_run)} not run"] if cell.not_run else []
    counts += [f"{len(cell.left_out)} left out by --changed"] if cell.left_out else []
    say(f"{as_markdown.title_of(cell)}: {', '.join(counts)}")
    for trouble in cell.troubles:
        say(f"  {trouble}", STYLES["error"])
    failing = list(filter(cell.fails_on, cell.claims))
    for result in failing[:_LISTED]:
        say(f"  {result.verdict:<10}{result.id}", STYLES[result.verdict])
    if len(failing) > _LISTED:
        say(f"  and {len(failing) - _LISTED} more")


@contextmanager
def _writing(flag: str, folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(
            f"Cannot write to the {flag} folder {folder}: {error.strerror}.", "Choose another."
        ) from None

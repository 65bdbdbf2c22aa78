"""`kindlab plan`."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

import typer
from rich.segment import Segment, Segments
from rich.style import Style

from kindlab.cli.common import AsJson, Since, console, errors, print_json
from kindlab.course.course import load
from kindlab.errors import UsageError
from kindlab.pages.library import Library
from kindlab.pages.plan.model import Action, Page, Step
from kindlab.report.terminal import show_changed
from kindlab.settings import Settings
from kindlab.text.plain import printable, shortened
from kindlab.text.wrapping import wrap

_STYLES = {Action.RUN: "green", Action.WRITE: "cyan", Action.SKIP: "yellow"}
_INDENT = 13


def plan(
    pages: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PAGE | DIR]...",
            help="The pages to read. Default: the course's.",
            show_default=False,
        ),
    ] = None,
    ref: Since = None,
    as_json: AsJson = False,
) -> None:
    """Say how each page is read. It runs nothing."""
    settings = Settings.load()
    library = Library(load(settings.course))
    paths = [path for name in pages for path in library.require(name)] if pages else library.listed
    if not paths:
        raise UsageError(
            "No page was given.", "Name one, or list them under pages in kindlab.toml."
        )
    planned, refusals = [], []
    for path in dict.fromkeys(paths):
        try:
            planned.append(library.plan(path))
        except UsageError as refusal:
            refusals.append(str(refusal))
    more = {}
    if ref is not None:
        from kindlab.changes.selection import divide  # late, since it brings in pytest

        changed = divide(list(map(library.claim, planned)), ref, settings, library)
        planned = [page for page in planned if page.id in changed.touched]
        more = {"changed": vars(changed)}
        show_changed(errors if as_json else console, changed)
    if not as_json:
        for page in planned:
            console.print(Segments(_shown(page, console.width)), soft_wrap=True)
    elif planned or not refusals:
        print_json({"pages": list(map(_described, planned)), **more})
    if refusals:
        raise UsageError("\n".join(dict.fromkeys(refusals)))


def _described(page: Page) -> dict[str, Any]:
    steps = [
        {
            "line": step.line,
            "command": step.command,
            "action": step.action,
            "reason": step.reason or None,
            "output": [step.shown[0].number, step.shown[-1].number] if step.shown else None,
        }
        for step in page.steps
    ]
    after = page.after and page.after.id
    return {
        "path": page.id,
        "images": page.images,
        "needs": page.needs,
        "after": after,
        "steps": steps,
    }


def _shown(page: Page, width: int) -> Iterator[Segment]:
    """As segments, since Rich takes longer to lay out a page than kindlab takes to plan it."""
    yield Segment(printable(page.id), Style.parse("bold underline"))
    yield Segment.line()
    for step in page.steps:
        yield from _shown_step(step, width)
    counts = Counter(step.action for step in page.steps)
    yield Segment(", ".join(f"{counts[action]} to {action}" for action in Action) + ".\n")
    facts = {"After": [page.after.id] if page.after else [], "Needs": page.needs}
    facts |= {"Images": page.images, "Images meant to be missing": sorted(page.missing_images)}
    for title, names in facts.items():
        for line in wrap(printable(f"{title}: {', '.join(names)}"), width) if names else ():
            yield Segment(f"{line}\n")
    yield Segment.line()


def _shown_step(step: Step, width: int) -> Iterator[Segment]:
    yield Segment(f"{step.line:>4}  ", Style.parse("dim"))
    yield Segment(f"{step.action:<7}", Style.parse(_STYLES[step.action]))
    yield Segment(shortened(step.command, max(width - _INDENT, 20)) + "\n")
    notes = [step.reason]
    if step.shown and step.action == Action.RUN:
        first, last = step.shown[0].number, step.shown[-1].number
        notes.append(f"Its output is on {f'lines {first} to' if first < last else 'line'} {last}.")
    for line in wrap(printable(" ".join(notes).strip()), width - _INDENT):
        yield Segment(line and " " * _INDENT + line, Style.parse("dim"))
        yield Segment.line()

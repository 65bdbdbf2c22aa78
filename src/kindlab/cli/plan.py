"""`kindlab plan`."""

from collections import Counter
from typing import Annotated, Any

import typer
from rich.text import Text

from kindlab.cli.common import AsJson, Since, console, errors, print_json, say
from kindlab.course.course import load
from kindlab.errors import UsageError
from kindlab.pages.library import Library
from kindlab.pages.plan.model import Action, Page, Step
from kindlab.report.terminal import show_changed, show_indented
from kindlab.settings import Settings
from kindlab.text.plain import shortened

_STYLES = {Action.RUN: "green", Action.WRITE: "cyan", Action.SKIP: "yellow"}
_INDENT = 13


def plan(
    pages: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PAGE | DIR]...", help="Default: the course's.", show_default=False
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
    planned = [library.plan(path) for path in dict.fromkeys(paths)]
    more = {}
    if ref is not None:
        from kindlab.changes.selection import divide  # late, since it brings in pytest

        changed = divide(list(map(library.claim, planned)), ref, settings, library)
        planned = [page for page in planned if page.id in changed.touched]
        more = {"changed": vars(changed)}
        show_changed(errors if as_json else console, changed)
    if as_json:
        print_json({"pages": list(map(_described, planned)), **more})
        return
    for page in planned:
        _show(page)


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


def _show(page: Page) -> None:
    say(page.id, "bold underline")
    for step in page.steps:
        _show_step(step)
    counts = Counter(step.action for step in page.steps)
    say(", ".join(f"{counts[action]} to {action}" for action in Action) + ".")
    facts = {"After": [page.after.id] if page.after else [], "Needs": page.needs}
    facts |= {"Images": page.images, "Images meant to be missing": sorted(page.missing_images)}
    for title, names in facts.items():
        if names:
            show_indented(console, f"{title}: {', '.join(names)}", 0)
    console.print()


def _show_step(step: Step) -> None:
    command = shortened(step.command, max(console.width - _INDENT, 20))
    action = f"{step.action:<7}", _STYLES[step.action]
    console.print(Text.assemble((f"{step.line:>4}  ", "dim"), action, command), soft_wrap=True)
    notes = [step.reason]
    if step.shown and step.action == Action.RUN:
        first, last = step.shown[0].number, step.shown[-1].number
        notes.append(f"Its output is on {f'lines {first} to' if first < last else 'line'} {last}.")
    show_indented(console, " ".join(notes).strip(), _INDENT, "dim")

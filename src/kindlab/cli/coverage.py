"""`kindlab coverage`."""

from typing import Annotated, Any

import typer

from kindlab.cli.common import AsJson, Flags, Labs, console, print_json, say, with_settings
from kindlab.course.course import load
from kindlab.lessons import coverage as measuring
from kindlab.lessons.commands import words_of
from kindlab.lessons.coverage import Coverage
from kindlab.lessons.folder import Lessons
from kindlab.pages.library import Library
from kindlab.plugin import catalogue
from kindlab.report.terminal import show_list
from kindlab.settings import Settings
from kindlab.text.plain import shortened


@with_settings("lessons")
def coverage(
    flags: Flags,
    selection: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[LAB | LAB/CLAIM]...",
            help="The claims to check. Default: all.",
            show_default=False,
        ),
    ] = None,
    labs: Labs = None,
    as_json: AsJson = False,
) -> None:
    """Check the claims against the lessons' text. It exits with 1 if a passage has changed."""
    settings = Settings.load(flags, labs)
    lessons, library = Lessons(settings).require(), Library(load(settings.course))
    chosen = catalogue.chosen(settings, selection or [], library)[0]
    chosen.check_loaded()
    pages = [library.plan(path) for path in catalogue.own_pages(settings, library)]
    found = measuring.of(chosen.claims, pages, lessons, is_whole=not selection)
    if as_json:
        print_json(_described(found))
    else:
        _show(found)
    raise typer.Exit(int(bool(found.changed)))


def _described(found: Coverage) -> dict[str, Any]:
    uncovered = [
        {"file": command.file, "line": command.line, "command": command.text, "reason": reason}
        for command, reason in found.uncovered.items()
    ]
    return {"changed": list(found.changed), "unanchored": found.unanchored, "uncovered": uncovered}


def _show(found: Coverage) -> None:
    holding = found.claims - len(found.changed) - len(found.unanchored)
    say(f"Claims whose passages stand as they were: {holding} of {found.claims}.")
    run = found.commands - len(found.uncovered)
    say(f"Commands that a page or an experiment runs: {run} of {found.commands}.")
    changed = [(claim_id, "\n".join(map(_loss, lost))) for claim_id, lost in found.changed.items()]
    show_list(console, "Claims whose passage has changed or gone", "broken", changed)
    show_list(console, "Claims with no anchor", "blocked", [(it, "") for it in found.unanchored])
    uncovered = [
        (f"{command.file}:{command.line}: {shortened(words_of(command.text), 160)}", reason)
        for command, reason in found.uncovered.items()
    ]
    show_list(console, "Commands that nothing runs", "blocked", uncovered)
    if found.changed or found.unanchored:
        say("\nRead each such claim against its lesson, then: kindlab anchor LAB/CLAIM PASSAGE...")


def _loss(passage: dict[str, Any]) -> str:
    if passage["changed"] is None:
        return f"It was in {passage['file']}, which is not there."
    words = f": {passage['text']}" if passage["text"] else "."
    return f"It was at {passage['file']}:{passage['line']}{words}"

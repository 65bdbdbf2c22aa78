"""`kindlab init`."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import Annotated

import tomlkit
import typer

from kindlab.adoption import git, origin, outlook, patterns, scaffold, survey
from kindlab.adoption.survey import Survey
from kindlab.cli.common import console, say
from kindlab.course.course import Course, empty_in, load
from kindlab.errors import UsageError
from kindlab.pages.plan.model import Page
from kindlab.report.terminal import show_indented
from kindlab.resources import COURSE_FILE
from kindlab.settings import course_above
from kindlab.text.plain import number_of, some_of

_NEXT = {
    "kindlab plan PAGE": "see how a page is read, step by step",
    "kindlab run": "run every page, or name some, and get a report",
    "kindlab run --update": "write the real outputs into the pages",
    "kindlab run --record-known": "or accept what is stale, so that only new faults fail",
}


def init(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[DIR]...",
            help="Where the lessons are. Default: the whole repository.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Find the lessons, and write kindlab.toml and the workflows. It overwrites nothing."""
    repository, above = git.repository_around(Path.cwd()), course_above()
    # A file outside the repository is of no use to its workflows.
    existing = above if above and above.is_relative_to(repository or above) else None
    root = existing.parent if existing else repository or Path.cwd()
    course = load(existing) if existing else empty_in(root)
    within = [_inside(root, folder) for folder in folders or [root]]
    found = survey.of(course, within)
    if not found.lessons:
        _section("Left out", _left_out(found))
        raise UsageError(
            f"No Markdown page in {root} has a kubectl or Helm command, so nothing was written.",
            "Run this in the lessons' repository. `kindlab plan PAGE` shows how a page is read.",
        )
    count = number_of(len(found.lessons), "page")
    say(f"Found {count} with kubectl or Helm commands in {root}", "bold")
    written = _write(root, Path(COURSE_FILE), scaffold.course_file(found))
    written += _write_workflows(repository or root, course)
    if existing and not course.own.says.pages:
        line = tomlkit.dumps({"pages": patterns.pages(found)}).strip()
        written.append(f"Your {COURSE_FILE} lists no page. Add this line at its top: `{line}`")
    if above and not existing:
        written.append(f"{above} is outside this repository, and no longer applies in it.")
    if not repository:
        written.append("This folder is no Git repository. The workflows run once it is on GitHub.")
    _section("Files", written)
    _section("Left out", _left_out(found))
    if not (repository or existing) and (root / COURSE_FILE).is_file():
        # Only now may a page draw on files outside its own folder, which changes its plan.
        found = survey.of(load(root / COURSE_FILE), within)
    _show_outlook(list(found.lessons.values()))


def _show_outlook(pages: list[Page]) -> None:
    _section("Will run", outlook.what_runs(pages))
    _section("Will be skipped", outlook.what_is_skipped(pages))
    _section("Needs", outlook.what_is_needed(pages))
    say("\nNext", "bold")
    for command, purpose in _NEXT.items():
        say(f"  {command:<26}  # {purpose}")
    say("  Then commit the new files.")


def _inside(root: Path, folder: Path) -> Path:
    if not (folder.is_dir() and folder.resolve().is_relative_to(root)):
        raise UsageError(f"{folder} is no folder in {root}.", "Name the folder of the lessons.")
    return folder.resolve().relative_to(root)


def _write(root: Path, name: Path, text: str) -> list[str]:
    shown = os.path.relpath(root / name)
    why_not = scaffold.create(root, name, text)
    return [f"Left {shown} as it was, since {why_not}." if why_not else f"Wrote {shown}"]


def _write_workflows(repository: Path, course: Course) -> list[str]:
    source, said = origin.of(distribution("kindlab")), []
    for name in ("nightly", "pull-request"):
        text = scaffold.workflow(name, source.package, course, course.root.relative_to(repository))
        said += _write(repository, scaffold.WORKFLOWS / f"kindlab-{name}.yml", text)
    if any(line.startswith("Wrote") for line in said):
        said += filter(None, [source.package and f"They install {source.package}", source.notice])
    return said


def _left_out(found: Survey) -> Iterator[str]:
    if found.others:
        yield f"{number_of(found.others, 'page')} with no kubectl or Helm command."
    by_reason = defaultdict(list)
    for path, reason in found.left_out.items():
        by_reason[reason].append(str(path))
    for reason, names in by_reason.items():
        yield f"{reason[0].upper()}{reason[1:]}: {some_of(names)}."
    for path, cause in found.unreadable.items():
        yield cause if str(path) in cause else f"{path}: {cause}"


def _section(title: str, lines: Iterable[str]) -> None:
    if lines := list(lines):
        say(f"\n{title}", "bold")
    for line in lines:
        show_indented(console, f"- {line}", 2)

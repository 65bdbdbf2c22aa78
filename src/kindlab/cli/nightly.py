"""`kindlab nightly ...`: one command for each step of the nightly workflow."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kindlab.cli.common import AsJson, Flags, Labs, print_json, say, with_settings
from kindlab.cli.lock import ASKING
from kindlab.cli.run import request_from
from kindlab.course import lock_file
from kindlab.course.course import load
from kindlab.errors import KindlabError, UsageError
from kindlab.host import process
from kindlab.nightly import cells, conclusion, github, issue, newest, previous
from kindlab.nightly.cells import Cell, Night, Outcome
from kindlab.plugin import catalogue
from kindlab.runs import in_process
from kindlab.settings import Settings, as_flags
from kindlab.supply import end_of_support, locking
from kindlab.supply.pins import Pins
from kindlab.supply.supplier import Supplier
from kindlab.text.plain import some_of

app = typer.Typer(no_args_is_help=True, help="The steps of the nightly workflow.")

Folder = Annotated[Path, typer.Option("--dir", metavar="DIR", help="Where the night is kept.")]
_FOLDER = Path("nightly")
_SET_BY_THE_CELL = "--helm --helm-bin --kubernetes --report --cell --canary --shard --controls"
_SUMMARY_LIMIT = 1 << 20


@app.command("cells")
@with_settings("pins")
def list_cells(flags: Flags, labs: Labs = None, as_json: AsJson = False) -> None:
    """List the cells. In a workflow, also set the step's output `cells`."""
    found = cells.of(_pins(Settings.load(flags, labs)))
    keys = ("name", "label", "canary", "kubernetes")
    listed = [{key: getattr(cell, key) for key in keys} for cell in found]
    github.append("GITHUB_OUTPUT", f"cells={json.dumps(listed)}\n")
    print_json({"cells": listed}) if as_json else say("\n".join(cell.name for cell in found))


@app.command(context_settings={"ignore_unknown_options": True})
@with_settings("pins", "sources", "offline")
def run(
    flags: Flags,
    name: Annotated[str, typer.Argument(metavar="CELL")],
    more: Annotated[
        list[str] | None, typer.Argument(metavar="[ARGS]...", help="Passed to `kindlab run`.")
    ] = None,
    folder: Folder = _FOLDER,
    labs: Labs = None,
) -> None:
    """Run one cell, strictly and at the lesson's pace. A canary only warns."""
    settings, night = Settings.load(flags, labs), Night(folder)
    cell = cells.named(name, _pins(settings))
    for flag in {word.partition("=")[0] for word in more or []} & set(_SET_BY_THE_CELL.split()):
        raise UsageError(f"The cell decides {flag}.", "Leave it out, or use `kindlab run`.")
    night.begin(cell)
    arguments = [
        *("--strict", "--pace=lesson", *cell.arguments),
        *(["--canary"] if cell.canary else []),
        *(f"--cell={cell.label}", f"--report={night.folder(cell)}"),
        *as_flags(flags | {"labs": labs}),
    ]
    try:
        arguments += [] if cell.kubernetes else _newest_arguments(cell, night, settings)
        os.environ.pop("GITHUB_TOKEN", None)  # no experiment has a use for it
        outcome = Outcome(int(in_process.run(request_from([*arguments, *(more or [])]))))
    except KindlabError as error:
        outcome = Outcome(error.exit_status, error.cause)
        if not cell.canary or isinstance(error, UsageError):
            night.record(cell, outcome)
            raise
    night.record(cell, outcome)
    if not cell.canary or outcome.status not in {1, 3}:
        raise typer.Exit(outcome.status)
    print(github.annotation("warning", f"{cell.label}: {outcome.reason or 'some claims fail.'}"))


def _newest_arguments(cell: Cell, night: Night, settings: Settings) -> list[str]:
    claims = catalogue.read(settings).claims
    found, pins = newest.find(cell, settings, claims), night.folder(cell) / "pins.toml"
    say(f"Trying {found.what}")
    # Falling back to packages would run the pinned versions under the newest's name.
    arguments = ["--sources=upstream", *found.arguments]
    if found.pins:
        found.write_pins(pins, over=settings.pins)
        arguments.append(f"--pins={pins}")
    return arguments


def _pins(settings: Settings) -> Pins:
    return Pins(settings.pins, load(settings.course))


def _moved(settings: Settings) -> list[str]:
    """The night ran on the locked digests, so only this tells that a tag now names another."""
    if settings.offline or not lock_file.path_in(settings.course.parent).exists():
        return []
    try:
        found = locking.survey(settings, catalogue.needs_of_claims(settings))
    except KindlabError as error:
        return [f"The lock could not be checked. {error.cause}"]
    unknown = [f"The lock could not be checked for {some_of([*found.unknown])}."]
    changes = [f"{change} Run `kindlab lock`." for change in found.changes]
    return changes + (unknown if found.unknown else [])


@app.command("previous")
def fetch_previous(folder: Folder = _FOLDER) -> None:
    """Fetch the last night's report from GitHub."""
    tonight = github.WorkflowRun.from_environment("Elsewhere, give `conclude` --previous REPORT.")
    origin = previous.fetch(tonight, Night(folder).previous)
    say(f"Fetched the report of run {origin}." if origin else "There is no earlier report.")


@app.command()
@with_settings(*ASKING)
def conclude(
    flags: Flags,
    folder: Folder = _FOLDER,
    earlier: Annotated[
        Path | None,
        typer.Option("--previous", metavar="REPORT", help="Default: what `previous` fetched."),
    ] = None,
    canaries: Annotated[bool, typer.Option(help="Whether canaries were run.")] = True,
    labs: Labs = None,
    as_json: AsJson = False,
) -> None:
    """Merge the cells, compare with the last night, and write the summary and errata sheets."""
    settings, night = Settings.load(flags, labs), Night(folder)
    pins = _pins(settings)
    expected = [
        cell
        for cell in cells.of(pins)
        if canaries or not cell.canary or (cell.kubernetes and night.folder(cell).exists())
    ]
    advice = [*end_of_support.ended(pins).values(), *_moved(settings)]
    reached = conclusion.reach(night, expected, earlier, advice)
    github.append("GITHUB_STEP_SUMMARY", reached.markdown(_SUMMARY_LIMIT))
    if as_json:
        print_json(asdict(reached))
    else:
        for warning in reached.warnings:
            print(github.annotation("warning", warning))
        for problem in reached.problems:
            print(github.annotation("error", problem))
        say(f"Nightly: {reached.headline}. See {night.report / conclusion.SUMMARY}")
    raise typer.Exit(reached.status)


@app.command("issue")
def keep_issue(folder: Folder = _FOLDER) -> None:
    """Open, update or close the tracking issue, by what `conclude` found."""
    night = Night(folder)
    otherwise = f"Elsewhere, read {night.report / conclusion.SUMMARY}."
    say(issue.keep(github.WorkflowRun.from_environment(otherwise), conclusion.read(night)))


@app.command()
@with_settings("pins", "sources", "mirror", "offline", "cache")
def lint(flags: Flags) -> None:
    """Check the workflows in .github/workflows with the pinned actionlint."""
    if not (workflows := sorted(Path(".github/workflows").glob("*.y*ml"))):
        raise UsageError("There is no workflow in .github/workflows.", "Run this at the root.")
    supplier = Supplier(Settings.load(flags))
    tool = supplier.source.tool("actionlint", supplier.pins.tools["actionlint"])
    linted = process.run([tool.path, *workflows], timeout=120, check=False)
    clean = f"actionlint {tool.version} finds no fault in {len(workflows)} workflow(s)."
    say((linted.stdout + linted.stderr).rstrip() if linted.status else clean)
    raise typer.Exit(linted.status)

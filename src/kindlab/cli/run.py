"""`kindlab run`: its arguments, which make a request."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from kindlab.cli.common import AsJson, Flags, Labs, Selection, Since, with_settings
from kindlab.errors import UsageError
from kindlab.runs import in_process
from kindlab.runs.request import Request
from kindlab.settings import OPTIONS

_PYTEST = "Passed to pytest"


@with_settings(*OPTIONS)
def _request(
    flags: Flags,
    selection: Selection = None,
    changed: Since = None,
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the reports into this folder.")
    ] = None,
    cell: Annotated[
        str | None, typer.Option(metavar="NAME", help="Name this run in a merged report.")
    ] = None,
    canary: Annotated[bool, typer.Option("--canary", help="Only warn in a merged report.")] = False,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run only the I-th of N parts.")
    ] = None,
    shuffle: Annotated[
        int | None, typer.Option(metavar="SEED", min=0, help="Run in a random order.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on a blocked claim.")] = False,
    allow_blocked: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LAB/CLAIM", help="Let this page, lab or claim be blocked under --strict."
        ),
    ] = None,
    controls: Annotated[
        bool, typer.Option("--controls", help="Run the controls, each of which must fail.")
    ] = False,
    update: Annotated[
        bool, typer.Option("--update", help="Rewrite the outputs in pages that differ.")
    ] = False,
    record_known: Annotated[
        bool,
        typer.Option(
            "--record-known",
            help="Record the pages' stale steps in kindlab-known.toml, so that only new ones fail.",
        ),
    ] = False,
    jobs: Annotated[
        int | None,
        typer.Option(
            "-j",
            "--jobs",
            "-n",
            min=1,
            metavar="N",
            help="Experiments at a time. Default: three a core, up to 8.",
        ),
    ] = None,
    labs: Labs = None,
    as_json: AsJson = False,
    keyword: Annotated[
        str | None,
        typer.Option("-k", metavar="EXPR", help="Select by keyword.", rich_help_panel=_PYTEST),
    ] = None,
    exit_first: Annotated[
        bool, typer.Option("-x", help="Stop at the first failure.", rich_help_panel=_PYTEST)
    ] = False,
    last_failed: Annotated[
        bool, typer.Option("--lf", help="Rerun what failed last.", rich_help_panel=_PYTEST)
    ] = False,
    pdb: Annotated[
        bool,
        typer.Option(
            "--pdb",
            help="Debug a failure, serially and with no time limit.",
            rich_help_panel=_PYTEST,
        ),
    ] = False,
    junitxml: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.", rich_help_panel=_PYTEST)
    ] = None,
    assume: Annotated[list[str] | None, typer.Option(hidden=True)] = None,  # for `kindlab bisect`
) -> Request:
    """Run pages and experiments, and give a verdict on each."""
    return Request(
        selection or (),
        flags,
        labs=labs,
        changed=changed,
        report=report and report.expanduser(),
        cell=cell,
        canary=canary,
        shard=shard,
        shuffle=shuffle,
        strict=strict,
        allow_blocked=allow_blocked or (),
        controls=controls,
        update=update,
        record_known=record_known,
        jobs=jobs,
        json=as_json,
        keyword=keyword,
        exit_first=exit_first,
        lf=last_failed,
        pdb=pdb,
        junitxml=junitxml and junitxml.expanduser(),
        assume=assume or (),
    )


@functools.wraps(_request)
def run(**arguments: Any) -> None:
    raise typer.Exit(in_process.run(_request(**arguments)))


def request_from(arguments: Sequence[str]) -> Request:
    """For a program that passes its user's arguments on to a run."""
    parser = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    parser.command(add_help_option=False)(_request)
    try:
        request: Request = parser(list(arguments), "kindlab run", standalone_mode=False)
    except typer.TyperException as slip:
        raise UsageError(slip.format_message(), "See `kindlab run --help`.") from None
    return request

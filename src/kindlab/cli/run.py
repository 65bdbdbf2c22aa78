"""`kindlab run`: turns its arguments into pytest's, and runs pytest clear of any local set-up."""

import json
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import pytest
import typer

from kindlab.claims import ids
from kindlab.claims.claim import Claim
from kindlab.cli.common import (
    AsJson,
    Flags,
    Labs,
    Selection,
    errors,
    say,
    with_settings,
)
from kindlab.cluster import compatibility
from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.host import machine, signals
from kindlab.plugin import catalogue
from kindlab.plugin.catalogue import Catalogue
from kindlab.plugin.isolation import run_pytest
from kindlab.plugin.options import check_early
from kindlab.report import files, shards
from kindlab.report.model import FILE_NAME
from kindlab.settings import OPTIONS, Settings, as_flags
from kindlab.supply.supplier import Supplier
from kindlab.text.plain import some_of

_PYTEST = "Passed to pytest"
_PLUGINS = ("kindlab.plugin", "pytest_kind.plugin", "xdist.plugin")
_QUIET = ("--kindlab-output", "-qq", "--tb=no", "-rN", "-o", "console_output_style=classic")
_NO_MATCH = "No claim matches.", "`kindlab list` shows them all."


@with_settings(*OPTIONS)
def run(
    flags: Flags,
    selection: Selection = None,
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
        typer.Option(metavar="LAB/CLAIM", help="Let this claim be blocked under --strict."),
    ] = None,
    controls: Annotated[
        bool, typer.Option("--controls", help="Run the controls, each of which must fail.")
    ] = False,
    update: Annotated[
        bool, typer.Option("--update", help="Rewrite the outputs in pages that differ.")
    ] = False,
    jobs: Annotated[
        int | None,
        typer.Option("-j", "--jobs", "-n", min=1, metavar="N", help="Experiments at a time."),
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
        bool, typer.Option("--pdb", help="Debug a failure, serially.", rich_help_panel=_PYTEST)
    ] = False,
    junitxml: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.", rich_help_panel=_PYTEST)
    ] = None,
) -> None:
    """Run pages and experiments, and give a verdict on each."""
    report, junitxml = (path and path.expanduser() for path in (report, junitxml))
    with files.set_aside(report, junitxml):
        signals.release()
        supplier, part = Supplier(Settings.load(flags, labs)), shards.parse(shard)
        check_early(
            supplier, report
        )  # the plugin would too, but only after its workers had started
        if junitxml:
            _check_writable(junitxml)
        chosen = _chosen(supplier.settings, selection or [], controls)
        allow_blocked = _as_ids(allow_blocked or [], chosen, supplier.settings)
        claims = [claim for claim in chosen.claims if claim.control or not controls]
        if any("api" in claim.all_needs for claim in claims):
            compatibility.check_early(supplier)
        most = math.ceil(len(claims) / part.count) if part else len(claims)
        workers = 1 if pdb else min(jobs or _default_jobs(claims), most)
        own = {"strict": strict, "controls": controls, "canary": canary, "pdb": pdb}
        own["update_pages"] = update
        valued = {"report": report, "junitxml": junitxml, "cell": cell, "shard": shard}
        arguments = [
            *as_flags({**flags, **own, **valued, "lf": last_failed}),
            *(f"--allow-blocked={claim_id}" for claim_id in allow_blocked),
            *([] if shuffle is None else [f"--shuffle={shuffle}"]),
            *(["-x"] if exit_first else []),
            *(["-k", keyword] if keyword else []),
            *([f"--numprocesses={workers}", "--maxschedchunk=1"] if workers > 1 else []),
        ]
        status = _pytest(arguments, chosen, supplier, as_json)
    raise typer.Exit(status)


def _check_writable(junitxml: Path) -> None:
    files.make_folder(junitxml.parent, "--junitxml")
    if junitxml.is_dir() or not os.access(
        junitxml if junitxml.exists() else junitxml.parent, os.W_OK
    ):
        raise UsageError(f"Cannot write the --junitxml file {junitxml}.", "Choose another.")


def _chosen(settings: Settings, selection: list[str], controls: bool) -> Catalogue:
    chosen, refused_elsewhere = catalogue.chosen(settings, selection)
    if chosen.idle_pages:
        say(f"Left out, since they have no command: {some_of(chosen.idle_pages)}", "yellow", errors)
    if not any(claim.control or not controls for claim in chosen.claims):
        chosen.check_loaded()
        raise UsageError(*_NO_MATCH)
    for refusal in refused_elsewhere:
        say(f"Left out, since it was not asked for: {refusal}", "yellow", errors)
    return chosen


def _as_ids(names: list[str], chosen: Catalogue, settings: Settings) -> list[str]:
    """A lab's name stays as it is. A page's path, or a folder's, becomes the pages' ids."""
    if all(any(ids.is_among(claim.id, [name]) for claim in chosen.claims) for name in names):
        return names
    named = catalogue.chosen(settings, names)[0].claims
    return list(dict.fromkeys([*names, *(claim.id for claim in named if claim.is_page)]))


def _default_jobs(claims: list[Claim]) -> int:
    cores = os.cpu_count() or 1
    if all(claim.is_page for claim in claims):  # they take turns on the cluster
        return 1
    # Experiments on a cluster mostly wait; a worker pays off only after several of the others.
    if any("api" in claim.all_needs for claim in claims):
        return min(2 * cores + 1, 8)
    return min(cores, 1 + len(claims) // 10)


def _pytest(arguments: list[str], chosen: Catalogue, supplier: Supplier, as_json: bool) -> int:
    machine.relax_timers()
    with supplier.cache.own_scratch() as scratch:
        (scratch / "chosen").write_text(json.dumps([entry.node_id for entry in chosen.entries]))
        private = [f"--kindlab-select={scratch / 'chosen'}", f"--kindlab-report-copy={scratch}"]
        private += [f"--basetemp={scratch / 'tmp'}", f"--kindlab-pages={scratch / 'pages'}"]
        (scratch / "pages").write_text(json.dumps([c.file for c in chosen.claims if c.is_page]))
        chosen.labs.mkdir(parents=True, exist_ok=True)
        with _stdout_to_stderr() if as_json else nullcontext():
            status = run_pytest(
                chosen.labs, supplier.settings, _PLUGINS, [*_QUIET, *private, *arguments]
            )
        if has_report := (scratch / FILE_NAME).exists():
            print((scratch / FILE_NAME).read_text() if as_json else "", end="")
    if status == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise UsageError(*_NO_MATCH)
    if status == pytest.ExitCode.USAGE_ERROR:
        raise UsageError("Nothing was run.")  # pytest has said why
    if status in {pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED} and not has_report:
        raise EnvironmentFailure("The run ended without a report, so nothing has been judged.")
    return status


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    real = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(real, 1)
        os.close(real)

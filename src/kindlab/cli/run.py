"""`kindlab run`: turns its arguments into pytest's, and runs pytest clear of any local set-up."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from kindlab.claims import catalogue
from kindlab.cli.common import AsJson, Flags, Labs, with_settings
from kindlab.cli.listing import Selection, labs_folder
from kindlab.cluster import compatibility
from kindlab.errors import UsageError
from kindlab.host import machine
from kindlab.report import files, shards
from kindlab.report.model import FILE_NAME
from kindlab.settings import OPTIONS, Settings, option_flag
from kindlab.supply.cache import Cache, fingerprint
from kindlab.supply.supplier import Supplier

_PYTEST = "Passed to pytest"
_PLUGINS = ("kindlab.plugin", "pytest_kind.plugin", "xdist.plugin")
_QUIET = ("--kindlab-output", "-qq", "--tb=no", "-rN", "-o", "console_output_style=classic")
_PYTEST_USAGE_ERROR, _NOTHING_SELECTED = 4, 5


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
    """Run experiments, and give a verdict on each claim."""
    supplier, folder = _checked(Settings.load(flags), report), labs_folder(labs)
    entries = catalogue.read(folder)
    catalogue.select(entries, allow_blocked or [])
    chosen = [
        e for e in catalogue.select(entries, selection or []) if e.claim.control or not controls
    ]
    if any("api" in entry.claim.all_needs for entry in chosen):
        compatibility.check_early(supplier)
    cache, part = supplier.cache, shards.parse(shard)
    most = math.ceil(len(chosen) / part.count) if part else len(chosen)
    workers = 1 if pdb else min(jobs or _default_jobs(chosen), most)
    switches = {"--strict": strict, "--controls": controls, "-x": exit_first, "--pdb": pdb}
    switches |= {"--lf": last_failed, "--canary": canary}
    valued = {"--report": report, "--junitxml": junitxml, "--kindlab-labs": labs}
    valued |= {
        "--cell": cell,
        "--shard": shard,
        "--shuffle": None if shuffle is None else str(shuffle),
    }
    arguments = [
        *(flag for flag, is_on in switches.items() if is_on),
        *(f"{flag}={value}" for flag, value in valued.items() if value),
        *(f"--allow-blocked={claim_id}" for claim_id in allow_blocked or []),
        *(option_flag(n) if v is True else f"{option_flag(n)}={v}" for n, v in flags.items() if v),
        *(["-k", keyword] if keyword else []),
        *([f"--numprocesses={workers}", "--maxschedchunk=1"] if workers > 1 else []),
    ]
    with cache.own_scratch() as scratch:
        arguments += [f"--kindlab-report-copy={scratch}"] if as_json else []
        with _stdout_to_stderr() if as_json else nullcontext():
            status = _pytest(arguments, chosen, folder, cache, scratch)
        if (scratch / FILE_NAME).exists():
            print((scratch / FILE_NAME).read_text(), end="")
    if status == _NOTHING_SELECTED:
        raise UsageError("No claim matches.", "`kindlab list` shows them all.")
    raise typer.Exit(UsageError.exit_status if status == _PYTEST_USAGE_ERROR else status)


def _checked(settings: Settings, report: Path | None) -> Supplier:
    """The plugin would find the same mistakes, but only after its workers had started."""
    supplier = Supplier(settings)
    if settings.helm_bin:
        _ = supplier.helm
    if report:
        files.make_folder(report.expanduser())
    return supplier


def _default_jobs(chosen: list[catalogue.Entry]) -> int:
    cores = os.cpu_count() or 1
    # Experiments on a cluster mostly wait; a worker pays off only after several of the others.
    if any("api" in entry.claim.all_needs for entry in chosen):
        return min(2 * cores + 1, 8)
    return min(cores, 1 + len(chosen) // 10)


def _pytest(
    arguments: list[str], chosen: list[catalogue.Entry], labs: Path, cache: Cache, scratch: Path
) -> int:
    if not chosen:
        return _NOTHING_SELECTED
    # Through the environment as well, for xdist's workers.
    os.environ["PYTHONDONTWRITEBYTECODE"] = os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    sys.dont_write_bytecode = True
    machine.relax_timers()
    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(name, None)
    (scratch / "pytest.ini").touch()
    import pytest

    return pytest.main(
        [
            *(word for plugin in _PLUGINS for word in ("-p", plugin)),
            *("-c", str(scratch / "pytest.ini"), f"--rootdir={labs}", f"--confcutdir={labs}"),
            *("-o", f"cache_dir={cache.root / 'pytest' / fingerprint(labs)}"),
            *(f"--basetemp={scratch / 'tmp'}", "--import-mode=importlib"),
            *_QUIET,
            *arguments,
            *(f"{entry.file}::{entry.function}" for entry in chosen),
        ]
    )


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

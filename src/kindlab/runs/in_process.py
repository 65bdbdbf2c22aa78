"""Runs a request in this process: it checks it, and hands it to pytest and the plugin."""

import json
import math
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

import pytest

from kindlab.claims import ids
from kindlab.claims.claim import Claim
from kindlab.cluster import compatibility
from kindlab.cluster.records import Cluster
from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.host import engine, machine, progress, signals
from kindlab.pages.library import Library
from kindlab.plugin import catalogue
from kindlab.plugin.catalogue import Catalogue
from kindlab.plugin.isolation import run_pytest
from kindlab.plugin.options import check_early
from kindlab.report import files, shards
from kindlab.report.model import FILE_NAME, Changed
from kindlab.runs import pytest_plugin
from kindlab.runs.request import Request
from kindlab.settings import Settings, as_flags
from kindlab.supply.supplier import Supplier
from kindlab.text.plain import some_of

_PLUGINS = (pytest_plugin.__name__, "xdist.plugin")
_QUIET = ("--kindlab-output", "-qq", "--tb=no", "-rN", "-o", "console_output_style=classic")
_NO_MATCH = "No claim matches.", "`kindlab list` shows them all."


def run(request: Request) -> int:
    """Returns the exit status."""
    with files.set_aside(request.report, request.junitxml), ExitStack() as stack:
        signals.release()
        supplier = Supplier(Settings.load(request.settings, request.labs))
        part = shards.parse(request.shard)
        # The plugin would too, but only after its workers had started.
        check_early(supplier, request.report)
        if request.junitxml:
            _check_writable(request.junitxml)
        if name := supplier.settings.cluster_name:
            cache = supplier.cache.root
            stack.enter_context(engine.asking_ahead(Cluster.within(cache, name).kept_in, cache))
        library = Library(supplier.course)
        chosen = _chosen(supplier.settings, library, list(request.selection), request.controls)
        allow_blocked = _as_ids(list(request.allow_blocked), chosen, supplier.settings)
        claims = [claim for claim in chosen.claims if claim.control or not request.controls]
        changed = None
        if request.changed is not None:
            from kindlab.changes.selection import divide  # late, since most runs can spare it

            changed = divide(claims, request.changed, supplier.settings, library)
            chosen = chosen.keeping(changed.touched)
            claims = chosen.claims
        if any("api" in claim.all_needs for claim in claims):
            compatibility.check_early(supplier)
        most = math.ceil(len(claims) / part.count) if part else len(claims)
        workers = 1 if request.pdb else min(request.jobs or _default_jobs(claims), most)
        arguments = [
            *_for_pytest(request),
            *as_flags({"allow_blocked": allow_blocked}),
            # The source in which a named release was found is not chosen a second time.
            *as_flags({"sources": supplier.named_releases and supplier.source.name}),
            *([f"--numprocesses={workers}", "--maxschedchunk=1"] if workers > 1 else []),
        ]
        return _pytest(arguments, chosen, changed, supplier, request.json)


def _for_pytest(request: Request) -> list[str]:
    names = ("report", "cell", "canary", "shard", "strict", "controls", "lf", "pdb", "junitxml")
    own = {name: getattr(request, name) for name in names} | {"update_pages": request.update}
    own["record_known"] = request.record_known
    own["kindlab_assume"] = request.assume
    return [*as_flags({**request.settings, **own}), *request.ordering()]


def _check_writable(junitxml: Path) -> None:
    files.make_folder(junitxml.parent, "--junitxml")
    if junitxml.is_dir() or not os.access(
        junitxml if junitxml.exists() else junitxml.parent, os.W_OK
    ):
        raise UsageError(f"Cannot write the --junitxml file {junitxml}.", "Choose another.")


def _chosen(
    settings: Settings, library: Library, selection: list[str], controls: bool
) -> Catalogue:
    chosen, refused_elsewhere = catalogue.chosen(settings, selection, library)
    if chosen.idle_pages:
        progress.say(f"Left out, since they have no command: {some_of(chosen.idle_pages)}")
    if not any(claim.control or not controls for claim in chosen.claims):
        chosen.check_loaded()
        raise UsageError(*_NO_MATCH)
    for refusal in refused_elsewhere:
        progress.say(f"Left out, since it was not asked for: {refusal}")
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
        return min(3 * cores, 8)
    return min(cores, 1 + len(claims) // 10)


def _pytest(
    arguments: list[str],
    chosen: Catalogue,
    changed: Changed | None,
    supplier: Supplier,
    as_json: bool,
) -> int:
    machine.relax_timers()
    with supplier.cache.own_scratch() as scratch:
        (scratch / "chosen").write_text(json.dumps([entry.node_id for entry in chosen.entries]))
        private = [f"--kindlab-select={scratch / 'chosen'}", f"--kindlab-report-copy={scratch}"]
        private += [f"--basetemp={scratch / 'tmp'}", f"--kindlab-pages={scratch / 'pages'}"]
        pages = [str(it.file) for it in chosen.entries if it.claim and it.claim.is_page]
        (scratch / "pages").write_text(json.dumps(pages))
        if changed:
            (scratch / "changed").write_text(json.dumps(vars(changed)))
            private.append(f"--kindlab-changed={scratch / 'changed'}")
        chosen.labs.mkdir(parents=True, exist_ok=True)
        uses_pytest_kind = any("kind_cluster" in entry.fixtures for entry in chosen.entries)
        plugins = ("pytest_kind.plugin", *_PLUGINS) if uses_pytest_kind else _PLUGINS
        with _stdout_to_stderr() if as_json else nullcontext():
            status = run_pytest(
                chosen.labs, supplier.settings, plugins, [*_QUIET, *private, *arguments]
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

"""The plugin's command-line options, and what they add up to."""

import argparse
import json
import math
import shlex
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from kindlab.claims import ids
from kindlab.claims.claim import Claim
from kindlab.claims.verdict import Verdict
from kindlab.errors import UsageError
from kindlab.plugin.collection import course_file
from kindlab.report import files, shards
from kindlab.report.model import Changed, Result, Shard
from kindlab.resources import LABS
from kindlab.settings import OPTIONS, Settings, as_flags, option_flag
from kindlab.supply.supplier import Supplier

# pytest-kind defines these two, and this default.
_OF_PYTEST_KIND = ("cluster_name", "keep_cluster")
NO_LABS = "pytest-without-labs"  # in the cache: empty folders, from which a run of pages starts
_ITS_DEFAULT_NAME = "pytest-kind"
_TIME_LIMITS = {"fast": 600, "lesson": 1800}
_RUN_OPTIONS = pytest.StashKey["RunOptions"]()


@dataclass(frozen=True)
class RunOptions:
    settings: Settings
    labs: Path | None
    report: Path | None
    report_copy: Path | None
    controls: bool
    strict: bool
    allow_blocked: frozenset[str]
    own_output: bool
    cell: str | None
    canary: bool
    shard: Shard | None
    shuffle: int | None
    is_debugging: bool
    update: bool
    changed: Changed | None
    record_known: bool

    def forbids_blocking(self, claim_id: str) -> bool:
        return self.strict and not ids.is_among(claim_id, self.allow_blocked)

    def time_limit_of(self, claim: Claim) -> float:
        given = filter(None, [claim.time_limit, self.settings.time_limit])
        return (
            math.inf if self.is_debugging else max(given, default=_TIME_LIMITS[self.settings.pace])
        )

    def result_for(self, claim: Claim) -> Result:
        """As it stands until the claim has been judged."""
        labs = self.labs or Path(claim.file).parent.parent
        flags = self.settings.flags(OPTIONS)
        has_own_labs = labs != LABS and not claim.is_page
        flags += as_flags({"labs": has_own_labs and labs, "controls": self.controls})
        return Result(
            claim.id,
            Verdict.ERROR,
            statement=claim.statement,
            section=claim.section,
            needs=list(claim.needs),
            notes=list(claim.notes),
            control=claim.control.change if self.controls and claim.control else None,
            source={"file": claim.id, "line": claim.line} if claim.is_page else None,
            rerun=shlex.join(["kindlab", "run", claim.id, *flags]),
        )


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kindlab")
    for name, option in OPTIONS.items():
        if name in _OF_PYTEST_KIND:
            continue
        flag, dest = option_flag(name), f"kindlab_{name}"
        if option.metavar:
            action, words = "append" if option.may_repeat else "store", option.help
            group.addoption(
                flag,
                dest=dest,
                action=action,
                metavar=option.metavar,
                help=words or argparse.SUPPRESS,
            )
        else:
            group.addoption(flag, dest=dest, action="store_true", help=option.help)
    group.addoption("--report", metavar="DIR", help="Write the reports into this folder.")
    group.addoption("--cell", metavar="NAME", help="Name this run in a merged report.")
    group.addoption("--canary", action="store_true", help="Only warn in a merged report.")
    group.addoption("--shard", metavar="I/N", help="Run only the I-th of N parts.")
    group.addoption("--shuffle", type=int, metavar="SEED", help="Run in a random order.")
    group.addoption("--controls", action="store_true", help="Run each claim's control instead.")
    group.addoption(
        "--update-pages", action="store_true", help="Rewrite the outputs in pages that differ."
    )
    group.addoption(
        "--record-known", action="store_true", help="Record the pages' stale steps as known."
    )
    group.addoption(
        "--allow-blocked",
        action="append",
        default=[],
        metavar="LAB/CLAIM",
        help="Let this claim be blocked under --strict.",
    )
    # What `kindlab run` tells the plugin.
    group.addoption("--kindlab-output", action="store_true", help=argparse.SUPPRESS)
    group.addoption("--kindlab-assume", action="append", default=[], help=argparse.SUPPRESS)
    group.addoption("--kindlab-changed", type=Path, help=argparse.SUPPRESS)
    group.addoption("--kindlab-select", type=Path, help=argparse.SUPPRESS)
    group.addoption("--kindlab-report-copy", type=Path, help=argparse.SUPPRESS)


def run_options(config: pytest.Config) -> RunOptions:
    if _RUN_OPTIONS not in config.stash:
        try:
            config.stash[_RUN_OPTIONS] = _read(config)
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
    return config.stash[_RUN_OPTIONS]


def check_early(supplier: Supplier, report: Path | None) -> None:
    """Refuses, before any work is begun, what would spoil the run."""
    if sys.flags.optimize:
        raise UsageError(
            "Python is optimizing, and so would skip the asserts in a lab's helpers.",
            "Unset PYTHONOPTIMIZE, and leave out -O.",
        )
    if supplier.settings.helm_bin:
        _ = supplier.helm
    supplier.check_releases()
    if report:
        files.make_folder(report)


def _read(config: pytest.Config) -> RunOptions:
    given = {
        name: config.getoption(name if name in _OF_PYTEST_KIND else f"kindlab_{name}", None)
        for name in OPTIONS
    }
    if given["cluster_name"] == _ITS_DEFAULT_NAME:
        given["cluster_name"] = None
    report, labs = config.getoption("report"), config.getoption("kindlab_labs")
    labs = None if labs and labs.parent.name == NO_LABS else labs
    changed = config.getoption("kindlab_changed")
    return RunOptions(
        settings=replace(
            Settings.load(given), labs=None if labs == LABS else labs, course=course_file(config)
        ),
        labs=labs,
        report=Path(report).expanduser().resolve() if report else None,
        report_copy=config.getoption("kindlab_report_copy"),
        controls=config.getoption("controls"),
        strict=bool(config.getoption("strict", False)),
        allow_blocked=frozenset(config.getoption("allow_blocked")),
        own_output=config.getoption("kindlab_output"),
        cell=" ".join((config.getoption("cell") or "").split()) or None,
        canary=config.getoption("canary"),
        shard=shards.parse(config.getoption("shard")),
        shuffle=config.getoption("shuffle"),
        update=config.getoption("update_pages"),
        changed=changed and Changed(**json.loads(changed.read_text())),
        record_known=config.getoption("record_known"),
        is_debugging=config.getoption("usepdb", False) or config.getoption("trace", False),
    )

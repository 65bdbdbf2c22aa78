"""The plugin's command-line options, and what they add up to."""

import argparse
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest

from kindlab.errors import UsageError
from kindlab.report import shards
from kindlab.report.model import Shard, is_among
from kindlab.settings import OPTIONS, Settings, option_flag

# pytest-kind defines these two, and this default.
_OF_PYTEST_KIND = ("cluster_name", "keep_cluster")
_ITS_DEFAULT_NAME = "pytest-kind"
_CHOICES = pytest.StashKey["Choices"]()


@dataclass(frozen=True)
class Choices:
    settings: Settings
    flags: tuple[str, ...]  # as typed, to repeat them in a command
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

    def forbids_blocking(self, claim_id: str) -> bool:
        return self.strict and not is_among(claim_id, self.allow_blocked)

    def rerun_command(self, claim_id: str) -> str:
        return shlex.join(["kindlab", "run", claim_id, *self.flags])


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kindlab")
    for name, option in OPTIONS.items():
        if name in _OF_PYTEST_KIND:
            continue
        flag, dest = option_flag(name), f"kindlab_{name}"
        if option.metavar:
            group.addoption(flag, dest=dest, metavar=option.metavar, help=option.help)
        else:
            group.addoption(flag, dest=dest, action="store_true", help=option.help)
    group.addoption("--report", metavar="DIR", help="Write the reports into this folder.")
    group.addoption("--cell", metavar="NAME", help="Name this run in a merged report.")
    group.addoption("--canary", action="store_true", help="Only warn in a merged report.")
    group.addoption("--shard", metavar="I/N", help="Run only the I-th of N parts.")
    group.addoption("--shuffle", type=int, metavar="SEED", help="Run in a random order.")
    group.addoption("--controls", action="store_true", help="Run each claim's control instead.")
    group.addoption(
        "--allow-blocked",
        action="append",
        default=[],
        metavar="LAB/CLAIM",
        help="Let this claim be blocked under --strict.",
    )
    # What `kindlab run` tells the plugin.
    group.addoption("--kindlab-output", action="store_true", help=argparse.SUPPRESS)
    group.addoption("--kindlab-labs", help=argparse.SUPPRESS)
    group.addoption("--kindlab-report-copy", type=Path, help=argparse.SUPPRESS)


def choices(config: pytest.Config) -> Choices:
    if _CHOICES not in config.stash:
        try:
            config.stash[_CHOICES] = _read(config)
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
    return config.stash[_CHOICES]


def _read(config: pytest.Config) -> Choices:
    given = {
        name: config.getoption(name if name in _OF_PYTEST_KIND else f"kindlab_{name}", None)
        for name in OPTIONS
    }
    if given["cluster_name"] == _ITS_DEFAULT_NAME:
        given["cluster_name"] = None
    report, controls = config.getoption("report"), config.getoption("controls")
    labs = config.getoption("kindlab_labs")
    flags = [
        option_flag(name) if value is True else f"{option_flag(name)}={value}"
        for name, value in {**given, "labs": labs, "controls": controls}.items()
        # A mirror's address may hold a password, and the flags go into the report.
        if value and not (OPTIONS.get(name) and OPTIONS[name].metavar == "URL" and "@" in value)
    ]
    return Choices(
        settings=Settings.load(given),
        flags=tuple(flags),
        report=Path(report).expanduser().resolve() if report else None,
        report_copy=config.getoption("kindlab_report_copy"),
        controls=controls,
        strict=bool(config.getoption("strict", False)),
        allow_blocked=frozenset(config.getoption("allow_blocked")),
        own_output=config.getoption("kindlab_output"),
        cell=" ".join((config.getoption("cell") or "").split()) or None,
        canary=config.getoption("canary"),
        shard=shards.parse(config.getoption("shard")),
        shuffle=config.getoption("shuffle"),
    )

"""One claim's experiment while it runs: what its fixtures, its watchdog and its verdict share."""

import inspect
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from kindlab.claims.claim import Claim
from kindlab.claims.observation import AsWritten
from kindlab.claims.verdict import Verdict
from kindlab.cluster.fault_log import FaultLog
from kindlab.cluster.health import WORKERS
from kindlab.drive.api import Api
from kindlab.drive.evidence import Evidence
from kindlab.drive.footprint import CHANGES_NODES, HANDLES_NODES
from kindlab.errors import EnvironmentFailure
from kindlab.plugin.collection import claim_in
from kindlab.plugin.options import run_options
from kindlab.plugin.session import channel_of
from kindlab.report.model import Result

_EXPERIMENT = pytest.StashKey["Experiment"]()


@dataclass
class Experiment:
    claim: Claim
    result: Result
    faults: FaultLog
    evidence: Evidence = field(default_factory=Evidence)
    began: float | None = None  # None while it waits for its needs or its turn
    api: Api | None = None  # once it has a namespace
    since: str = ""  # when that was made, by the cluster's clock
    abort: EnvironmentFailure | None = None  # why the watchdog ended it
    as_written: AsWritten | None = None  # if it observes its errata
    has_read_control: bool = False
    may_change_nodes: bool = False  # it then has the cluster to itself
    has_turn: bool = False
    limit_began: float = 0  # each page of a sequence has the time limit to itself
    # Of a page: from its first step to each stale one. What kindlab does around them is no cause.
    stale_spans: list[tuple[float, float]] | None = None
    only_warns: bool = False  # of a page whose output differs

    @property
    def depends_on(self) -> frozenset[str]:
        """The needs whose faults bear on it. A worker that it stops, or waits behind, is none."""
        needs, is_its_doing = self.claim.all_needs, self.evidence.footprint.has_handled_nodes
        return needs | (
            {WORKERS} if "pods" in needs and self.has_turn and not is_its_doing else set()
        )

    @property
    def went_wrong(self) -> bool:
        return self.result.verdict in {Verdict.BROKEN, Verdict.ERROR}

    @property
    def other_namespaces(self) -> list[str]:
        return sorted(self.evidence.footprint.namespaces - {self.result.namespace})

    def begin(self) -> None:
        self.began = time.monotonic()

    def limit_from_now(self) -> None:
        self.limit_began = time.monotonic()


def experiment_of(item: pytest.Item) -> Experiment:
    if _EXPERIMENT not in item.stash:
        if not (claim := claim_in(item)):
            pytest.fail("kindlab's fixtures serve only tests marked with @claim.", pytrace=False)
        result = run_options(item.config).result_for(claim)
        item.stash[_EXPERIMENT] = Experiment(
            claim, result, channel_of(item.config).faults, may_change_nodes=may_change_nodes(item)
        )
    return item.stash[_EXPERIMENT]


def may_change_nodes(item: pytest.Item) -> bool:
    """By its fixtures, and by the commands that stand in the test itself."""
    if not isinstance(item, pytest.Function):
        return False
    constants = inspect.unwrap(item.function).__code__.co_consts
    text = "\n".join(
        each for each in constants if isinstance(each, str) and each != item.function.__doc__
    )
    return "nodes" in item.fixturenames or bool(
        CHANGES_NODES.search(text) or HANDLES_NODES.search(text)
    )


def manifests_of(test_file: Path) -> Path | None:
    """manifests/LAB/, beside the labs folder. A lab's subfolder shares it."""
    beside = (lab.parent.parent / "manifests" / lab.name for lab in test_file.parents[:3])
    return next(
        (folder for folder in beside if folder.name != "manifests" and folder.is_dir()), None
    )

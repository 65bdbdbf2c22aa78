"""Gathers what becomes of each selected claim, and makes the report of it."""

import time
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import pytest

from kindlab.claims.claim import Claim
from kindlab.lessons import citations
from kindlab.lessons.citations import Citation
from kindlab.lessons.folder import Lessons
from kindlab.plugin.options import RunOptions
from kindlab.report.model import Report, Result


class Results:
    def __init__(self, options: RunOptions) -> None:
        self.selection: dict[str, Claim] = {}  # by node id
        self.unsharded: list[Claim] = []  # the selection, with what other shards take of it
        self.troubles: list[str] = []
        self.cell = options.cell
        self._options = options
        self._results: dict[str, Result] = {}
        self._citations: dict[str, Citation] = {}
        self._started = datetime.now(UTC), time.monotonic()

    def read_lessons(self) -> None:
        """Ahead of the run, which a file that cannot be read would else spoil at its end."""
        self._citations = citations.of(self.selection.values(), Lessons(self._options.settings))

    def add(self, report: pytest.TestReport) -> Result | None:
        """Returns the claim's result once it is final."""
        if not (claim := self.selection.get(report.nodeid)):
            if report.failed and self._options.own_output:
                self.troubles.append(f"The test {report.nodeid} fails, and has no @claim.")
            return None
        if fields := getattr(report, "kindlab", None):
            self._results[claim.id] = Result(**fields)
        elif report.failed:  # xdist's own report of a worker that died
            died = "The process that ran the experiment died."
            self._results[claim.id] = replace(self._options.result_for(claim), reason=died)
        if (result := self._results.get(claim.id)) and (cited := self._citations.get(claim.id)):
            result.lesson = cited.lesson
            result.cite(cited.passages)
        return None if report.when in {"setup", "call"} else result

    def report(self, environment: dict[str, Any], *, interrupted: bool) -> Report:
        selected, options = set(self.selection.values()), self._options
        ids = [claim.id for claim in self.unsharded if claim in selected]  # in the labs' own order
        everything = [claim.id for claim in self.unsharded]
        return Report(
            environment=environment | {"pace": options.settings.pace},
            started=self._started[0].isoformat(timespec="seconds"),
            seconds=round(time.monotonic() - self._started[1], 1),
            controls=options.controls,
            interrupted=interrupted,
            claims=[self._results[claim_id] for claim_id in ids if claim_id in self._results],
            not_run=[claim_id for claim_id in ids if claim_id not in self._results],
            cell=self.cell,
            shard=options.shard and replace(options.shard, selection=everything),
            canary=options.canary,
            strict=options.strict,
            allow_blocked=sorted(options.allow_blocked),
            troubles=list(self.troubles),
            changed=options.changed,
        )

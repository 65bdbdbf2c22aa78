"""What the controller prints: progress and a summary, and under `kindlab run` each verdict too."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from rich.console import Console
from rich.text import Text

from kindlab.claims import ids
from kindlab.claims.claim import Claim
from kindlab.cluster.records import Cluster
from kindlab.host import streams
from kindlab.plugin.options import RunOptions
from kindlab.report import files, steps, terminal
from kindlab.report.live import LiveDisplay
from kindlab.report.model import Changed, Report, Result


class Output:
    def __init__(self, console: Console, config: pytest.Config, options: RunOptions) -> None:
        self.display = LiveDisplay(console)
        self._console = console
        self._settings = options.settings
        self._is_ours = options.own_output
        self._may_spin = options.own_output and not config.getoption("usepdb")
        self._spinning = ExitStack()
        self._running: list[str] = []
        self._left = 0

    @classmethod
    @contextmanager
    def opened(cls, config: pytest.Config, options: RunOptions) -> Iterator["Output"]:
        # A copy of the real standard output, which stays ours while pytest captures a test's.
        with os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace") as stream:
            width = None if stream.isatty() else 100
            yield cls(
                Console(file=streams.guarded(stream), width=width, highlight=False), config, options
            )

    def expect(self, claims: int) -> None:
        self._left = claims

    def announce(self, changed: Changed | None, selected: list[Claim]) -> None:
        if changed:
            terminal.show_changed(self._console, changed)
            if changed.touched and not selected:
                self._console.print("None of those that it touches matches -k or --lf.")

    def start_spinning(self) -> None:
        if self._may_spin:
            self._spinning.enter_context(self.display.spinning("Running"))

    def stop_spinning(self) -> None:
        self._spinning.close()

    def started(self, claim_id: str) -> None:
        self._running.append(claim_id)
        self._show_running()

    def finished(self, result: Result) -> None:
        self._running = [claim_id for claim_id in self._running if claim_id != result.id]
        self._left -= 1
        self._show_running()
        if self._is_ours:
            self._console.print(terminal.claim_line(result), soft_wrap=True)

    def conclude(
        self, report: Report, path: Path | None, cluster: Cluster | None, recorded: str
    ) -> None:
        if self._is_ours:
            terminal.show_failures(self._console, report)
        terminal.show_summary(self._console, report)
        terminal.show_no_longer_known(self._console, report, is_recorded=bool(recorded))
        self._console.print()
        lines = [files.whereabouts(path)] if path else []
        lines += [recorded] if recorded else []
        if cluster and cluster.is_kept:
            lines += [
                f"The cluster {cluster.name} is kept.",
                f"  Reach it:  {self._settings.command('up', cluster.name)}",
                f"  Delete it: {self._settings.command('down', cluster.name)}",
            ]
        for line in lines:
            self._console.print(Text(line), soft_wrap=True)

    def annotate(self, report: Report, claims: Iterable[Claim]) -> None:
        """On GitHub, beside the lines of a page that are stale."""
        files_of = {claim.id: claim.file for claim in claims}
        for result in report.claims if os.environ.get("GITHUB_ACTIONS") == "true" else ():
            is_failing = report.fails_on(result) and not report.canary
            for line in steps.annotations(result, files_of[result.id], is_failing=is_failing):
                print(line, file=self._console.file, flush=True)

    def _show_running(self) -> None:
        names = ", ".join(map(ids.name_of, self._running))
        self.display.detail(f"{self._left} to go: {names}")

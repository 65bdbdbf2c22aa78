"""The one process of a run that prepares the bench, gathers the verdicts and cleans up."""

import contextlib
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any

import pytest

from kindlab.claims.claim import Claim
from kindlab.claims.verdict import Verdict
from kindlab.cluster import health
from kindlab.cluster.bench import Bench
from kindlab.cluster.preparation import Preparation
from kindlab.drive.api import Api
from kindlab.errors import KindlabError, UsageError
from kindlab.host import progress, signals
from kindlab.plugin.handoff import FOLDER_KEY, Handoff
from kindlab.plugin.options import Choices
from kindlab.plugin.output import Output
from kindlab.plugin.overlap import Overlap
from kindlab.report import document, files
from kindlab.report.model import FILE_NAME, Report, Result, label_of
from kindlab.report.redaction import redacted
from kindlab.supply.cache import Cache
from kindlab.supply.supplier import Supplier

DEFAULT_REPORT = "last-report"
_ENVIRONMENT_FAILED = 3


class Controller:
    def __init__(self, config: pytest.Config, choices: Choices) -> None:
        self.selection: dict[str, Claim] = {}
        self.unsharded: list[Claim] = []  # the selection, with what other shards take of it
        self._cell = choices.cell
        self._choices = choices
        self._reporter: Any = None
        self._cache = Cache(choices.settings.cache)
        self._results: dict[str, Result] = {}
        self._started = datetime.now(UTC), time.monotonic()
        self._preparation: Preparation | None = None
        self._is_watching = False
        self._troubles: list[str] = []
        self._interrupts = signals.Interrupts(on_first=lambda: self.handoff.call_off())
        self._cluster = ExitStack()
        self._resources = ExitStack()
        self._output = self._resources.enter_context(Output.opened(config, choices))
        config.add_cleanup(self._resources.close)
        config.add_cleanup(self._cluster.close)

    @cached_property
    def handoff(self) -> Handoff:
        return Handoff(self._resources.enter_context(self._cache.own_scratch()))

    @cached_property
    def _supplier(self) -> Supplier:
        return Supplier(self._choices.settings)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._reporter = session.config.pluginmanager.get_plugin("terminalreporter")
        announcer = session.config.pluginmanager.get_plugin("terminaldistreporter")
        if announcer and self._choices.own_output:
            # xdist would say "bringing up nodes", which here reads as being about the cluster.
            announcer.write_line = announcer.rewrite = lambda *args, **kwargs: None
        # Under plain pytest the session may hold other tests, whose loop is left as it is.
        if self._choices.own_output and session.config.pluginmanager.has_plugin("dsession"):
            with self._ending_on_error():
                session.config.pluginmanager.register(Overlap(self.handoff, self._prepare))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        with self._ending_on_error():
            node.workerinput[FOLDER_KEY] = str(self.handoff.folder)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        if not self.unsharded:
            self.selection, self.unsharded = self.handoff.selection()
            self._output.expect(len(self.selection))
            if not self._choices.own_output:
                self._prepare()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        self._output.expect(len(self.selection))
        if not session.config.option.collectonly and not session.testsfailed:
            self._prepare()
        try:
            return (yield)
        finally:
            self._output.stop_spinning()

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if claim := self.selection.get(nodeid):
            self._output.started(claim.id)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not (claim := self.selection.get(report.nodeid)):
            return
        if fields := getattr(report, "kindlab", None):
            self._results[claim.id] = Result(**fields)
        elif report.failed:  # xdist's own report of a worker that died
            self._results[claim.id] = Result(claim.id, Verdict.ERROR, reason=report.longreprtext)
        if report.when not in {"setup", "call"} and claim.id in self._results:
            self._output.finished(self._results[claim.id])

    @pytest.hookimpl(trylast=True)
    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if self._choices.own_output and excinfo.type is KeyboardInterrupt and self._reporter:
            # The summary says so. pytest would add the line of our signal handler, as if a crash.
            self._reporter._report_keyboardinterrupt = lambda: None

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        if not self._preparation:
            return (yield)
        # Raised once the report is safe and the cluster is gone, only to be noted.
        with contextlib.suppress(KeyboardInterrupt), signals.deferred():
            try:
                # Workers end, and an interrupted experiment is torn down, while the cluster lives.
                with contextlib.suppress(KindlabError):
                    yield
            finally:
                self._finish(self._preparation)
        session.exitstatus = self._exit_status(session.exitstatus)

    def _prepare(self, is_too_late: Callable[[], bool] = lambda: False) -> None:
        if not self.unsharded:
            return
        self._resources.enter_context(self._interrupts.handled())
        self._resources.enter_context(progress.shown_on(self._output.display))
        with self._ending_on_error():
            if self._choices.report:
                files.make_folder(self._choices.report)
            self._cell = self._cell or self._name_from_settings()
            vigil = partial(health.ended_once, lambda: self.handoff.has_cluster_died)
            self._preparation = Preparation(
                self._supplier, self.handoff.folder, self._cluster, vigil
            )
            try:
                for bench in self._preparation.stages(
                    [claim.all_needs for claim in self.selection.values()]
                ):
                    self._hand_over(bench)
                    if is_too_late():
                        return
            except UsageError:
                self._preparation = None  # the run does not count, so an earlier report stays
                raise
        self._output.start_spinning()

    def _hand_over(self, bench: Bench) -> None:
        if (cluster := bench.cluster) and not self._is_watching:
            self._is_watching = True
            api = Api(cluster.kubeconfig, self.handoff.folder)
            self._cluster.enter_context(health.watched(api, cluster.node, self.handoff.note_death))
            looks_cluster_wide = any(claim.alone for claim in self.selection.values())
            bench.keeps_namespaces = not cluster.is_kept and not looks_cluster_wide
        with self._cache.writing():
            self.handoff.leave_bench(bench)

    def _name_from_settings(self) -> str:
        """Not from what was used, which a failed download or a shard's share would change."""
        settings, supplier = self._choices.settings, self._supplier
        helm = supplier.helm.version if settings.helm_bin else settings.helm
        has_cluster = any("api" in claim.all_needs for claim in self.unsharded)
        return label_of(
            {
                "kubernetes": has_cluster and supplier.kubernetes,
                "helm": (helm or supplier.pins.defaults.helm).removeprefix("v"),
            }
        )

    def _finish(self, preparation: Preparation) -> None:
        report, path = redacted(self._report(preparation)), None  # for the terminal too
        try:
            if copy := self._choices.report_copy:
                files.replace(copy / FILE_NAME, document.render([report]))
            path = files.write([report], self._choices.report or self._cache.root / DEFAULT_REPORT)
        except OSError as error:
            self._troubles.append(f"Cannot write the report: {error}")
        try:
            self._cluster.close()
        except KindlabError as error:
            self._troubles.append(f"{error}\n`kindlab clean` tries again.")
        self._output.conclude(report, path, preparation.bench.cluster, self._troubles)

    def _report(self, preparation: Preparation) -> Report:
        selected = set(self.selection.values())
        ids = [claim.id for claim in self.unsharded if claim in selected]  # in the labs' own order
        shard = self._choices.shard
        return Report(
            environment=preparation.environment | {"pace": self._choices.settings.pace},
            started=self._started[0].isoformat(timespec="seconds"),
            seconds=round(time.monotonic() - self._started[1], 1),
            controls=self._choices.controls,
            interrupted=self._interrupts.received is not None,
            claims=[self._results[claim_id] for claim_id in ids if claim_id in self._results],
            not_run=[claim_id for claim_id in ids if claim_id not in self._results],
            cell=self._cell,
            shard=shard and replace(shard, selection=[claim.id for claim in self.unsharded]),
            canary=self._choices.canary,
            strict=self._choices.strict,
            allow_blocked=sorted(self._choices.allow_blocked),
        )

    def _exit_status(self, of_pytest: int) -> int:
        if self._interrupts.exit_status:
            return self._interrupts.exit_status
        verdicts = {result.id: result.verdict for result in self._results.values()}
        if Verdict.BROKEN in verdicts.values():
            return pytest.ExitCode.TESTS_FAILED
        blocked = [claim_id for claim_id, verdict in verdicts.items() if verdict == Verdict.BLOCKED]
        forbidden = any(map(self._choices.forbids_blocking, blocked))
        if Verdict.ERROR in verdicts.values() or forbidden or self._troubles:
            return _ENVIRONMENT_FAILED
        is_empty_shard = self._choices.shard and of_pytest == pytest.ExitCode.NO_TESTS_COLLECTED
        return pytest.ExitCode.OK if is_empty_shard else of_pytest

    @contextlib.contextmanager
    def _ending_on_error(self) -> Generator[None, None, None]:
        try:
            yield
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
        except KindlabError as error:
            pytest.exit(str(error), _ENVIRONMENT_FAILED)

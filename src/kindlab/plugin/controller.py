"""The one process of a run that prepares the cluster, gathers the verdicts and cleans up."""

import contextlib
import os
import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from kindlab.cluster.monitor import Monitor
from kindlab.cluster.preparation import Preparation
from kindlab.cluster.prepared import Prepared
from kindlab.drive.api import Api
from kindlab.errors import KindlabError, UsageError
from kindlab.host import progress, signals
from kindlab.host.files import replace
from kindlab.plugin import known
from kindlab.plugin.early_start import EarlyStart
from kindlab.plugin.options import RunOptions, check_early
from kindlab.plugin.output import Output
from kindlab.plugin.results import Results
from kindlab.plugin.worker_channel import FOLDER_KEY, WorkerChannel
from kindlab.report import as_json, files
from kindlab.report.html.document import compile_templates
from kindlab.report.model import FILE_NAME, Report, label_as_given
from kindlab.report.redaction import redacted
from kindlab.supply.cache import Cache
from kindlab.supply.supplier import Supplier
from kindlab.text.plain import printable

DEFAULT_REPORT = "last-report"


class Controller:
    def __init__(self, config: pytest.Config, options: RunOptions) -> None:
        self.results = Results(options)
        self._options = options
        self._reporter: Any = None
        self._cache = Cache(options.settings.cache)
        self._preparation: Preparation | None = None
        self._is_watching = False
        self._interrupts = signals.Interrupts(on_first=lambda: self.channel.call_off())
        self._cluster = ExitStack()
        self._resources = ExitStack()
        self._output = self._resources.enter_context(Output.opened(config, options))
        config.add_cleanup(self._resources.close)
        config.add_cleanup(self._cluster.close)

    @cached_property
    def channel(self) -> WorkerChannel:
        return WorkerChannel(self._resources.enter_context(self._cache.own_scratch()))

    @cached_property
    def _supplier(self) -> Supplier:
        return Supplier(self._options.settings)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._reporter = session.config.pluginmanager.get_plugin("terminalreporter")
        announcer = session.config.pluginmanager.get_plugin("terminaldistreporter")
        if announcer and self._options.own_output:
            # xdist would say "bringing up nodes", which here reads as being about the cluster.
            announcer.write_line = announcer.rewrite = lambda *args, **kwargs: None
        # Under plain pytest the session may hold other tests, whose loop is left as it is.
        if self._options.own_output and session.config.pluginmanager.has_plugin("dsession"):
            with self._ending_on_error():
                session.config.pluginmanager.register(EarlyStart(self.channel, self._prepare))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        with self._ending_on_error():
            node.workerinput[FOLDER_KEY] = str(self.channel.folder)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        if not self.results.unsharded:
            self.results.selection, self.results.unsharded = self.channel.selection()
            self._output.expect(len(self.results.selection))
            if not self._options.own_output:
                self._prepare()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        self._output.expect(len(self.results.selection))
        if not session.config.option.collectonly and not session.testsfailed:
            self._prepare()
        try:
            return (yield)
        finally:
            self._output.stop_spinning()

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if claim := self.results.selection.get(nodeid):
            self._output.started(claim.id)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if result := self.results.add(report):
            self._output.finished(result)

    @pytest.hookimpl(trylast=True)
    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if not (self._options.own_output and self._reporter):
            return
        if excinfo.type is KeyboardInterrupt:
            # The summary says so. pytest would add the line of our signal handler, as if a crash.
            self._reporter._report_keyboardinterrupt = lambda: None
        elif isinstance(ending := excinfo.value, pytest.exit.Exception):
            said = printable(f"kindlab: {ending.msg}")
            self._reporter._report_keyboardinterrupt = lambda: self._reporter.write_line(said)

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
                report = self._finish(self._preparation)
        session.exitstatus = self._exit_status(report, session.exitstatus)

    def _prepare(self, is_too_late: Callable[[], bool] = lambda: False) -> None:
        if not (self.results.unsharded or self._options.changed):
            return
        self._output.announce(self._options.changed, self.results.unsharded)
        self._resources.enter_context(self._interrupts.handled())
        self._resources.enter_context(progress.shown_on(self._output.display))
        self._resources.enter_context(_never_exiting_with_0())
        threading.Thread(target=compile_templates, daemon=True).start()
        with self._ending_on_error():
            check_early(self._supplier, self._options.report)
            known.check(self._options)
            self.results.read_lessons()
            self.results.cell = self.results.cell or self._name_from_settings()
            with self._cache.writing():
                monitor = Monitor(self.channel.faults)
            self._cluster.enter_context(monitor.watching_disk())
            self._preparation = Preparation(
                self._supplier, self.channel.folder, self._cluster, monitor.abort_if_dead
            )
            try:
                needs = [claim.all_needs for claim in self.results.selection.values()]
                for prepared in self._preparation.stages(needs):
                    self._publish(prepared, monitor)
                    if is_too_late():
                        return
            except UsageError:
                self._preparation = None  # the run does not count, so an earlier report stays
                raise
        self._output.start_spinning()

    def _publish(self, prepared: Prepared, monitor: Monitor) -> None:
        claims = self.results.selection.values()
        if (cluster := prepared.cluster) and prepared.engine and not self._is_watching:
            self._is_watching = True
            api = Api(cluster.kubeconfig, self.channel.folder)
            self._cluster.enter_context(monitor.watching_cluster(api, prepared.engine, cluster))
            prepared.keeps_namespaces = not cluster.is_kept and not any(c.alone for c in claims)
        for name, need in self._supplier.course.needs.declared.items():
            if name in prepared.installed and need.namespace not in {"", "default", "kube-system"}:
                monitor.addons[need.namespace] = name
        with self._cache.writing():
            self.channel.leave_prepared(prepared)

    def _name_from_settings(self) -> str:
        """Not from what was used, which a failed download or a shard's share would change."""
        kubernetes, helm = self._supplier.choices["kubernetes"], str(self._supplier.choices["helm"])
        if self._options.settings.helm_bin:
            helm = self._supplier.helm.version.partition(".")[0]
        has_cluster = any("api" in claim.all_needs for claim in self.results.unsharded)
        has_cluster |= bool(self._options.changed)  # nor from what a change happens to touch
        return label_as_given({"kubernetes": has_cluster and kubernetes, "helm": helm})

    def _finish(self, preparation: Preparation) -> Report:
        is_interrupted = self._interrupts.received is not None
        # Redacted for the terminal too.
        report = redacted(self.results.report(preparation.environment, interrupted=is_interrupted))
        recorded = known.settle(report, self._options)
        path = self._write(report)  # first, since deleting the cluster may hang
        try:
            self._cluster.close()
        except KindlabError as error:
            report.troubles.append(f"{error}\n`kindlab clean` tries again.")
            path = path and self._write(report)
        self._output.conclude(report, path, preparation.prepared.cluster, recorded)
        self._output.annotate(report, self.results.selection.values())
        return report

    def _write(self, report: Report) -> Path | None:
        path = None
        try:
            path = files.write([report], self._options.report or self._cache.root / DEFAULT_REPORT)
        except OSError as error:
            report.troubles.append(f"Cannot write the report: {error}")
        if copy := self._options.report_copy:
            with contextlib.suppress(OSError):  # `kindlab run` fails without it
                replace(copy / FILE_NAME, as_json.render([report]))
        return path

    def _exit_status(self, report: Report, of_pytest: int) -> int:
        """pytest's own counts only where the report is clear, for the tests that are no claims."""
        may_be_empty = self._options.shard or self._options.changed
        is_empty = of_pytest == pytest.ExitCode.NO_TESTS_COLLECTED
        otherwise = pytest.ExitCode.OK if is_empty and may_be_empty else of_pytest
        return self._interrupts.exit_status or report.exit_status or otherwise

    @contextlib.contextmanager
    def _ending_on_error(self) -> Generator[None, None, None]:
        try:
            yield
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
        except KindlabError as error:
            pytest.exit(str(error), error.exit_status)


@contextlib.contextmanager
def _never_exiting_with_0() -> Generator[None, None, None]:
    """Without workers, an experiment's os._exit(0) would end the whole run as a success."""
    real, pid = os._exit, os.getpid()

    def guarded(status: int) -> None:
        real(status or (KindlabError.exit_status if os.getpid() == pid else 0))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "_exit", guarded)
        yield

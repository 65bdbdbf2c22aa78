"""Follows the health of the disk and the cluster for a whole run, and keeps the fault log."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from kindlab.cluster import health
from kindlab.cluster.fault_log import Fault, FaultLog, History
from kindlab.cluster.health import Findings
from kindlab.cluster.node_shell import NodeShell
from kindlab.cluster.records import Cluster
from kindlab.drive.api import Api
from kindlab.errors import EnvironmentFailure
from kindlab.host import machine, signals
from kindlab.host.engine import Engine

# The seconds between two rounds of each probe. Starting programs in the node is costly.
PROBES = {"disk": 0.25, "api": 1, "workers": 1, "node": 5}
_TICK_SECONDS = 0.03
# With both of two cores more than busy, a round of the API probe stays under a second.
_SLOW_SECONDS = 1.5
# A round is several requests. A busy cluster may answer each in time, and yet take long over all.
_STALL_SECONDS = 2 * health.PATIENCE_SECONDS
_LEAST_SETTLING, _MOST_SETTLING = 2, health.LONGEST_BACKOFF_SECONDS


class Monitor:
    def __init__(self, log: FaultLog) -> None:
        log.create(PROBES)
        self.log = log
        self.addons: dict[str, str] = {}  # the need that each add-on's namespace serves
        self._history = History()
        self._writing = threading.Lock()

    @contextmanager
    def watching_disk(self) -> Iterator[None]:
        def probe() -> Findings:
            # Every claim needs Helm.
            return {"helm": full} if (full := machine.disk_advice(self.log.folder)) else {}

        with self._following("disk", probe):
            yield

    @contextmanager
    def watching_cluster(self, api: Api, engine: Engine, cluster: Cluster) -> Iterator[None]:
        shells = {node: NodeShell(engine, node) for node in cluster.nodes}
        inside = {node: health.NodeProbe(shell, self.addons) for node, shell in shells.items()}

        def look_inside() -> Findings:
            findings = inside[cluster.node]()
            for worker in cluster.workers:
                for finding in inside[worker]().values():
                    findings[health.WORKERS] = f"On {worker}: {finding}"
            return findings

        with (
            self._following("api", health.ApiProbe(api, cluster.node, self.addons)),
            self._following("workers", health.WorkersProbe(api, cluster.workers, self.addons))
            if cluster.workers
            else nullcontext(),
            self._following("node", look_inside, closing=shells.values()),
        ):
            yield

    def abort_if_dead(self) -> AbstractContextManager[None]:
        """Ends a block that would else sit out its deadlines on a cluster that has died."""

        def look() -> EnvironmentFailure | None:
            fault = self._history.fault_since(time.monotonic(), ["api"])
            return EnvironmentFailure(fault.reason) if fault and fault.is_hopeless else None

        return signals.aborted_by(look, PROBES["api"])

    @contextmanager
    def _following(
        self, name: str, probe: Callable[[], Findings], closing: Iterable[NodeShell] = ()
    ) -> Iterator[None]:
        done = threading.Event()

        def follow() -> None:
            series = Series(name, self._history, time.monotonic())
            due = time.monotonic()  # later rounds are compared with the first
            while not done.wait(_TICK_SECONDS):
                with suppress(OSError):  # if the log cannot be written, workers wait in vain
                    if self.log.take_request(name) or time.monotonic() >= due:
                        began = time.monotonic()
                        findings = probe()
                        with self._writing:
                            # From when it was due, since this process may itself have stood still.
                            series.add(findings, min(began, due), time.monotonic())
                            self._history.probed[name] = began
                            due = time.monotonic() + PROBES[name]
                            self.log.write(self._history)
            for shell in closing:  # on this thread, so that no round is using it
                shell.close()

        thread = threading.Thread(target=follow, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join(health.PATIENCE_SECONDS)


class Series:
    """Turns the rounds of one probe into faults, each from the last sign of health to the next."""

    def __init__(self, probe: str, history: History, began: float) -> None:
        self._probe = probe
        self._history = history
        self._last_round = began
        self._open: dict[str, Fault] = {}
        self._was_down: set[str] = set()  # as opposed to frozen
        self._has_been_well = False

    def add(self, findings: Findings, began: float, ended: float) -> None:
        took = ended - began if self._probe == "api" else 0
        is_stalled = took >= (health.PATIENCE_SECONDS if "api" in findings else _STALL_SECONDS)
        if is_stalled:
            findings = {"api": f"It stalled for {took:.0f} s."} | findings
        elif took > _SLOW_SECONDS:
            self._history.faults.append(Fault("api", "", self._last_round, ended, is_slight=True))
        for need, reason in findings.items():
            if need not in self._open:
                subject = "" if self._probe == "disk" else "The cluster failed. "
                self._open[need] = Fault(need, f"{subject}{reason}"[:400], self._last_round)
                self._history.faults.append(self._open[need])
            if self._probe == "api" and not is_stalled:
                self._was_down.add(need)
        # While the API server is out of reach, nothing is known of the rest.
        for need in [] if "api" in findings else self._open.keys() - findings.keys():
            fault = self._open.pop(need)
            fault.ended = ended + self._settling(need, ended - fault.began)
            self._was_down.discard(need)
        self._has_been_well |= not findings
        self._last_round = began if self._probe != "api" else ended

    def _settling(self, need: str, lasted: float) -> float:
        """Controllers that lost the API server wait twice as long before each new attempt."""
        if not self._has_been_well:
            return 0  # it was only starting
        return min(_LEAST_SETTLING + 2 * lasted * (need in self._was_down), _MOST_SETTLING)

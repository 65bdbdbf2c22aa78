"""A cluster's nodes: their names, and stopping and starting them."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from kindlab.cluster import health, inventory, namespaces, wiring
from kindlab.cluster.records import Cluster
from kindlab.drive.api import Api
from kindlab.drive.evidence import Evidence
from kindlab.drive.failures import Mismatch
from kindlab.drive.objects import is_ready
from kindlab.drive.waits import Wait
from kindlab.errors import EnvironmentFailure, UsageError, either
from kindlab.host import progress
from kindlab.host.engine import Engine

_RESTART_SECONDS = 180
_FIRST_NAMESPACES = ("default", "kube-node-lease", "kube-public", "kube-system")


@dataclass(frozen=True)
class Nodes:
    _cluster: Cluster
    _engine: Engine
    _api: Api
    _evidence: Evidence = field(default_factory=Evidence)

    @property
    def control_plane(self) -> str:
        return self._cluster.node

    @property
    def workers(self) -> list[str]:
        return self._cluster.workers

    def stop(self, worker: str) -> None:
        """Cuts its power. Kubernetes notices in its own time."""
        self._evidence.equivalent(f"{self._engine.name} kill {self._checked(worker)}")
        self._engine("kill", worker)

    def start(self, worker: str) -> None:
        self._evidence.equivalent(f"{self._engine.name} start {self._checked(worker)}")
        self.bring_back(worker)

    def rejoin(self) -> None:
        """The running ones, after somebody has started one through the engine."""
        self.bring_back(*(node.name for node in self._containers() if node.state == "running"))

    def bring_back(self, *names: str) -> None:
        """Those nodes, or all, from whatever state. They may come back at other addresses."""
        names = names or tuple(self._cluster.nodes)
        for node in self._containers():
            if node.name in names and node.state != "running":
                self._engine("unpause" if node.state == "paused" else "start", node.id)
        containers = self._containers()
        wiring.name_control_plane(self._cluster, containers, self._engine)
        for node in (node for node in containers if node.name in names):
            wiring.readdress(node, self._engine)
            if node.name in self.workers:  # an experiment may have stopped only these
                start = "until systemctl start containerd kubelet; do sleep 0.2; done"
                self._engine("exec", node.id, "sh", "-c", start)
        self._await(health.ApiProbe(self._api, self.control_plane, {}))
        if self.workers:
            wiring.route_pods(containers, self._engine, self._api)
            workers = [name for name in names if name in self.workers]
            self._await(health.WorkersProbe(self._api, workers, {}))
            for worker in workers:
                self._await_pods_of(worker)

    def _await_pods_of(self, worker: str) -> None:
        """Their status still says ready, from before. A node renews its id when it starts."""
        when = ("date", "-u", "-r", "/etc/machine-id", "+%FT%TZ")
        booted = self._engine("exec", worker, *when).stdout.strip()

        def are_back() -> bool:
            pods = (p for p in self._api.within(None).pods() if p.spec.get("nodeName") == worker)
            running = [pod for pod in pods if pod.status.phase == "Running"]
            states = (c.state for pod in running for c in pod.status.containerStatuses)
            starts = (state.get("running", {}).get("startedAt", "") for state in states)
            return all(map(is_ready, running)) and min(starts, default=booted) >= booted

        with suppress(Mismatch):  # a pod may be meant to crash
            Wait(self._api).until("its pods run again", are_back, within=30)

    def _await(self, probe: health.Probe) -> None:
        def problems() -> str:
            return " ".join(probe().values())

        try:
            Wait(self._api).until("it is well", problems, equals="", within=_RESTART_SECONDS)
        except Mismatch:
            cause = f"The cluster {self._cluster.name} did not come back. {problems()}"
            raise EnvironmentFailure(cause) from None

    def _containers(self) -> list[inventory.NodeContainer]:
        cache: Path = self._cluster.folder.parents[1]
        return inventory.nodes(self._engine, cache, self._cluster.name)

    def _checked(self, worker: str) -> str:
        if worker not in self.workers:
            raise UsageError(
                f"{worker!r} is no worker, and only a worker can be stopped.",
                f"Name {either(self.workers)}." if self.workers else "Set workers in kindlab.toml.",
            )
        return worker


def wait_until_they_take_pods(api: Api) -> None:
    """And until the controllers have made what a page's clean-up would else take for the page's."""

    def hindrances() -> list[str]:
        taints = (taint.key for node in api.all("nodes") for taint in node.spec.get("taints", []))
        not_ready = [key for key in taints if key == "node.kubernetes.io/not-ready"]
        return not_ready + [
            f"{namespace} lacks {kind}/{name}"
            for namespace in _FIRST_NAMESPACES
            for kind, name in namespaces.IN_EVERY_ONE.items()
            if not api.within(namespace).find(kind, name, metadata_only=True)
        ]

    if hindrances():
        with progress.step("Waiting until the nodes take pods"):
            Wait(api).until("each node is ready", hindrances, equals=[])

"""A cluster's nodes: stopping and starting them, and undoing what an experiment did to them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kindlab.cluster import health, inventory, wiring
from kindlab.cluster.records import Cluster
from kindlab.drive.api import Api
from kindlab.drive.evidence import Evidence
from kindlab.drive.failures import Mismatch
from kindlab.drive.objects import Fields
from kindlab.drive.waits import Wait
from kindlab.errors import EnvironmentFailure, UsageError, either
from kindlab.host import progress
from kindlab.host.engine import Engine

Marks = dict[str, Any]  # by node: its labels, its taints, and whether it is cordoned
_AUTOMATIC = "node.kubernetes.io/"
_PASSING = {_AUTOMATIC + key for key in ("not-ready", "unreachable", "unschedulable")}
_RESTART_SECONDS = 180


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
            self._await(health.WorkersProbe(self._api, [n for n in names if n in self.workers], {}))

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
    def hindrances() -> list[str]:
        taints = (taint.key for node in api.all("nodes") for taint in node.spec.get("taints", []))
        return [key for key in taints if key == f"{_AUTOMATIC}not-ready"]

    if hindrances():
        with progress.step("Waiting until the nodes take pods"):
            Wait(api).until("each node is ready", hindrances, equals=[])


def marks(api: Api) -> Marks:
    return {node.metadata.name: _marks_of(node) for node in api.all("nodes")}


def restore(api: Api, earlier: Mapping[str, Any]) -> None:
    were_open = {name for name, was in earlier.items() if not was["is_cordoned"]}

    def hindrances() -> list[str]:
        nodes = (node for node in api.all("nodes") if node.metadata.name in were_open)
        return [t.key for node in nodes for t in node.spec.get("taints", []) if t.key in _PASSING]

    for node in api.all("nodes"):
        if (was := earlier.get(node.metadata.name)) and was != (now := _marks_of(node)):
            automatic = [t for t in node.spec.get("taints", []) if t.key.startswith(_AUTOMATIC)]
            spec = {"taints": was["taints"] + automatic, "unschedulable": was["is_cordoned"]}
            labels = dict.fromkeys(now["labels"]) | was["labels"]
            api.merge("nodes", node.metadata.name, {"metadata": {"labels": labels}, "spec": spec})
    Wait(api).until("the nodes take pods again", hindrances, equals=[])


def _marks_of(node: Fields) -> dict[str, Any]:
    return {
        "labels": dict(node.metadata.get("labels", {})),
        "taints": [t for t in node.spec.get("taints", []) if not t.key.startswith(_AUTOMATIC)],
        "is_cordoned": node.spec.get("unschedulable", False),
    }

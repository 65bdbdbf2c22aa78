"""Probes that tell a cluster that contradicts a lesson from one that has stopped working.

Each gives what is wrong under the need that it spoils, so that it stops no claim without that need.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from kindlab.drive.api import Api, ApiRefusal
from kindlab.drive.failures import Absent
from kindlab.drive.objects import condition, from_json
from kindlab.errors import EnvironmentFailure
from kindlab.host.engine import Engine

PATIENCE_SECONDS = 5
# The longest pause of a controller between two attempts to reach the API server.
LONGEST_BACKOFF_SECONDS = 60
_START_TOGETHER_SECONDS = 5
Findings = dict[str, str]
Probe = Callable[[], Findings]
# No claim asks for this need. It stands for the workers, on which most claims with pods depend.
WORKERS = "all workers"

_LOOK_INSIDE = (
    'grep -sh ") T " /proc/[0-9]*/stat; systemctl show -p MainPID containerd; df -Pk /var'
)
_PROGRAMS = {"kube": "api", "etcd": "api", "containerd": "api", "coredns": "pods"}
_FREE_KILOBYTES = re.compile(r" (\d+) +\d+% +/\S*$")


def backoff_left(engine: Engine, node: str) -> int:
    """The seconds for which controllers may still ignore an API server or etcd that restarted."""
    programs = "kube-controller,kube-apiserver,etcd"  # the kernel keeps 15 letters of a name
    listed = engine("exec", node, "ps", "-o", "comm=,etimes=", "-C", programs, check=False).stdout
    # Of two with one name the older counts, since a lesson may run an etcd of its own.
    found = sorted((int(age), name) for name, age in re.findall(r"(\S+) +(\d+)", listed))
    ages = {name: age for age, name in found}
    controllers = ages.pop("kube-controller", 0)
    youngest = min(ages.values(), default=controllers)
    has_restarted = controllers - youngest > _START_TOGETHER_SECONDS
    return max(LONGEST_BACKOFF_SECONDS - youngest, 0) if has_restarted else 0


class ApiProbe:
    def __init__(self, api: Api, node: str, addons: Mapping[str, str]) -> None:
        """`addons` has the need that each add-on's namespace serves, once that add-on is up."""
        self._api = api
        self._node = node
        self._addons = addons
        self._seen_running: set[tuple[str, str, str]] = set()

    def __call__(self) -> Findings:
        try:
            return self.of_its_node() | self._control_plane()
        except (EnvironmentFailure, Absent) as failure:
            return {"api": str(failure)}

    def of_its_node(self) -> Findings:
        return self._readiness() | self._containers()

    def _readiness(self) -> Findings:
        ready = condition(self._read(f"/api/v1/nodes/{self._node}"), "Ready")
        # kindest/node says False until its pod network is up. Only pods wait for that.
        need = "pods" if ready.status == "False" else "api"
        return (
            {}
            if ready.status == "True"
            else {need: f"The node is not ready: {ready.get('message')}"}
        )

    def _containers(self) -> Findings:
        """The kubelet asks the runtime for these, whereas a pod's status lags behind both."""
        needs = {"kube-system": "pods", **self._addons}
        running = {
            (pod.metadata.namespace, pod.metadata.name, container.name)
            for pod in self._read(f"/api/v1/nodes/{self._node}/proxy/runningpods/")["items"] or []
            if pod.metadata.namespace in needs
            for container in pod.spec.containers or []
        }
        died = {each for each in self._seen_running - running if self._should_run(*each)}
        self._seen_running = running | died
        return {
            "api" if pod.endswith(self._node) else needs[namespace]: f"Its {container} has died."
            for namespace, pod, container in sorted(died)
        }

    def _should_run(self, namespace: str, name: str, container: str) -> bool:
        """A lesson may well delete or replace such a pod."""
        pod = self._read(f"/api/v1/namespaces/{namespace}/pods/{name}", may_lack=True)
        if not pod or "deletionTimestamp" in pod.metadata or pod.spec.restartPolicy != "Always":
            return False
        return container in [each.name for each in pod.spec.containers]

    def _control_plane(self) -> Findings:
        """These listen only inside the node, and only this deprecated resource asks them."""
        statuses = self._read("/api/v1/componentstatuses", may_lack=True) or {"items": []}
        down = [c.metadata.name for c in statuses["items"] if c.conditions[0].status != "True"]
        return {"api": f"Its {down[0]} is down."} if down else {}

    def _read(self, path: str, *, may_lack: bool = False) -> Any:
        timeouts = (PATIENCE_SECONDS, PATIENCE_SECONDS)
        try:
            return from_json(self._api.request("GET", path, accept="*/*", timeouts=timeouts))
        except ApiRefusal as refusal:
            if may_lack and refusal.status == 404:
                return None
            raise
        except EnvironmentFailure:
            asked = "kubelet" if "/proxy/" in path else "control plane"
            raise EnvironmentFailure(f"Its {asked} stopped answering.") from None


class WorkersProbe:
    """Apart from the control plane's, since a lesson may stop a worker on purpose."""

    def __init__(self, api: Api, workers: Sequence[str], addons: Mapping[str, str]) -> None:
        self._probes = {worker: ApiProbe(api, worker, addons) for worker in workers}

    def __call__(self) -> Findings:
        for worker, probe in self._probes.items():
            try:
                findings = probe.of_its_node()
            except (EnvironmentFailure, Absent) as failure:
                findings = {WORKERS: str(failure)}
            if findings:
                return {WORKERS: f"On {worker}: {' '.join(findings.values())}"}
        return {}


class NodeProbe:
    """What no API tells: a frozen program, a full disk, or a runtime that was back in a moment."""

    def __init__(self, shell: Callable[[str], str], addons: Mapping[str, str]) -> None:
        """An add-on's programs go by the name of its namespace."""
        self._shell = shell
        self._addons = addons
        self._runtime = ""

    def __call__(self) -> Findings:
        try:
            seen = self._shell(_LOOK_INSIDE)
        except EnvironmentFailure:
            return {}  # a node that is out of reach is the other probe's to report
        if (free := _FREE_KILOBYTES.search(seen)) and int(free[1]) < 1024:
            return {"api": "Its node's disk is full."}
        return self._restart(seen) | {
            need: f"Its {program} is frozen."
            for program in re.findall(r"\((\S+)\) T ", seen)
            for prefix, need in {**_PROGRAMS, **self._addons}.items()
            if program.startswith(prefix)
        }

    def _restart(self, seen: str) -> Findings:
        """The kubelet leaves a pod that was starting at that moment alone for 10 s or more."""
        before = self._runtime
        if found := re.search(r"MainPID=([1-9]\d*)", seen):
            self._runtime = found[1]
        return {} if before in {"", self._runtime} else {"pods": "Its containerd was restarted."}

"""Why a Deployment's newest pods do not come up or stay up, in the cluster's own words."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from kindlab.drive.objects import Fields, is_ready

_RECENT_SECONDS = 300  # an older restart, as after a reboot, says nothing about the rollout
# A crash loop is told by the exit before it, which says more.
_NO_NEWS = {"ContainerCreating", "PodInitializing", "CrashLoopBackOff"}
_NO_IMAGE = {"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}
# Warnings that only repeat what the pod's status says.
_IN_THE_STATUS = {"BackOff", "Failed", "FailedScheduling", "InspectFailed", *_NO_IMAGE}
LIVENESS = "LivenessProbeFailed"


@dataclass(frozen=True)
class Problem:
    reason: str
    message: str
    pod: str | None = None
    container: str | None = None

    @property
    def topic(self) -> tuple[str, str | None]:
        """The same for each pod that it affects, and for each attempt."""
        return "ErrImagePull" if self.reason in _NO_IMAGE else self.reason, self.container


class PodHealth:
    """Takes each list of the pods, and of the warnings about pods, as the watches give them."""

    def __init__(self) -> None:
        self._warnings: dict[str, list[Fields]] = {}  # by their pod's uid
        self._pods: list[Fields] = []
        self._restarts_when_ready: dict[str, int] = {}

    def see_pods(self, pods: list[Fields]) -> None:
        self._pods = [pod for pod in pods if "deletionTimestamp" not in pod.metadata]
        for pod in filter(is_ready, self._pods):
            self._restarts_when_ready.setdefault(pod.metadata.uid, _restarts(pod))

    def see_warnings(self, events: list[Fields]) -> None:
        self._warnings = {}
        for event in events:
            if event.get("reason") not in _IN_THE_STATUS:
                self._warnings.setdefault(event.involvedObject.get("uid"), []).append(event)

    def has_crashed(self, replica_set: str) -> bool:
        """Whether a container has stopped in a pod that had been ready."""
        return any(map(self._has_crashed, self._pods_of(replica_set)))

    def has_lost_readiness(self, replica_set: str) -> bool:
        pods = self._pods_of(replica_set)
        return any(p.metadata.uid in self._restarts_when_ready and not is_ready(p) for p in pods)

    def problems(self, deployment: Fields, replica_set: str) -> list[Problem]:
        """One for each topic."""
        found = list(_of_deployment(deployment))
        for pod in self._pods_of(replica_set):
            found += [*_of_pod(pod), *self._warned_of(pod)]
            for status in _statuses(pod):
                found += _of_container(pod, status, self._has_crashed(pod))
        topics: dict[tuple[str, str | None], Problem] = {}
        for problem in found:
            topics.setdefault(problem.topic, problem)
        return list(topics.values())

    def _pods_of(self, replica_set: str) -> list[Fields]:
        return [
            pod
            for pod in self._pods
            if any(owner.name == replica_set for owner in pod.metadata.get("ownerReferences", []))
        ]

    def _has_crashed(self, pod: Fields) -> bool:
        before = self._restarts_when_ready.get(pod.metadata.uid)
        is_stopped = any("terminated" in s.state for s in pod.status.get("containerStatuses", []))
        return before is not None and (is_stopped or _restarts(pod) > before)

    def _warned_of(self, pod: Fields) -> Iterator[Problem]:
        """A volume that cannot be mounted, or a probe that fails, shows only as an event."""
        name = pod.metadata.name
        for event in self._warnings.get(pod.metadata.uid, []):
            reason, said = event.get("reason", ""), event.get("message", "").strip()
            if reason == "Unhealthy":
                reason = f"{said.partition(' ')[0]}ProbeFailed"
            is_recent = seconds_since(event.get("lastTimestamp")) < _RECENT_SECONDS
            if not is_ready(pod) or (reason == LIVENESS and is_recent):
                yield Problem(reason, f"Pod {name}: {said}", name)


def seconds_since(timestamp: str | None) -> float:
    if not timestamp:
        return float("inf")
    return (datetime.now(UTC) - datetime.fromisoformat(timestamp)).total_seconds()


def _of_deployment(deployment: Fields) -> Iterator[Problem]:
    """A quota, an admission policy or a missing ServiceAccount leaves no pod to look at."""
    for each in deployment.status.get("conditions", []):
        if each.type == "ReplicaFailure" and each.status == "True":
            verb = "deleted" if each.reason == "FailedDelete" else "created"
            yield Problem(each.reason, f"Pods cannot be {verb}: {each.get('message', '')}")
        elif each.get("reason") == "ReplicaSetCreateError":
            yield Problem(each.reason, each.get("message", ""))


def _of_pod(pod: Fields) -> Iterator[Problem]:
    name = pod.metadata.name
    for each in pod.status.get("conditions", []):
        if each.type == "PodScheduled" and each.status == "False":
            message = f"Pod {name} cannot be scheduled: {each.get('message', '')}"
            yield Problem(each.get("reason", "Unschedulable"), message, name)
    if reason := pod.status.get("reason"):
        yield Problem(reason, f"Pod {name} failed ({reason}): {pod.status.get('message')}", name)


def _of_container(pod: Fields, status: Fields, has_crashed: bool) -> Iterator[Problem]:
    name, state = pod.metadata.name, status.state
    subject = f"Container {status.name} of pod {name}"
    waiting = state.get("waiting", {})
    if (reason := waiting.get("reason")) and reason not in _NO_NEWS:
        what = f"cannot get its image {status.image}" if reason in _NO_IMAGE else "cannot start"
        message = f"{subject} {what} ({reason}): {waiting.get('message', '')}"
        yield Problem(reason, message, name, status.name)

    ended = state.get("terminated") or status.get("lastState", {}).get("terminated")
    is_init = status in pod.status.get("initContainerStatuses", [])
    if not ended or (is_init and state.get("terminated", {}).get("exitCode") == 0):
        return
    is_recent = seconds_since(ended.get("finishedAt")) < _RECENT_SECONDS
    if has_crashed or is_recent or "running" not in state:
        how = ": ".join(filter(None, [ended.get("reason"), ended.get("message", "").strip()]))
        message = (
            f"{subject} stopped with exit code {ended.exitCode} ({how}), "
            f"and Kubernetes restarts it. Restarts so far: {status.restartCount}."
        )
        yield Problem("Restarting", message, name, status.name)


def _statuses(pod: Fields) -> list[Fields]:
    return [*pod.status.get("initContainerStatuses", []), *pod.status.get("containerStatuses", [])]


def _restarts(pod: Fields) -> int:
    return sum(status.restartCount for status in _statuses(pod))

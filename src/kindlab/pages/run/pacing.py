"""Pauses as a reader does: until the cluster has done what it was asked to."""

import time
from collections.abc import Container

from kindlab.drive.api import Api
from kindlab.drive.objects import Fields, is_ready

POLL_SECONDS = 0.1
_QUIET_SECONDS = 0.3
# For how long a pod that stays as it is still counts as being on its way.
_STARTING, _WORKING, _STOPPING = 20, 30, 35
_STUCK = {
    *("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"),
    *("CrashLoopBackOff", "CreateContainerConfigError", "RunContainerError"),
}
_WORKLOADS = ("deployments", "statefulsets", "daemonsets")


class Pacer:
    def __init__(self, api: Api, earlier: Container[str]) -> None:
        """`earlier` has the uids of what was there before the page."""
        self.pods: list[Fields] = []  # the page's own, as last seen
        self._api, self._earlier = api.within(None), earlier
        self._changed = self._written = time.monotonic()
        self._states: dict[str, tuple[str, float]] = {}
        self._is_starting = self._is_stopping = self._has_written = False

    @property
    def quiet_for(self) -> float:
        """As of the last look."""
        return 0 if self._is_starting or self._is_stopping else time.monotonic() - self._changed

    @property
    def has_stuck_pods(self) -> bool:
        return any(
            not is_ready(pod) and pod.status.get("phase") != "Succeeded" for pod in self.pods
        )

    @property
    def since_write(self) -> float:
        return time.monotonic() - self._written

    def note_write(self) -> None:
        self._changed = self._written = time.monotonic()
        self._has_written = True

    def own(self, kind: str) -> list[Fields]:
        listed = self._api.all(kind, metadata_only=True)
        return [
            each
            for each in listed
            if each.metadata.uid not in self._earlier and "deletionTimestamp" not in each.metadata
        ]

    def secrets(self) -> set[str]:
        """The values in the page's Secrets, in base64."""
        own = (each for each in self._api.all("secrets") if each.metadata.uid not in self._earlier)
        return {value for secret in own for value in secret.get("data", {}).values()}

    def settle(self, seconds: float, *, for_traffic: bool = False) -> None:
        """A pod that is being stopped is given only a moment, since many ignore the signal."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.look()
            # kube-proxy takes up to a second to follow.
            quiet = _QUIET_SECONDS * self._has_written + bool(for_traffic and self.pods)
            left = self._changed + (3 if self._is_stopping else quiet) - time.monotonic()
            if not self._is_starting and left <= 0:
                return
            time.sleep(POLL_SECONDS if self._is_starting else min(left, POLL_SECONDS))

    def look(self) -> None:
        now, everything = time.monotonic(), self._api.all("pods")
        self.pods = [pod for pod in everything if pod.metadata.uid not in self._earlier]
        watched = [*self.pods, *(p for p in everything if p.metadata.namespace == "kube-system")]
        states = {pod.metadata.uid: _state_of(pod) for pod in watched}
        if states != {uid: state for uid, (state, _) in self._states.items()}:
            self._changed = now
        for uid, state in states.items():
            if self._states.get(uid, ("", 0))[0] != state:
                self._states[uid] = state, now
        self._states = {uid: self._states[uid] for uid in states}
        busy = [p for p in watched if now - self._states[p.metadata.uid][1] < _expected_within(p)]
        self._is_stopping = any("deletionTimestamp" in pod.metadata for pod in busy)
        self._is_starting = any("deletionTimestamp" not in pod.metadata for pod in busy)
        if not self._is_starting and self.since_write < _STARTING:
            self._is_starting = self._has_unseen_changes()

    def _has_unseen_changes(self) -> bool:
        return any(
            each.status.get("observedGeneration", 0) < each.metadata.generation
            for kind in _WORKLOADS
            for each in self._api.all(kind)
        )


def _waiting_for(pod: Fields) -> set[str]:
    status = pod.status
    containers = [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]
    reasons = {each.state.get("waiting", {}).get("reason", "") for each in containers}
    # One that has crashed is stuck even while it is briefly up again.
    return reasons | {
        "CrashLoopBackOff" for each in containers if each.restartCount and not each.ready
    }


def _state_of(pod: Fields) -> str:
    is_stuck = not _STUCK.isdisjoint(_waiting_for(pod))
    facts = pod.status.get("phase"), is_ready(pod), pod.metadata.get("generation")
    return "stuck" if is_stuck else str([*facts, "deletionTimestamp" in pod.metadata])


def _expected_within(pod: Fields) -> float:
    """The seconds in which its state should change, or 0 if it has come to rest."""
    status, conditions = pod.status, pod.status.get("conditions", [])
    if "deletionTimestamp" in pod.metadata:
        return _STOPPING
    is_unplaced = any(
        each.get("reason") in {"Unschedulable", "SchedulingGated"} for each in conditions
    )
    if status.get("phase") in {"Succeeded", "Failed"} or _state_of(pod) == "stuck":
        return 0
    if is_unplaced:
        return 3  # its volume may be on its way
    if any(owner.kind == "Job" for owner in pod.metadata.get("ownerReferences", [])):
        return _WORKING
    if is_ready(pod):
        is_changed = pod.metadata.get("generation", 1) > status.get("observedGeneration", 1)
        return 3 if is_changed else 0
    probes = (
        c.get(kind, {}) for c in pod.spec.containers for kind in ("readinessProbe", "startupProbe")
    )
    return _STARTING + float(max(probe.get("initialDelaySeconds", 0) for probe in probes))

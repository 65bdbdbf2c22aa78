"""What a Deployment has really run.

A ReplicaSet shows only what was asked for: one whose image does not exist looks like any other
once it is scaled down. The proof is in the pods that run now, and in the kubelet's events about
those that have gone. Kubernetes drops events after an hour, so there is a third answer besides yes
and no, which is that nobody can tell any more.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import inf

from kindlab import Fields, is_ready, selector_of
from kindlab.learn import Unproven, Work, tr

from .deployments import (
    asks_for,
    available,
    by_number,
    container,
    history,
    is_nginx,
    owner,
    revision,
    unproven,
    version,
    version_in,
)

# Times are in whole seconds, and the kubelet acts a moment after the controller.
_SLACK_SECONDS = 2


@dataclass(frozen=True)
class Run:
    """The time for which one pod's nginx was running."""

    replica_set: str
    image: str
    started: float
    stopped: float  # infinite if it still runs
    is_sound: bool  # it did not crash, and if it still runs, it is available

    @property
    def version(self) -> str | None:
        return version_in(self.image)


class Evidence:
    def __init__(self, work: Work, deployment: Fields) -> None:
        self._deployment = deployment
        self.replica_sets = history(work, deployment)
        pods = work.api.all("pods", selector_of(deployment))
        self._pods = [pod for pod in pods if owner(pod, self.replica_sets)]
        # After the pods, so that one which goes in between is not missed.
        self._events = sorted(work.api.all("events"), key=_last_seen)
        self._kept = {each.metadata.name: each for each in self.replica_sets}
        self._runs = [*self._present_runs(), *self._past_runs()]

    @property
    def has_gaps(self) -> bool:
        """Whether some revision's ReplicaSet has been removed."""
        return len(by_number(self.replica_sets)) < revision(self._deployment)

    def on(self, wanted: str) -> list[Fields]:
        """The ReplicaSets that ask for that version."""
        return [each for each in self.replica_sets if version(each) == wanted]

    def runs(self, wanted: str | None) -> list[Run]:
        """The sound ones of that version, but for pods whose image was changed by hand."""
        return [
            run
            for run in self._runs
            if run.is_sound and run.version == wanted
            if run.replica_set not in self._kept or asks_for(self._kept[run.replica_set], run.image)
        ]

    def has_run(self, replica_set: Fields) -> bool:
        runs = self.runs(version(replica_set))
        return any(run.replica_set == replica_set.metadata.name for run in runs)

    def has_finished(self, wanted: str, pods: int, *, after: float = -inf) -> bool:
        """Whether that many pods of the version ran together, and replaced all that came before."""
        runs = [run for run in self.runs(wanted) if run.started >= after]
        for end in {run.stopped for run in runs}:
            starts = sorted(run.started for run in runs if run.started <= end <= run.stopped)
            if len(starts) >= pods and not any(
                other.version != wanted
                and other.started < starts[-1]
                and (other.stopped == inf or other.stopped > end + _SLACK_SECONDS)
                for other in self._runs
            ):
                return True
        return False

    @property
    def is_complete(self) -> bool:
        return self._remembers(self._deployment)

    def is_lost(self, replica_set: Fields) -> bool:
        """Whether its rollout may have finished, with nothing left to show for it."""
        never_had_pods = replica_set.metadata.generation == 1 and not replica_set.spec.replicas
        # A pod that was there before it, and still is, was never replaced.
        is_outlived = any(
            _created(pod) < _created(replica_set) and not owner(pod, [replica_set])
            for pod in self._pods
            if "deletionTimestamp" not in pod.metadata
        )
        return not (never_had_pods or is_outlived or self._remembers(replica_set))

    def may_be_lost(self, wanted: str) -> bool:
        """The same of any revision on that version, including those that have been removed."""
        return any(map(self.is_lost, self.on(wanted))) or (self.has_gaps and not self.is_complete)

    def _remembers(self, item: Fields) -> bool:
        """Events expire oldest first, so one from the item's first moments vouches for the rest."""
        return any(_last_seen(each) <= _created(item) + _SLACK_SECONDS for each in self._events[:1])

    def _present_runs(self) -> Iterator[Run]:
        staying = [pod for pod in self._pods if "deletionTimestamp" not in pod.metadata]
        for replica_set in self.replica_sets:
            pods = [pod for pod in staying if owner(pod, [replica_set])]
            have_waited = available(replica_set) >= sum(map(is_ready, pods))
            for pod in pods:
                nginx, name = container(pod), replica_set.metadata.name
                is_sound = have_waited and is_ready(pod) and not unproven(pod)
                for status in pod.status.get("containerStatuses", []):
                    since = status.state.get("running", {}).get("startedAt")
                    if since and status.name == nginx.name:
                        yield Run(name, nginx.image, _time(since), inf, is_sound)

    def _past_runs(self) -> Iterator[Run]:
        leaving = {
            pod.metadata.name: _time(pod.metadata.deletionTimestamp)
            - pod.metadata.get("deletionGracePeriodSeconds", 0)
            for pod in self._pods
            if "deletionTimestamp" in pod.metadata and pod.status.phase in {"Running", "Succeeded"}
        }
        staying = {p.metadata.name for p in self._pods if "deletionTimestamp" not in p.metadata}
        for (pod, _), events in self._events_by_container().items():
            name = pod.rpartition("-")[0]
            replica_set = self._kept.get(name)
            if pod in staying or not (replica_set or self.has_gaps):
                continue
            times = {event.reason: _last_seen(event) for event in events}
            # The kubelet stops only what is running. A pod that is leaving may be ahead of it.
            stopped, image = times.get("Killing", leaving.get(pod)), _image(events, replica_set)
            if stopped and is_nginx(image):
                started = times.get("Started", _created(replica_set or self._deployment))
                yield Run(name, image, started, stopped, is_sound=not _has_crashed(events))

    def _events_by_container(self) -> dict[tuple[str, str], list[Fields]]:
        found = defaultdict(list)
        is_ours = re.compile(rf"{self._deployment.metadata.name}-\w+-\w{{5}}").fullmatch
        for event in self._events:
            pod, path = (event.involvedObject.get(field, "") for field in ("name", "fieldPath"))
            if is_ours(pod) and path.startswith("spec.containers") and "reason" in event:
                found[pod, path].append(event)
        # The others are about an earlier Deployment of the same name.
        since = _created(self._deployment)
        return {key: events for key, events in found.items() if _last_seen(events[0]) >= since}


def never_ran(replica_set: Fields) -> str:
    return tr(
        "{image} was asked for, but there is no sign that a pod of it started and stayed up",
        image=container(replica_set).image,
    )


def lost(wanted: str, advice: str) -> Unproven:
    said = tr(
        "I can no longer tell whether nginx {version} ran. Its pods have gone, and so have their "
        "events, which Kubernetes keeps for about an hour. A ReplicaSet shows only what was asked "
        "for.",
        version=wanted,
    )
    return Unproven(f"{said} {advice}")


def _image(events: Sequence[Fields], replica_set: Fields | None) -> str:
    """The one that the kubelet names, or if that event has expired, the template's."""
    pulled = " ".join(event.get("message", "") for event in events if event.reason == "Pulled")
    if named := re.findall(r'image "([^"]+)"', pulled):
        return str(named[-1])
    nginx = replica_set and container(replica_set)
    is_about_it = nginx and events[0].involvedObject.fieldPath == f"spec.containers{{{nginx.name}}}"
    return str(nginx.image) if nginx and is_about_it else ""


def _has_crashed(events: Sequence[Fields]) -> bool:
    """A repeated event is counted, where a node that restarts writes a new one."""
    return any(event.reason == "Started" and event.get("count", 1) > 1 for event in events)


def _last_seen(event: Fields) -> float:
    return _time(event.get("lastTimestamp") or event.metadata.creationTimestamp)


def _created(item: Fields) -> float:
    return _time(item.metadata.creationTimestamp)


def _time(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()

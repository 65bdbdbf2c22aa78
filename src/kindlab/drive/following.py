"""Follows one rollout to its end, as it happens. It only reads.

The Deployment says when a rollout begins and how it ends, and its ReplicaSets give the steps. The
two watches may lag each other, so an end counts only once both tell of it.
"""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal

from kindlab.drive.api import Api
from kindlab.drive.objects import Fields
from kindlab.drive.rollout_states import REVISION, State, Stream, replica_set_states
from kindlab.drive.watch import Watch, WatchExpired

_SECONDS_BEFORE_RELISTING = 0.2

Outcome = Literal["complete", "stalled", "timeout", "deleted"]


@dataclass(frozen=True)
class Notice:
    event: Literal["waiting", "paused", "gap"]


@dataclass(frozen=True)
class Summary:
    outcome: Outcome
    seconds: float
    most_pods: int | None  # None if no rollout began
    fewest_available: int | None
    partial: bool  # it began before the following did, or a watch lost some changes


class _Rollout:
    """What is known so far."""

    def __init__(self, deployment: Fields, state: State) -> None:
        self.deployment, self.state = deployment, state
        self._first_revision = _revision(deployment)
        self.has_begun = self.is_partial = _is_under_way(deployment)
        self._told: Notice | None = None
        self._most, self._fewest = state.desired, state.available

    def see_deployment(self, deployment: Fields) -> None:
        self.deployment = deployment
        is_revised = _revision(deployment) != self._first_revision and not _is_paused(deployment)
        self.has_begun |= is_revised or _is_under_way(deployment)

    def see_state(self, state: State) -> None:
        self.state = state
        if self.has_begun or self._newest_revision != self._first_revision:
            self._most = max(self._most, state.desired)
            self._fewest = min(self._fewest, state.available)
        else:  # scaling while we wait is no part of the rollout
            self._most, self._fewest = state.desired, state.available

    def notices(self) -> Iterator[Notice]:
        """Why nothing is happening, whenever the reason changes."""
        if _is_observed(self.deployment):
            idle = None if self.has_begun else Notice("waiting")
            notice = Notice("paused") if _is_paused(self.deployment) else idle
            if notice and notice != self._told:
                yield notice
            self._told = notice

    def outcome(self) -> Outcome | None:
        deployment, replica_sets = self.deployment, self.state.replica_sets
        if not (self.has_begun and _is_observed(deployment)):
            return None
        if (progress := _progress(deployment)).get("reason") == "ProgressDeadlineExceeded":
            # After an undo, the condition may still be about the revision that was left.
            is_stale = any(f'"{each.name}"' in progress.message for each in replica_sets[:-1])
            is_current = self._newest_revision == _revision(deployment)
            return "stalled" if is_current and not is_stale else None
        if not _is_complete(deployment) or self._newest_revision != _revision(deployment):
            return None
        counts = [(each.desired, each.available) for each in replica_sets]
        wanted = deployment.spec.replicas
        return "complete" if counts == [(0, 0)] * (len(counts) - 1) + [(wanted, wanted)] else None

    def summary(self, outcome: Outcome, seconds: float) -> Summary:
        most, fewest = (self._most, self._fewest) if self.has_begun else (None, None)
        return Summary(outcome, round(seconds, 3), most, fewest, self.is_partial)

    @property
    def _newest_revision(self) -> int:
        return max((each.revision for each in self.state.replica_sets), default=0)


def follow(
    api: Api, deployment: Fields, timeout: float | None = None
) -> Iterator[State | Notice | Summary]:
    """Each state, and last a summary. If no rollout is under way, it waits for the next."""
    started, news = time.monotonic(), queue.SimpleQueue[Any]()

    def elapsed() -> float:
        return time.monotonic() - started

    with ExitStack() as stack:
        stack.enter_context(_relayed(lambda: replica_set_states(api, deployment, started), news))
        if isinstance(first := news.get(), Exception):
            raise first
        stack.enter_context(_relayed(lambda: Watch(api, "deployments"), news))
        rollout = _Rollout(deployment, first)
        yield from rollout.notices()
        yield first
        while not (outcome := rollout.outcome()):
            try:
                item = news.get(timeout=None if timeout is None else max(timeout - elapsed(), 0))
            except queue.Empty:
                outcome = "timeout"
                break
            if isinstance(item, WatchExpired):
                rollout.is_partial = True
                yield Notice("gap")
            elif isinstance(item, Exception):
                raise item
            elif isinstance(item, State):
                if item != replace(rollout.state, seconds=item.seconds):  # a new list may repeat it
                    rollout.see_state(item)
                    yield item
            elif now := next((d for d in item if d.metadata.uid == deployment.metadata.uid), None):
                rollout.see_deployment(now)
                yield from rollout.notices()
            else:
                outcome = "deleted"
                break
        yield rollout.summary(outcome, elapsed())


@contextmanager
def _relayed(
    open_watch: Callable[[], Watch | Stream[State]], news: queue.SimpleQueue[Any]
) -> Iterator[None]:
    """Passes on what a watch gives, or raises, from a thread. An expired one is opened anew."""
    watch, stopped = open_watch(), threading.Event()

    def relay() -> None:
        nonlocal watch
        try:
            while not stopped.is_set():
                try:
                    for item in watch:
                        news.put(item)
                except WatchExpired as expired:
                    news.put(expired)
                    if not stopped.wait(_SECONDS_BEFORE_RELISTING):
                        watch = open_watch()
        except Exception as failure:
            news.put(failure)

    threading.Thread(target=relay, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
        watch.stop()


def _revision(deployment: Fields) -> int:
    return int(deployment.metadata.get("annotations", {}).get(REVISION, 0))


def _progress(deployment: Fields) -> Fields:
    conditions = deployment.status.get("conditions", [])
    return next((each for each in conditions if each.type == "Progressing"), Fields())


def _is_paused(deployment: Fields) -> bool:
    return bool(deployment.spec.get("paused"))


def _is_observed(deployment: Fields) -> bool:
    return bool(deployment.status.get("observedGeneration", 0) >= deployment.metadata.generation)


def _is_complete(deployment: Fields) -> bool:
    counts = ("replicas", "updatedReplicas", "availableReplicas")
    return all(deployment.status.get(count, 0) == deployment.spec.replicas for count in counts)


def _is_under_way(deployment: Fields) -> bool:
    """Scaling, or the loss of a pod, leaves a Deployment incomplete too, and is no rollout."""
    if _is_paused(deployment) or not _is_observed(deployment) or _is_complete(deployment):
        return False
    status = deployment.status
    has_old_pods = status.get("updatedReplicas", 0) < status.get("replicas", 0)
    return has_old_pods or _progress(deployment).get("reason") != "NewReplicaSetAvailable"

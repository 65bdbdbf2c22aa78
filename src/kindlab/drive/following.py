"""Follows one rollout to its end, as it happens. It only reads.

Kubernetes calls a rollout complete as soon as its pods are available, even if they crash a moment
later. So the pods are watched too, and for a little longer.
"""

import math
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from kindlab.drive.api import Api, ApiRefusal
from kindlab.drive.failures import Absent
from kindlab.drive.objects import Fields
from kindlab.drive.rollout_problems import LIVENESS, PodHealth, Problem, seconds_since
from kindlab.drive.rollout_progress import Rollout
from kindlab.drive.rollout_states import State, Stream, replica_set_states, selector_of
from kindlab.drive.watch import Watch, WatchExpired

_SECONDS_BEFORE_RELISTING = 0.2
_SECONDS_BETWEEN_LOOKS = 0.1  # at the clock, while nothing changes
_SHORT, _LONG = 10, 60  # seconds to wait for another rollout, or for a new pod to crash
_POD_WARNINGS = "type=Warning,involvedObject.kind=Pod"

Outcome = Literal["complete", "unhealthy", "stalled", "timeout", "deleted"]
_News = queue.SimpleQueue[tuple[str, Any]]  # a kind, and what its watch gave or raised


@dataclass(frozen=True)
class Patience:
    """In seconds. None leaves the choice to the situation."""

    timeout: float | None = None  # for everything; it may be infinite
    settle: float | None = None  # for which the new pods must stay up
    only_next: bool = False  # a rollout that was complete at the start does not count


@dataclass(frozen=True)
class Notice:
    event: Literal["waiting", "paused", "gap", "settling"]
    seconds: float = math.inf  # how long it will wait
    rolled_out: int | None = None  # the revision, if it is complete already


@dataclass(frozen=True)
class Summary:
    outcome: Outcome
    seconds: float
    most_pods: int | None  # None if no rollout began
    fewest_available: int | None
    partial: bool  # it began before the following did, or a watch lost some changes
    problems: tuple[Problem, ...]  # those that remain
    pods_seen: bool  # not without the right to watch them


Report = State | Notice | Problem | Summary


def follow(api: Api, deployment: Fields, patience: Patience) -> Iterator[Report]:
    """Each state and problem, and last a summary."""
    started, news = time.monotonic(), _News()
    with ExitStack() as stack:

        def watch(kind: str, open_watch: Callable[[], Watch | Stream[State]]) -> Any:
            return stack.enter_context(_relayed(kind, open_watch, news))

        first = watch("replicasets", lambda: replica_set_states(api, deployment, started))
        follower = _Follower(Rollout(deployment, first), patience, started)
        watch("deployments", lambda: Watch(api, "deployments"))
        with suppress(ApiRefusal, Absent):  # a rollout can be followed without these rights
            pods = watch("pods", lambda: Watch(api, "pods", selector_of(deployment)))
            follower.health.see_pods(pods)
            follower.sees_pods = True
            warnings = watch("events", lambda: Watch(api, "events", fields=_POD_WARNINGS))
            follower.health.see_warnings(warnings)
        yield from follower.notices()
        yield first
        yield from follower.new_problems()
        while not (outcome := follower.outcome()):
            with suppress(queue.Empty):
                yield from follower.take(*news.get(timeout=_SECONDS_BETWEEN_LOOKS))
                yield from follower.new_problems()
            yield from follower.notices()
        yield follower.summary(outcome)


class _Follower:
    """Decides what is worth telling, and when the following ends."""

    def __init__(self, rollout: Rollout, patience: Patience, started: float) -> None:
        self.health, self.sees_pods = PodHealth(), False
        self._rollout, self._patience, self._started = rollout, patience, started
        self._timeout = patience.timeout or math.inf
        self._idle_limit = _idle_limit(rollout, patience)
        self._completed: Summary | None = None  # as at the moment when Kubernetes said so
        self._completed_revision = 0
        self._is_deleted = False
        self._told_idleness: str | None = None
        self._told_problems: set[object] = set()

    def take(self, kind: str, item: Any) -> Iterator[Report]:
        rollout = self._rollout
        if isinstance(item, Exception):
            yield from self._take_failure(kind, item)
        elif kind == "pods":
            self.health.see_pods(item)
        elif kind == "events":
            self.health.see_warnings(item)
        elif kind == "replicasets":
            if item != replace(rollout.state, seconds=item.seconds):  # a new list may repeat it
                rollout.see_state(item)
                yield item
        elif same := [d for d in item if d.metadata.uid == rollout.deployment.metadata.uid]:
            rollout.see_deployment(same[0])
        else:
            self._is_deleted = True

    def notices(self) -> Iterator[Notice]:
        rollout = self._rollout
        if (idleness := rollout.idleness) and idleness != self._told_idleness:
            self._told_idleness = idleness
            revision = rollout.revision if rollout.is_complete else None
            yield Notice(idleness, self._idle_limit, revision)
        if rollout.has_begun and rollout.is_complete and not self._completed:
            self._completed, self._completed_revision = self.summary("complete"), rollout.revision
            if seconds := self._settling_seconds():
                yield Notice("settling", seconds)

    def new_problems(self) -> Iterator[Problem]:
        for problem in self._problems():
            if (
                key := (self._rollout.newest_replica_set, problem.topic)
            ) not in self._told_problems:
                self._told_problems.add(key)
                yield problem

    def outcome(self) -> Outcome | None:
        rollout, newest = self._rollout, self._rollout.newest_replica_set
        if self._completed:
            if self._is_deleted or rollout.revision != self._completed_revision:
                return "complete"
            if self.health.has_crashed(newest):
                return "unhealthy"
            settled = self._completed.seconds + self._settling_seconds()
            if self._elapsed() >= min(settled, self._timeout):
                return "unhealthy" if self.health.has_lost_readiness(newest) else "complete"
            return None
        if self._is_deleted:
            return "deleted"
        if rollout.has_begun and rollout.is_stalled:
            return "stalled"
        is_idle = rollout.idleness == "waiting" and not self._patience.only_next
        if is_idle and self._elapsed() >= self._idle_limit:
            if self.health.has_crashed(newest) or (self._problems() and not rollout.is_complete):
                return "unhealthy"
            if rollout.is_complete:
                return "complete"
        return "timeout" if self._elapsed() >= self._timeout else None

    def summary(self, outcome: Outcome) -> Summary:
        problems = tuple(self._problems())
        if self._completed:
            return replace(
                self._completed, outcome=outcome, problems=problems, pods_seen=self.sees_pods
            )
        seconds, partial = round(self._elapsed(), 3), self._rollout.is_partial
        return Summary(outcome, seconds, *self._rollout.extremes, partial, problems, self.sees_pods)

    def _take_failure(self, kind: str, failure: Exception) -> Iterator[Notice]:
        is_optional = kind in {"pods", "events"}
        if isinstance(failure, WatchExpired):
            if not is_optional:
                self._rollout.is_partial = True
                yield Notice("gap")
        elif not (is_optional and isinstance(failure, ApiRefusal)):
            raise failure
        elif kind == "pods":
            self.health, self.sees_pods = PodHealth(), False

    def _problems(self) -> list[Problem]:
        return self.health.problems(self._rollout.deployment, self._rollout.newest_replica_set)

    def _elapsed(self) -> float:
        return time.monotonic() - self._started

    def _settling_seconds(self) -> float:
        """By default, until each liveness probe has run once, and longer if one has failed."""
        spec = self._rollout.deployment.spec
        if not (self.sees_pods and spec.replicas):
            return 0
        if self._patience.settle is not None:
            return self._patience.settle
        if any(problem.reason == LIVENESS for problem in self._problems()):
            return _LONG
        probes = filter(None, (each.get("livenessProbe") for each in spec.template.spec.containers))
        firsts = [probe.get("initialDelaySeconds", 0) + probe.periodSeconds + 2 for probe in probes]
        return float(min(max([_SHORT, *firsts]), _LONG))


def _idle_limit(rollout: Rollout, patience: Patience) -> float:
    """How long to wait for a rollout to begin.

    Somebody whose update has only just finished most likely meant that one. Anybody else is about
    to type theirs in another terminal.
    """
    if patience.only_next:
        return patience.timeout or math.inf
    if rollout.revision > 1 and seconds_since(rollout.finished_at) < _LONG:
        return min(_SHORT, patience.timeout or math.inf)
    return patience.timeout or _LONG


@contextmanager
def _relayed(
    kind: str, open_watch: Callable[[], Watch | Stream[State]], news: _News
) -> Iterator[Any]:
    """Gives a watch's first item. A thread passes on the rest, and opens an expired one anew."""
    watch, stopped = open_watch(), threading.Event()
    first = next(iter(watch))

    def relay() -> None:
        nonlocal watch
        try:
            while not stopped.is_set():
                try:
                    for item in watch:
                        news.put((kind, item))
                except WatchExpired as expired:
                    news.put((kind, expired))
                    if not stopped.wait(_SECONDS_BEFORE_RELISTING):
                        watch = open_watch()
        except Exception as failure:
            news.put((kind, failure))

    threading.Thread(target=relay, daemon=True).start()
    try:
        yield first
    finally:
        stopped.set()
        watch.stop()

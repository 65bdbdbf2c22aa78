"""A Deployment's ReplicaSets and pods, as streams of states. It only reads.

The two streams are kept apart on purpose. Their watches may lag each other, so a state that mixed
them could be one that never existed.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from kindlab.drive.api import Api
from kindlab.drive.objects import Fields, is_ready, pod_state
from kindlab.drive.rollout_model import Bounds, resolve
from kindlab.drive.watch import Watch

REVISION = "deployment.kubernetes.io/revision"
_OPERATORS = {"In": "{0} in ({1})", "NotIn": "{0} notin ({1})", "Exists": "{0}"}
_OPERATORS["DoesNotExist"] = "!{0}"


@dataclass(frozen=True)
class ReplicaSetState:
    name: str
    revision: int
    image: str
    desired: int
    ready: int
    available: int


@dataclass(frozen=True)
class State:
    seconds: float
    replica_sets: tuple[ReplicaSetState, ...]  # by revision, oldest first

    @property
    def desired(self) -> int:
        return sum(each.desired for each in self.replica_sets)

    @property
    def available(self) -> int:
        """Just after a scale-down, a status still counts the condemned pods. This does not."""
        return sum(min(each.available, each.desired) for each in self.replica_sets)

    def counts(self, image: str) -> tuple[int, int, int]:
        """Desired, ready and available as published, over the ReplicaSets of that image."""
        found = [each for each in self.replica_sets if each.image == image]
        return (
            sum(each.desired for each in found),
            sum(each.ready for each in found),
            sum(each.available for each in found),
        )


@dataclass(frozen=True)
class PodState:
    name: str
    image: str
    status: str  # as in `kubectl get pods`
    ready: bool
    ended: bool  # its containers have stopped for good


@dataclass(frozen=True)
class PodsState:
    seconds: float
    pods: tuple[PodState, ...]

    @property
    def unended(self) -> list[PodState]:
        """The pods that hold a place on a node or wait for one, terminating or not."""
        return [pod for pod in self.pods if not pod.ended]


_State = TypeVar("_State", State, PodsState)


class Stream(Generic[_State]):
    """Iterating gives each state that differs from the one before, until `stop`."""

    def __init__(
        self,
        api: Api,
        kind: str,
        deployment: Fields,
        summarise: Callable[[float, list[Fields]], _State],
        started: float | None,
    ) -> None:
        self.kind = kind
        self._api, self._selector = api, selector_of(deployment)
        self._summarise: Callable[[float, list[Fields]], _State] = summarise
        self._started = time.monotonic() if started is None else started
        self._watch = Watch(api, kind, self._selector)
        self._reached: frozenset[tuple[str, str]] | None = None
        self._passed: set[frozenset[tuple[str, str]]] | None = None

    def __iter__(self) -> Iterator[_State]:
        previous = None
        for objects in self._watch:
            if (untimed := self._summarise(0, objects)) != previous:
                previous = untimed
                yield self._summarise(round(time.monotonic() - self._started, 3), objects)
            self._reached = _versions(objects)
            if self._passed is not None:
                self._passed.add(self._reached)

    def checkpoint(self) -> Callable[[], bool]:
        """Gives a test of whether the iteration has caught up with the cluster as it is now."""
        # Kept only from here on, so that an endless stream does not grow.
        passed = self._passed = set()
        before = self._reached
        now = _versions(self._api.all(self.kind, self._selector, metadata_only=True))
        return lambda: now == before or now in passed

    def stop(self) -> None:
        self._watch.stop()


def replica_set_states(api: Api, deployment: Fields, started: float | None = None) -> Stream[State]:
    """`started` is the `time.monotonic()` from which seconds count; by default, now."""

    def summarise(seconds: float, objects: list[Fields]) -> State:
        own = [_replica_set(item) for item in objects if _is_owned(item, deployment)]
        return State(seconds, tuple(sorted(own, key=lambda each: (each.revision, each.name))))

    return Stream(api, "replicasets", deployment, summarise, started)


def pod_states(api: Api, deployment: Fields, started: float | None = None) -> Stream[PodsState]:
    """The pods that the Deployment's selector matches."""

    def summarise(seconds: float, objects: list[Fields]) -> PodsState:
        return PodsState(seconds, tuple(sorted(map(_pod, objects), key=lambda pod: pod.name)))

    return Stream(api, "pods", deployment, summarise, started)


def bounds_of(deployment: Fields) -> Bounds:
    strategy = deployment.spec.strategy
    rolling = strategy.get("rollingUpdate", {})
    surge, unavailable = rolling.get("maxSurge"), rolling.get("maxUnavailable")
    return resolve(deployment.spec.replicas, surge, unavailable, strategy.type)


def selector_of(deployment: Fields) -> str:
    selector = deployment.spec.selector
    terms = [f"{key}={value}" for key, value in selector.get("matchLabels", {}).items()]
    for term in selector.get("matchExpressions", []):
        terms.append(_OPERATORS[term.operator].format(term.key, ",".join(term.get("values", []))))
    return ",".join(terms)


def _is_owned(item: Fields, owner: Fields) -> bool:
    return any(
        found.uid == owner.metadata.uid for found in item.metadata.get("ownerReferences", [])
    )


def _replica_set(item: Fields) -> ReplicaSetState:
    return ReplicaSetState(
        name=item.metadata.name,
        revision=int(item.metadata.get("annotations", {}).get(REVISION, 0)),
        image=_image(item.spec.template.spec),
        desired=item.spec.replicas,
        ready=item.status.get("readyReplicas", 0),
        available=item.status.get("availableReplicas", 0),
    )


def _pod(item: Fields) -> PodState:
    ended = item.status.phase in {"Succeeded", "Failed"}
    return PodState(item.metadata.name, _image(item.spec), pod_state(item), is_ready(item), ended)


def _image(pod_spec: Fields) -> str:
    return ",".join(container.image for container in pod_spec.containers)


def _versions(objects: list[Fields]) -> frozenset[tuple[str, str]]:
    return frozenset((item.metadata.uid, item.metadata.resourceVersion) for item in objects)

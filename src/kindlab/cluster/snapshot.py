"""Every object in a cluster at one moment, and the way back to it.

A page uses `default`, fixed names and cluster-wide objects, so it has the cluster to itself, and
whatever is new or changed afterwards is its doing.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from kindlab.cluster import discovery
from kindlab.drive.api import Api, ApiRefusal
from kindlab.drive.failures import Absent, Mismatch
from kindlab.drive.objects import Fields
from kindlab.drive.waits import Wait
from kindlab.errors import EnvironmentFailure
from kindlab.text.plain import some_of

# Kubernetes keeps these up by itself, or they are looked after elsewhere.
_LEFT_ALONE = ("events", "leases.", "nodes", "csinodes.", "ipaddresses.")
_FOLLOW_OTHERS = ("endpoints", "endpointslices.")
_OF_THE_SERVER = {
    *("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"),
    *("deletionTimestamp", "deletionGracePeriodSeconds"),
}
# Kubernetes makes these again as soon as they are deleted.
_KEPT_IF_REMADE = {"namespaces", "serviceaccounts", "configmaps", "services", "endpoints"}
_ROUNDS_OF_GRACE = 8  # before finalizers are dropped, whose controller may have gone
_LISTS_AT_ONCE = 4
_DEEPEST = 5  # of owners, which may also form a ring


@dataclass(frozen=True)
class Thing:
    kind: str
    body: Fields

    @property
    def key(self) -> tuple[str, str | None, str]:
        return self.kind, self.body.metadata.get("namespace"), self.body.metadata.name

    @property
    def is_derived(self) -> bool:
        return "ownerReferences" in self.body.metadata or self.kind.startswith(_FOLLOW_OTHERS)

    @property
    def is_of_a_node(self) -> bool:
        return any(owner.kind == "Node" for owner in self.body.metadata.get("ownerReferences", []))

    @property
    def is_going(self) -> bool:
        return "deletionTimestamp" in self.body.metadata

    @property
    def intent(self) -> dict[str, Any]:
        """What somebody gave, as opposed to what the cluster made of it."""
        metadata = {k: v for k, v in self.body.metadata.items() if k not in _OF_THE_SERVER}
        rest = {k: v for k, v in self.body.items() if k not in {"status", "apiVersion", "kind"}}
        return rest | {"metadata": metadata}


@dataclass(frozen=True)
class Snapshot:
    things: dict[str, Thing]  # by uid

    @classmethod
    def of(cls, api: Api) -> Self:
        return cls({thing.body.metadata.uid: thing for thing in _everything(api)})

    def restore(self, api: Api) -> None:
        going = {t.key[2] for t in self.things.values() if t.kind == "namespaces" and t.is_going}
        lasting = [
            thing
            for thing in self.things.values()
            if not (thing.is_derived or thing.is_going or thing.key[1] in going)
        ]
        keys = {thing.key for thing in self.things.values()}

        def is_new(thing: Thing) -> bool:
            is_remade = thing.kind in _KEPT_IF_REMADE and thing.key in keys and not thing.is_going
            is_earlier = thing.body.metadata.uid in self.things or thing.key[1] in going
            return not (is_earlier or is_remade)

        now = {thing.key: thing for thing in remove(api, is_new)}
        for thing in sorted(lasting, key=lambda it: it.kind not in {"namespaces", discovery.CRDS}):
            _put_back(api.within(thing.key[1]), thing, now.get(thing.key))
        api.within("default").delete_all("events")


def remove(api: Api, is_unwanted: Callable[[Thing], bool]) -> list[Thing]:
    """Until none is left, since a controller may still be making more. Returns the rest.

    What has an owner goes or stays with that, such as a pod that a Deployment has made anew.
    """
    rounds: list[list[Thing]] = []

    def remove_some() -> list[str]:
        rounds.append(everything := _everything(api))
        by_uid = {thing.body.metadata.uid: thing for thing in everything}
        doomed = (it for it in everything if is_unwanted(it) and is_unwanted(_top(it, by_uid)))
        unwanted = sorted((thing for thing in doomed if not thing.is_of_a_node), key=_order)
        occupied = {thing.key[1] for thing in unwanted}
        for thing in unwanted:
            with suppress(Absent, ApiRefusal):  # as when its kind has just gone
                _delete(api.within(thing.key[1]), thing, len(rounds) > _ROUNDS_OF_GRACE, occupied)
        return [f"{thing.kind} {thing.key[2]}" for thing in unwanted]

    try:
        Wait(api).until("the page's objects are gone", remove_some, equals=[], within=120)
    except Mismatch:
        left = some_of(remove_some())
        raise EnvironmentFailure(f"What a page made cannot be removed: {left}.") from None
    return rounds[-1]


def _everything(api: Api) -> list[Thing]:
    def of_kind(kind: str) -> list[Thing]:
        bodies = discovery.listed(api.within(None), kind, metadata_only=False)
        return [Thing(kind, body) for body in bodies]

    kinds = [kind for kind in api.kinds() if not kind.startswith(_LEFT_ALONE)]
    threads = ThreadPoolExecutor(_LISTS_AT_ONCE)
    try:
        return [thing for things in threads.map(of_kind, kinds) for thing in things]
    finally:
        threads.shutdown(wait=False)  # an interrupt must not wait for a cluster that has stalled


def _top(thing: Thing, by_uid: dict[str, Thing]) -> Thing:
    for _ in range(_DEEPEST):
        owners = (by_uid.get(it.uid) for it in thing.body.metadata.get("ownerReferences", []))
        thing = next(filter(None, owners), thing)
    return thing


def _order(thing: Thing) -> tuple[bool, ...]:
    """What could refuse a deletion goes first, and owners before what they would make again."""
    can_refuse = discovery.Found(thing.kind, "", thing.body.metadata).can_refuse_others
    return not can_refuse, thing.kind != "namespaces", thing.is_derived, thing.kind == "pods"


def _delete(api: Api, thing: Thing, is_overdue: bool, occupied: Iterable[str | None]) -> None:
    kind, _, name = thing.key
    if kind == "namespaces" and thing.is_going and name not in occupied:
        # Kubernetes would wait five seconds before it found that namespace empty.
        finished = {"metadata": {"name": name, "uid": thing.body.metadata.uid}, "spec": {}}
        api.within(name).delete_all("events")
        api.request("PUT", f"{api.path(kind, name)}/finalize", finished)
    elif not thing.is_going or kind == "pods":
        api.delete(kind, name, at_once=kind == "pods")
    if is_overdue and thing.body.metadata.get("finalizers"):
        api.merge(kind, name, {"metadata": {"finalizers": None}})


def _put_back(api: Api, earlier: Thing, now: Thing | None) -> None:
    kind, _, name = earlier.key
    if now and now.is_going:
        discovery.await_gone(api, [discovery.Found(kind, name, now.body.metadata)])
        now = None
    if now and now.intent == earlier.intent:
        return
    body = earlier.intent | {
        key: earlier.body[key] for key in ("apiVersion", "kind") if key in earlier.body
    }
    try:
        if now:
            body["metadata"]["resourceVersion"] = api.get(kind, name).metadata.resourceVersion
            api.request("PUT", api.path(kind, name), body)
        else:
            api.create(kind, body)
    except ApiRefusal as refusal:
        if refusal.status != 409:  # a controller has been quicker
            cause = f"A page changed {kind} {name}, which cannot be put back: {refusal.message}"
            raise EnvironmentFailure(cause, "Run that page on a cluster of its own.") from None

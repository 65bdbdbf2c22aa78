"""Clears the way for an experiment that changes nodes, and undoes afterwards what it did."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from kindlab.cluster import namespaces
from kindlab.drive.api import Api
from kindlab.drive.failures import Mismatch
from kindlab.drive.objects import Fields
from kindlab.drive.waits import Wait

Marks = dict[str, Any]  # by node: its labels, its taints, and whether it is cordoned
_AUTOMATIC = "node.kubernetes.io/"
_PASSING = {_AUTOMATIC + key for key in ("not-ready", "unreachable", "unschedulable")}


def clear_away_pods(api: Api) -> None:
    """Those of earlier experiments that are still on their way out, which a drain would meet."""

    def remove_them() -> list[str]:
        listed = api.all("namespaces", metadata_only=True)
        going = {each.metadata.name for each in listed if "deletionTimestamp" in each.metadata}
        pods = [
            pod
            for pod in (each.metadata for each in api.within(None).all("pods", metadata_only=True))
            if namespaces.UNIQUE.search(pod.namespace) and not pod.get("finalizers")
            if pod.namespace in going or "deletionTimestamp" in pod
        ]
        for pod in pods:
            api.within(pod.namespace).delete("pods", pod.name, at_once=True)
        return [pod.name for pod in pods]

    with suppress(Mismatch):
        Wait(api).until("they are gone", remove_them, equals=[], within=30)


def serving(api: Api) -> set[str]:
    """The workloads, such as CoreDNS and the add-ons, that have all their pods."""
    return {
        f"{each.metadata.namespace}/{each.metadata.name}"
        for kind in ("deployments", "statefulsets")
        for each in api.within(None).all(kind)
        if not namespaces.UNIQUE.search(each.metadata.namespace)
        and each.status.get("readyReplicas", 0) >= each.spec.replicas
    }


def await_serving(api: Api, workloads: set[str]) -> None:
    """A drain evicts their pods too. The experiment may also have deleted one for good."""
    with suppress(Mismatch):
        Wait(api).until(
            "they serve again", lambda: workloads - serving(api), equals=set(), within=60
        )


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

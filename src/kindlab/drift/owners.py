"""Who last wrote a field, by the API server's own account in `metadata.managedFields`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# k3s runs the controller manager inside its own binary, whose name the writes then bear.
CONTROLLER_MANAGERS = {"kube-controller-manager", "k3s"}
_AUTOSCALERS = {*CONTROLLER_MANAGERS, "keda", "keda-operator"}
_KUBERNETES = {
    *CONTROLLER_MANAGERS,
    "clusterrole-aggregation-controller",
    "kube-apiserver",
    "kube-scheduler",
    "kubelet",
}
# A client that gives no name is known by its User-Agent. Every browser's starts with Mozilla.
_EDITORS = {"Mozilla", "curl", "k9s", "node-fetch", "oc"}


@dataclass(frozen=True)
class Manager:
    name: str
    subresource: str
    time: str
    applies: bool  # server-side

    @property
    def is_helm(self) -> bool:
        return "helm" in self.name.lower()  # named after its binary: helm3, helm-controller

    @property
    def is_person(self) -> bool:
        return self.name.startswith("kubectl") or self.name in _EDITORS

    @property
    def is_autoscaler(self) -> bool:
        return self.name in _AUTOSCALERS and self.subresource == "scale"

    @property
    def is_outsider(self) -> bool:
        """Whether it is neither Helm nor a part of Kubernetes."""
        return not (self.is_helm or self.is_autoscaler or self.name in _KUBERNETES)


@dataclass(frozen=True)
class Owners:
    """Each manager's tree of fields, from one place in an object downwards."""

    trees: list[tuple[Manager, Mapping[str, Any]]]
    are_inherited: bool = False  # they own a value that holds this place, and do not name it

    @classmethod
    def of(cls, item: Mapping[str, Any]) -> "Owners":
        entries = item["metadata"].get("managedFields", [])
        return cls(
            [(_manager(entry), tree) for entry in entries if (tree := entry.get("fieldsV1"))]
        )

    @property
    def managers(self) -> list[Manager]:
        return [manager for manager, _ in self.trees]

    @property
    def of_the_whole(self) -> list[Manager]:
        """Those who wrote this very value, and not just something inside it."""
        return [manager for manager, tree in self.trees if not tree or "." in tree]

    @property
    def of_all_inside(self) -> list[Manager]:
        """An atomic map or list is a leaf of the tree, and its owner has all that is in it."""
        return [manager for manager, tree in self.trees if not tree]

    def field(self, name: str) -> "Owners":
        key = f"f:{name}"
        return self._below([(who, tree[key]) for who, tree in self.trees if key in tree])

    def item(self, item: Any) -> "Owners":
        return self._below(
            [(who, tree[key]) for who, tree in self.trees for key in tree if _names(key, item)]
        )

    def _below(self, named: list[tuple[Manager, Mapping[str, Any]]]) -> "Owners":
        return Owners(named or [(who, {}) for who in self.of_all_inside], are_inherited=not named)


def _manager(entry: Mapping[str, Any]) -> Manager:
    name, subresource, time = (entry.get(key, "") for key in ("manager", "subresource", "time"))
    return Manager(name, subresource, time, applies=entry.get("operation") == "Apply")


def _names(key: str, item: Any) -> bool:
    if key.startswith("k:") and isinstance(item, dict):
        return all(item.get(name) == value for name, value in json.loads(key[2:]).items())
    return key.startswith("v:") and json.loads(key[2:]) == item

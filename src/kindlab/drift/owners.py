"""Who last wrote a field, by the API server's own account in `metadata.managedFields`."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

# k3s runs the controller manager inside its own binary, whose name the writes then bear.
CONTROLLER_MANAGERS = {"kube-controller-manager", "k3s"}
_AUTOSCALERS = {*CONTROLLER_MANAGERS, "keda", "keda-operator"}


@dataclass(frozen=True)
class Manager:
    name: str
    subresource: str
    time: str

    @property
    def is_helm(self) -> bool:
        return "helm" in self.name.lower()  # named after its binary: helm3, helm-controller

    @property
    def is_kubectl(self) -> bool:
        return self.name.startswith("kubectl")

    @property
    def is_autoscaler(self) -> bool:
        return self.name in _AUTOSCALERS and self.subresource == "scale"


@dataclass(frozen=True)
class Owners:
    """Each manager's tree of fields, from one place in an object downwards."""

    trees: list[tuple[Manager, Mapping[str, Any]]]

    @classmethod
    def of(cls, item: Mapping[str, Any]) -> "Owners":
        return cls(
            [
                (Manager(e.get("manager", ""), e.get("subresource", ""), e.get("time", "")), tree)
                for e in item["metadata"].get("managedFields", [])
                if (tree := e.get("fieldsV1"))
            ]
        )

    @property
    def managers(self) -> list[Manager]:
        return [manager for manager, _ in self.trees]

    @property
    def of_the_whole(self) -> list[Manager]:
        """Those who wrote this very value, and not just something inside it."""
        return [manager for manager, tree in self.trees if not tree or "." in tree]

    def field(self, name: str) -> "Owners":
        return self._below(lambda key: key == f"f:{name}")

    def item(self, item: Mapping[str, Any]) -> "Owners":
        return self._below(
            lambda key: key.startswith("k:") and json.loads(key[2:]).items() <= item.items()
        )

    def _below(self, matches: Callable[[str], bool]) -> "Owners":
        named = [(who, tree[key]) for who, tree in self.trees for key in tree if matches(key)]
        # An atomic map or list is a leaf of the tree, and its owner has all that is in it.
        return Owners(named or [(who, tree) for who, tree in self.trees if not tree])

"""A place in an object, with what is known of it besides its two values."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from kindlab.drift.owners import Manager, Owners
from kindlab.drift.schema import Definition, Schema

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_BOOKKEEPING = {
    _LAST_APPLIED,
    "app.kubernetes.io/managed-by",  # Helm overwrites it, whatever the chart says
    "deployment.kubernetes.io/revision",
    "kubectl.kubernetes.io/restartedAt",
    "meta.helm.sh/release-name",
    "meta.helm.sh/release-namespace",
}
_TEXT_MAPS = {"annotations", "binaryData", "data", "labels"}
_LABELS = ("mountPath", "devicePath", "name", "containerPort", "port", "ip", "topologyKey")


@dataclass(frozen=True)
class Item:
    """A step into a list. A step into a mapping is the field's name."""

    index: int
    value: Any
    label: str | None  # the field by which the path names it

    def __str__(self) -> str:
        if self.label and isinstance(self.value, dict) and self.label in self.value:
            return f"[{self.label}={self.value[self.label]}]"
        return f"[{self.index}]"


@dataclass(frozen=True)
class Place:
    steps: tuple[str | Item, ...]
    owners: Owners
    schema: Schema
    applied: Any  # what the last `kubectl apply` had here
    replacers: tuple[Manager, ...] = ()  # who replaced a declared value that holds this place

    @classmethod
    def top_of(cls, live: Mapping[str, Any], schema: Schema) -> "Place":
        applied = None
        with suppress(ValueError, KeyError):
            applied = json.loads(live["metadata"]["annotations"][_LAST_APPLIED])
        return cls((), Owners.of(live), schema, applied)

    @property
    def keys(self) -> list[str]:
        return [step for step in self.steps if isinstance(step, str)]

    @property
    def path(self) -> str:
        return "".join(map(_spelled, self.steps)).removeprefix(".")

    @property
    def definition(self) -> Definition:
        return self.schema.definition

    @property
    def is_bookkeeping(self) -> bool:
        match self.steps:
            case (*_, "annotations" | "labels", str(key)):
                return key in _BOOKKEEPING
        return False

    @property
    def is_text(self) -> bool:
        """Whether it is in a map of texts, such as the labels, which has no defaults."""
        return not _TEXT_MAPS.isdisjoint(self.keys[-2:])

    def declared(self) -> "Place":
        """The same place, once it is known that the manifest has a value for it."""
        replacers = tuple(self.owners.of_all_inside)
        return replace(self, replacers=replacers) if replacers else self

    def field(self, key: str) -> "Place":
        applied = self.applied.get(key) if isinstance(self.applied, dict) else None
        owners, schema = self.owners.field(key), self.schema.field(key)
        return Place((*self.steps, key), owners, schema, applied, self.replacers)

    def item(self, step: Item, live: Any) -> "Place":
        applied = self.applied if isinstance(self.applied, list) else []
        wanted = str(replace(step, value=live))
        same = (one for i, one in enumerate(applied) if str(Item(i, one, step.label)) == wanted)
        owners, schema = self.owners.item(live), self.schema.item()
        return Place((*self.steps, step), owners, schema, next(same, None), self.replacers)


def label_of(items: list[Any]) -> str | None:
    """The field by which a reader would tell these items apart."""
    for key in _LABELS:
        values = [item.get(key) for item in items if isinstance(item, dict)]
        if len({value for value in values if value and isinstance(value, str | int)}) == len(items):
            return key
    return None


def _spelled(step: str | Item) -> str:
    if isinstance(step, Item):
        return str(step)
    return f".{step}" if re.fullmatch(r"[\w-]+", step) else f"[{json.dumps(step)}]"

"""What is known of the Traefik chart's values: all, if the cache holds a chart, else a few."""

import json
import re
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from kindlab import EnvironmentFailure, from_yaml
from kindlab.learn import Work

from .choices import UNSET, KeyPath

_QUOTED_IN_THE_LESSON = {
    "deployment": {"kind": "Deployment", "replicas": 1, "terminationGracePeriodSeconds": 60},
    "podDisruptionBudget": {"enabled": False, "minAvailable": None, "maxUnavailable": None},
    "providers": {"kubernetesGateway": {"enabled": False}},
    "gateway": {"enabled": True},
    "ports": {"web": {"port": 8000, "expose": {"default": True}, "exposedPort": 80}},
    "service": {"enabled": True, "spec": {"type": "LoadBalancer"}},
}
# The schema lets any key into these, yet the templates pick theirs by name and ignore the rest.
# With each section, the name under which they reach it.
_READ_BY_NAME = {
    ("deployment",): "deployment",
    ("gateway",): "gateway",
    ("providers",): "providers",
    ("providers", "kubernetesGateway"): "kubernetesGateway",
    ("service",): "service",
    ("ports", "web"): "config",
    ("ports", "websecure"): "config",
}
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}


@dataclass(frozen=True)
class Key:
    default: object = UNSET
    types: tuple[str, ...] = ()  # as JSON Schema names them; none if any will do
    choices: tuple[object, ...] = ()
    children: dict[str, "Key"] = field(default_factory=dict)
    is_closed: bool = False  # whether the schema refuses other children

    def paths(self, above: KeyPath = ()) -> Iterator[KeyPath]:
        for name, child in self.children.items():
            yield (*above, name)
            yield from child.paths((*above, name))


@dataclass(frozen=True)
class Reference:
    root: Key
    version: str | None = None  # None if all it knows is what the lesson quotes
    templates: str = ""

    def ignores(self, section: KeyPath, name: str) -> bool:
        if not self.version or section not in _READ_BY_NAME:
            return False
        return not re.search(rf"{_READ_BY_NAME[section]}\)?\.{re.escape(name)}\b", self.templates)


def reference_for(work: Work) -> Reference:
    try:
        chart = work.chart("traefik")
    except EnvironmentFailure:
        return Reference(_key(_QUOTED_IN_THE_LESSON, None))
    return _reference_in(chart.archive, chart.version)


@cache
def _reference_in(chart: Path, version: str) -> Reference:
    with tarfile.open(chart) as archive:
        files = {
            name: file.read().decode(errors="replace")
            for member in archive
            if (name := member.name.partition("/")[2]).startswith(("values.", "templates/"))
            and (file := archive.extractfile(member))
        }
    defaults: object = next(iter(from_yaml(files.get("values.yaml", ""))), {})
    schema = json.loads(files.get("values.schema.json", "{}"))
    templates = "".join(text for name, text in files.items() if name.startswith("templates/"))
    return Reference(_key(defaults, schema), version, templates)


def type_of(value: object) -> str:
    if isinstance(value, dict):
        return "object"
    is_whole = isinstance(value, float) and value.is_integer()
    return "integer" if is_whole else _TYPES.get(type(value), "null")


def _key(default: object, schema: dict[str, Any] | None) -> Key:
    """With no schema at all, a key's type is that of its default."""
    defaults = default if isinstance(default, dict) else {}
    if schema is None:
        children = {name: _key(value, None) for name, value in defaults.items()}
        return Key(default, () if default is None else (type_of(default),), (), children)
    described, types = schema.get("properties", {}), schema.get("type", ())
    return Key(
        default,
        (types,) if isinstance(types, str) else tuple(types),
        tuple(schema.get("enum", ())),
        {n: _key(defaults.get(n, UNSET), described.get(n, {})) for n in described | defaults},
        schema.get("additionalProperties") is False,
    )

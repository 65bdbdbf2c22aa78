"""What the API server's OpenAPI says of a field.

The document of an API group runs to a megabyte. So it is fetched only when a question is asked,
which is when a live value is not simply the declared one.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

_BUILT_IN = re.compile(r"io\.k8s\.(api|apiextensions-apiserver|kube-aggregator)\.")
_GVK = "x-kubernetes-group-version-kind"


@dataclass(frozen=True)
class Definition:
    """With no keywords, it describes a value that is stored as it was sent, whatever it holds."""

    keywords: Mapping[str, Any] = field(default_factory=dict)
    named: Mapping[str, Any] = field(default_factory=dict)  # what a $ref can refer to
    type_name: str = ""  # only a Go type has one
    is_built_in: bool = False  # its kind is no custom resource
    is_go_field: bool = False  # the server may drop it when it is empty
    is_unknown: bool = False  # the server drops it always
    is_in_atomic: bool = False  # it is part of a value that is only ever replaced as a whole

    @classmethod
    def of_kind(cls, document: Mapping[str, Any], api_version: str, kind: str) -> "Definition":
        group, _, version = api_version.rpartition("/")
        named = document.get("components", {}).get("schemas", {})
        for name, keywords in named.items():
            if {"group": group, "version": version, "kind": kind} in keywords.get(_GVK, []):
                is_built_in = bool(_BUILT_IN.match(name))
                return cls(keywords, named, name if is_built_in else "", is_built_in)
        return cls()

    @property
    def is_map(self) -> bool:
        return bool(self.keywords.get("additionalProperties"))

    @property
    def is_quantity(self) -> bool:
        # A custom resource declares one as an integer or a string that fits a pattern.
        is_custom = {"x-kubernetes-int-or-string", "pattern"} <= self.keywords.keys()
        return is_custom or self.type_name.endswith(".Quantity")

    @property
    def is_base64(self) -> bool:
        return self.keywords.get("format") == "byte"

    @property
    def list_keys(self) -> list[str]:
        """The fields that identify an item, in a list that Kubernetes treats as a map."""
        if self.keywords.get("x-kubernetes-list-type") == "atomic":
            return []
        merged_by = self.keywords.get("x-kubernetes-patch-merge-key")
        return list(self.keywords.get("x-kubernetes-list-map-keys") or filter(None, [merged_by]))

    @property
    def is_atomic_list(self) -> bool:
        return not self.list_keys and self.keywords.get("x-kubernetes-list-type") != "set"

    def of_field(self, name: str) -> "Definition":
        is_atomic = self.keywords.get("x-kubernetes-map-type") == "atomic"
        properties = self.keywords.get("properties", {})
        if name in properties:
            return self._inner(properties[name], is_atomic, is_go_field=bool(self.type_name))
        if isinstance(entries := self.keywords.get("additionalProperties"), dict):
            # Its `default` is only Go's zero value: the server makes up no entry of a map.
            return self._inner({**entries, "default": None}, is_atomic)
        is_open = self.is_map or self.keywords.get("x-kubernetes-preserve-unknown-fields")
        is_closed = bool(properties) if self.type_name else self.keywords.get("type") == "object"
        return self._inner({}, is_atomic, is_unknown=is_closed and not is_open)

    def of_item(self) -> "Definition":
        return self._inner(self.keywords.get("items", {}), self.is_atomic_list)

    def _inner(
        self,
        keywords: Mapping[str, Any],
        is_atomic: bool,
        is_go_field: bool = False,
        is_unknown: bool = False,
    ) -> "Definition":
        reference = next(iter(keywords.get("allOf", [])), keywords).get("$ref", "")
        # The type of a CRD's nested schemas is published with no fields at all.
        name = re.sub(r"(?<=JSONSchemaProps)Or\w+", "", reference.rpartition("/")[2])
        return Definition(
            {**self.named.get(name, {}), **keywords},
            self.named,
            name,
            self.is_built_in,
            is_go_field,
            is_unknown or self.is_unknown,
            is_atomic or self.is_in_atomic,
        )


class Schema:
    """The way to a definition, which is looked up when it is first needed."""

    def __init__(self, look_up: Callable[[], Definition] = Definition) -> None:
        self._look_up = look_up

    @cached_property
    def definition(self) -> Definition:
        return self._look_up()

    def field(self, name: str) -> "Schema":
        return Schema(lambda: self.definition.of_field(name))

    def item(self) -> "Schema":
        return Schema(lambda: self.definition.of_item())

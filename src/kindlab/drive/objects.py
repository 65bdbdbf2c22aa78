"""Kubernetes objects as dicts that also read like a JSONPath: `pod.status.phase`."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import yaml

from kindlab.drive.failures import Absent

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _FieldOrMethod:
    """Kubernetes has fields with the names of a dict's methods, such as a selector's `values`.

    Such an attribute is the field, and yet can be called, as every library expects of a dict.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, fields: "Fields", owner: type) -> Any:
        method = getattr(dict, self._name)
        if fields is None:
            return method
        value = fields.get(self._name)
        if not isinstance(value, list | dict | str):
            return _OnlyCallable(partial(method, fields), partial(fields.__getattr__, self._name))
        call = {"__call__": lambda _: method(fields)}
        return type(type(value).__name__, (type(value),), call)(value)


@dataclass(eq=False)
class _OnlyCallable:
    method: Callable[[], Any]
    field: Callable[[], Any]

    def __call__(self) -> Any:
        return self.method()

    def __bool__(self) -> bool:
        return bool(self.field())

    def __eq__(self, other: object) -> bool:
        return bool(self.field() == other)

    def __iter__(self) -> Any:
        return iter(self.field())


class Fields(dict[str, Any]):
    """A Kubernetes object: a dict that also reads as `pod.status.phase`.

    A missing field fails the experiment, so that a typing slip cannot pass for "empty". Inside a
    wait it means "not yet". Use `.get()` for a field that may be absent.
    """

    items: Any = _FieldOrMethod()
    keys: Any = _FieldOrMethod()
    values: Any = _FieldOrMethod()

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise Absent(f"no field {name!r} among {', '.join(map(str, self)) or 'none'}")
        return self[name]


def from_json(text: str | bytes) -> Any:
    return json.loads(text, object_hook=Fields)


def from_yaml(text: str) -> list[Any]:
    return [_wrapped(doc) for doc in yaml.load_all(text, _Loader) if doc is not None]


def names(objects: list[Fields]) -> list[str]:
    return sorted(item.metadata.name for item in objects)


def condition(item: Fields, kind: str) -> Fields:
    for found in item.status.get("conditions") or []:
        if found.type == kind:
            return Fields(found)
    raise Absent(f"{item.metadata.name} has no condition {kind}")


def is_ready(pod: Fields) -> bool:
    conditions = pod.status.get("conditions", [])
    return any(found.type == "Ready" and found.status == "True" for found in conditions)


def pod_state(pod: Fields) -> str:
    """The STATUS column of `kubectl get pods`, in its common cases."""
    if "deletionTimestamp" in pod.metadata:
        return "Terminating"
    for container in pod.status.get("containerStatuses", []):
        for state in ("waiting", "terminated"):
            if reason := container.state.get(state, {}).get("reason"):
                return str(reason)
    return str(pod.status.phase)


def _wrapped(value: Any) -> Any:
    if isinstance(value, dict):
        return Fields({key: _wrapped(item) for key, item in value.items()})
    return [_wrapped(item) for item in value] if isinstance(value, list) else value

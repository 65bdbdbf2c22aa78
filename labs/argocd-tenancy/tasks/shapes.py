"""Reads objects whose fields may have any shape, since a learner wrote them."""

from collections.abc import Iterator
from typing import Any

Manifest = dict[str, Any]


def at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def rows(value: Any, *keys: str) -> list[Any]:
    found = at(value, *keys)
    return list(found) if isinstance(found, list) else []


def name_of(manifest: Manifest) -> str:
    return str(at(manifest, "metadata", "name"))


def texts(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Each string within the value, after its path."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key in value:
            yield from texts(value[key], f"{path}.{key}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            yield from texts(item, path)


def as_written(manifest: Manifest) -> Manifest:
    """A live object, less what the cluster has added to it."""
    kept: Manifest = {
        key: manifest[key] for key in ("apiVersion", "kind", "spec") if key in manifest
    }
    return {**kept, "metadata": {"name": name_of(manifest)}}

"""The objects in a release's manifest, found as Helm's Kubernetes client finds them."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import yaml

from kindlab.drive import go_yaml
from kindlab.drive.objects import Fields
from kindlab.errors import EnvironmentFailure

_SEPARATOR = re.compile(r"^---[^\S\n]*(?:#.*)?$", re.M)
_SPACE = re.compile(r"\s*")


class UnreadableRecord(EnvironmentFailure):
    """A release's record is damaged, which need not keep the others from being compared."""


def declared_objects(record: Fields) -> list[Fields]:
    """The objects of a revision's manifest, which holds neither hooks nor the chart's crds/."""
    about = f"The manifest of {record.get('namespace')}/{record.get('name')}"
    try:
        objects = list(_flattened(_documents(record.get("manifest") or "")))
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        # Not the parser's message, which may quote a Secret.
        raise UnreadableRecord(f"{about} is not YAML.") from None
    if not all(map(_is_an_object, objects)):
        raise UnreadableRecord(f"{about} holds something that is no Kubernetes object.")
    return objects


def _documents(manifest: str) -> Iterator[Any]:
    for text in _SEPARATOR.split(manifest):
        # A post-renderer may leave JSON objects in a row, with nothing between them.
        position, decoder = 0, json.JSONDecoder(object_hook=Fields)
        with suppress(ValueError):
            while (space := _SPACE.match(text, position)) and text.startswith("{", space.end()):
                document, position = decoder.raw_decode(text, space.end())
                yield document
        yield go_yaml.first_document(text[position:].rstrip("\t"))


def _flattened(documents: Iterable[Any]) -> Iterator[Any]:
    """Anything with `items` is a list, and the items of a ConfigMapList need not say their kind."""
    for document in documents:
        if isinstance(document, dict) and "items" in document:
            kind = str(document.get("kind")).removesuffix("List")
            implied = {"apiVersion": document.get("apiVersion"), "kind": kind}
            yield from _flattened(Fields(implied | item) for item in document["items"] or [])
        elif document is not None:
            yield document


def _is_an_object(document: Any) -> bool:
    match document:
        case {"apiVersion": str(), "kind": str(), "metadata": dict()}:
            return True
    return False

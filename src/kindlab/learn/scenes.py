"""The namespace that `start` makes, and the record by which `finish` removes only that."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from kindlab.cluster import namespaces
from kindlab.drive.api import Api, ApiRefusal
from kindlab.drive.objects import Fields
from kindlab.drive.waits import Wait
from kindlab.errors import UsageError
from kindlab.text.translation import tr

RECORD = "kindlab-scene"
_MARK = "kindlab/scene-of"
_RELEASE = "meta.helm.sh/release-name"
# What Kubernetes keeps up by itself.
_UNOWNED = {"endpoints", "events"}
_IN_EVERY_NAMESPACE = {f"{kind}/{name}" for kind, name in namespaces.IN_EVERY_ONE.items()}


def facts(api: Api) -> dict[str, str] | None:
    """What the scene noted for its check, or None if there is no finished scene."""
    record = _record(api)
    return record["facts"] if record else None


def make(api: Api, task_id: str, build: Callable[[], Mapping[str, str] | None]) -> None:
    assert api.namespace
    if (existing := api.find("namespaces", api.namespace)) is None:
        api.create(
            "namespaces", {"metadata": {"name": api.namespace, "annotations": {_MARK: task_id}}}
        )
    elif not _is_ours(existing):
        raise UsageError(
            tr(
                "The namespace {name} exists, and `kindlab start` did not make it.",
                name=api.namespace,
            ),
            tr("Choose another with --namespace."),
        )
    elif _record(api) or existing.status.phase != "Active":
        raise UsageError(
            tr("The namespace {name} holds what is left of an earlier scene.", name=api.namespace),
            tr("Run `kindlab finish {task}` first.", task=task_id),
        )
    Wait(api).exists("serviceaccounts", "default")
    theirs = dict(_contents(api)) if existing else {}
    noted: Mapping[str, str] | None = None
    try:
        noted = build() or {}
    finally:  # a half-made scene is recorded too, for `finish`, but has no facts to check by
        made = {name: _release_of(item) for name, item in _contents(api) if name not in theirs}
        record = {"format": 1, "facts": noted, "made": made}
        api.create(
            "configmaps", {"metadata": {"name": RECORD}, "data": {"json": json.dumps(record)}}
        )


def remove(api: Api) -> list[str] | None:
    """Returns the learner's own objects, which were left, or None if there was no scene."""
    assert api.namespace
    namespace = api.find("namespaces", api.namespace)
    if namespace is None or not _is_ours(namespace):
        return None
    made = (_record(api) or {"made": {}})["made"]
    releases = set(made.values()) - {None}
    contents = dict(_contents(api))
    ours = [
        name for name, item in contents.items() if name in made or _release_of(item) in releases
    ]
    if theirs := sorted(contents.keys() - ours):
        for name in [*ours, f"configmaps/{RECORD}"]:
            api.delete(*name.split("/", 1))
    else:
        api.delete("namespaces", api.namespace)
        Wait(api).gone("namespaces", api.namespace)  # so that `start` can follow at once
    return theirs


def _is_ours(namespace: Fields) -> bool:
    return _MARK in namespace.metadata.get("annotations", {})


def _record(api: Api) -> Any:
    record = api.find("configmaps", RECORD)
    return json.loads(record.data["json"]) if record else None


def _contents(api: Api) -> Iterator[tuple[str, Fields]]:
    """Every object that somebody put there, as opposed to those that controllers derive."""
    for kind in api.namespaced_kinds():
        for item in [] if kind.partition(".")[0] in _UNOWNED else _listed(api, kind):
            name = f"{kind}/{item.metadata.name}"
            is_derived = {"ownerReferences", "deletionTimestamp"} & item.metadata.keys()
            if not is_derived and name not in {*_IN_EVERY_NAMESPACE, f"configmaps/{RECORD}"}:
                yield name, item


def _listed(api: Api, kind: str) -> list[Fields]:
    try:
        return api.all(kind, metadata_only=True)
    except ApiRefusal as refusal:
        if refusal.status != 404:
            raise
        return []  # its CRD has gone since discovery


def _release_of(item: Fields) -> str | None:
    labels, annotations = item.metadata.get("labels", {}), item.metadata.get("annotations", {})
    name: str | None = (
        labels.get("name") if labels.get("owner") == "helm" else annotations.get(_RELEASE)
    )
    return name

"""The cluster's objects, listed once a kind, so that more releases cost no more requests."""

import json
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import quote

from kindlab.drift.schema import Definition, Schema
from kindlab.drive.api import Api, ApiRefusal
from kindlab.drive.objects import Fields, from_json

_OPENAPI = "/openapi/v3"
_RELEASE_RECORD = "helm.sh/release.v1"


class NotServed(Exception):
    """The cluster has no such kind in that version."""


class Live:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._read = cache(self._ask)
        self._by_name = cache(self._index)
        self._definition = cache(self._define)

    def all(self, api_version: str, kind: str) -> list[Fields]:
        """In the connection's namespace, or in all if it has none."""
        listed = self._by_name(self._path(api_version, kind, self._api.namespace))
        return [item for named in listed.values() for item in named.values()]

    def find(self, api_version: str, kind: str, namespace: str, name: str) -> Fields | None:
        """The namespace is empty for a cluster-scoped kind."""
        return self._around(api_version, kind, namespace).get(namespace, {}).get(name)

    def in_namespace(self, api_version: str, kind: str, namespace: str) -> list[Fields]:
        return list(self._around(api_version, kind, namespace).get(namespace, {}).values())

    def schema(self, api_version: str, kind: str) -> Schema:
        return Schema(lambda: self._definition(api_version, kind))

    def versions(self, group: str) -> list[str]:
        """The values of apiVersion that the cluster serves in that group."""
        with suppress(NotServed):
            return [one.groupVersion for one in self._answer(f"/apis/{quote(group)}").versions]
        return []

    def is_namespaced(self, api_version: str, kind: str) -> bool:
        return bool(self._resource(api_version, kind).namespaced)

    def _resource(self, api_version: str, kind: str) -> Any:
        for served in self._answer(_prefix(api_version)).get("resources", []):
            if served.kind == kind and "/" not in served.name and "list" in served.verbs:
                return served
        raise NotServed

    def _path(self, api_version: str, kind: str, namespace: str | None) -> str:
        scope = f"/namespaces/{quote(namespace)}" if namespace else ""
        path = f"{_prefix(api_version)}{scope}/{self._resource(api_version, kind).name}"
        if (api_version, kind) == ("v1", "Secret"):  # Helm's records can outweigh all the rest
            return f"{path}?fieldSelector={quote(f'type!={_RELEASE_RECORD}')}"
        return path

    def _around(self, api_version: str, kind: str, namespace: str) -> dict[str, dict[str, Fields]]:
        return self._by_name(self._path(api_version, kind, self._api.namespace and namespace))

    def _index(self, path: str) -> dict[str, dict[str, Fields]]:
        index: dict[str, dict[str, Fields]] = {}
        for item in self._answer(path).get("items") or []:
            index.setdefault(item.metadata.get("namespace", ""), {})[item.metadata.name] = item
        return index

    def _define(self, api_version: str, kind: str) -> Definition:
        with suppress(NotServed):  # an extension server need not publish one
            document = self._answer(_OPENAPI + _prefix(api_version))
            return Definition.of_kind(document, api_version, kind)
        return Definition()

    def _answer(self, path: str) -> Any:
        if not isinstance(answer := self._read(path), ApiRefusal):
            return answer
        raise NotServed if answer.status == 404 else answer

    def _ask(self, path: str) -> Any:
        try:
            answer = self._api.request("GET", path)
        except ApiRefusal as refusal:
            return refusal  # remembered like any other answer
        return json.loads(answer) if path.startswith(_OPENAPI) else from_json(answer)


def _prefix(api_version: str) -> str:
    return "/api/v1" if api_version == "v1" else f"/apis/{quote(api_version)}"

"""The cluster's objects, listed once a kind, so that more releases cost no more requests."""

from functools import cache
from typing import Any
from urllib.parse import quote

from kindlab.drive.api import Api, ApiRefusal
from kindlab.drive.objects import Fields, from_json

RELEASE_RECORD = "helm.sh/release.v1"


class NotServed(Exception):
    """The cluster has no such kind in that version."""


class Live:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._read = cache(self._ask)
        self._by_name = cache(self._index)

    def all(self, api_version: str, kind: str) -> list[Fields]:
        """In the connection's namespace, or in all if it has none."""
        return list(self._by_name(self._path(api_version, kind, self._api.namespace)).values())

    def find(self, api_version: str, kind: str, namespace: str, name: str) -> Fields | None:
        """The namespace is empty for a cluster-scoped kind."""
        listed = self._by_name(self._path(api_version, kind, self._api.namespace and namespace))
        return listed.get((namespace, name))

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
            return f"{path}?fieldSelector={quote(f'type!={RELEASE_RECORD}')}"
        return path

    def _index(self, path: str) -> dict[tuple[str, str], Fields]:
        items = self._answer(path).get("items") or []
        return {(item.metadata.get("namespace", ""), item.metadata.name): item for item in items}

    def _answer(self, path: str) -> Any:
        if not isinstance(answer := self._read(path), ApiRefusal):
            return answer
        raise NotServed if answer.status == 404 else answer

    def _ask(self, path: str) -> Any:
        try:
            return from_json(self._api.request("GET", path))
        except ApiRefusal as refusal:
            return refusal  # remembered like any other answer


def _prefix(api_version: str) -> str:
    return "/api/v1" if api_version == "v1" else f"/apis/{quote(api_version)}"

"""Reads and watches over HTTP, which costs far less than starting kubectl.

Requests are raw, so that built-in and custom kinds alike come back as the JSON that kubectl shows.
"""

import copy
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_exponential

from kindlab.drive.failures import Absent
from kindlab.drive.kubeconfig import load
from kindlab.drive.objects import Fields, from_json
from kindlab.errors import EnvironmentFailure

_TIMEOUTS = (5, 30)  # to connect, and to read
_DISCOVERY = (
    ",".join(
        f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList"
        for version in ("v2", "v2beta1")
    )
    + ",application/json"
)
_METADATA = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadataList"


class ApiRefusal(EnvironmentFailure):
    def __init__(self, request: str, status: int, body: str) -> None:
        try:
            self.message = str(from_json(body)["message"])
        except (ValueError, LookupError, TypeError):
            self.message = body[:300]
        super().__init__(f"The API server answered {status} to {request}: {self.message}")
        self.status = status


@dataclass(frozen=True)
class _Resource:
    prefix: str
    plural: str
    namespaced: bool
    listed_as: str | None  # its full name, if it can be listed and deleted


class Api:
    def __init__(
        self, kubeconfig: Path | Sequence[Path], scratch: Path, context: str | None = None
    ) -> None:
        """`scratch` holds the client's key for a moment, which would otherwise go to /tmp."""
        from kindlab.drive.transport import Transport  # slow, and client-only runs can spare it

        config = load([kubeconfig] if isinstance(kubeconfig, Path) else kubeconfig)
        self._transport = Transport(*config.cluster_and_user(context), scratch)
        self._may_write = True
        self._resources: dict[str, _Resource] = {}
        self._visited: set[str] | None = None
        self.namespace: str | None = "default"

    def within(self, namespace: str | None) -> "Api":
        """The same connection, for another namespace, or for all of them."""
        other = copy.copy(self)
        other.namespace = namespace
        if namespace and self._visited is not None:
            self._visited.add(namespace)
        return other

    def noting(self, visited: set[str]) -> "Api":
        """The same connection, which adds to `visited` each namespace that it is taken to."""
        other = copy.copy(self)
        other._visited = visited
        return other

    def read_only(self) -> "Api":
        other = copy.copy(self)
        other._may_write = False
        return other

    def kinds(self) -> list[str]:
        """Every kind that can be listed and deleted. Those that are in no namespace come first."""
        served = sorted(self._discover().values(), key=lambda each: each.namespaced)
        return list(dict.fromkeys(each.listed_as for each in served if each.listed_as))

    def namespaced_kinds(self) -> list[str]:
        """Every kind that can be listed in a namespace, and deleted from it."""
        return [kind for kind in self.kinds() if self.is_namespaced(kind)]

    def cluster_kinds(self) -> list[str]:
        """The same, of the kinds that are in no namespace."""
        return [kind for kind in self.kinds() if not self.is_namespaced(kind)]

    def get(self, kind: str, name: str) -> Fields:
        if (found := self.find(kind, name)) is None:
            raise Absent(f"{kind} {name!r} not found")
        return found

    def find(self, kind: str, name: str, *, metadata_only: bool = False) -> Fields | None:
        accept = _METADATA.removesuffix("List") if metadata_only else "application/json"
        try:
            return Fields(from_json(self.request("GET", self.path(kind, name), accept=accept)))
        except ApiRefusal as refusal:
            if refusal.status != 404:
                raise
            return None

    def all(
        self, kind: str, selector: str = "", *, metadata_only: bool = False, seconds: float = 30
    ) -> list[Fields]:
        path = f"{self.path(kind)}?{urlencode({'labelSelector': selector})}"
        accept = _METADATA if metadata_only else "application/json"
        listed = self.request("GET", path, accept=accept, timeouts=(_TIMEOUTS[0], seconds))
        return from_json(listed).get("items") or []

    def pods(self, selector: str = "") -> list[Fields]:
        """The pods that are not on their way out."""
        return [p for p in self.all("pods", selector) if "deletionTimestamp" not in p.metadata]

    def create(self, kind: str, body: Mapping[str, Any]) -> None:
        self.request("POST", self.path(kind), body)

    def delete(self, kind: str, name: str, *, at_once: bool = False) -> None:
        """Asks for the deletion, and does not wait for it."""
        grace = {"gracePeriodSeconds": 0} if at_once else {}
        self._change("DELETE", kind, name, {"propagationPolicy": "Background", **grace})

    def delete_all(self, kind: str, *, at_once: bool = False) -> None:
        self.delete(kind, "", at_once=at_once)

    def merge(self, kind: str, name: str, patch: Mapping[str, Any]) -> None:
        self._change("PATCH", kind, name, patch)

    def is_namespaced(self, kind: str) -> bool:
        return self._resource(kind).namespaced

    def full_name(self, kind: str) -> str:
        return self._resource(kind).listed_as or kind

    def path(self, kind: str, name: str = "") -> str:
        resource = self._resource(kind)
        scope = f"/namespaces/{self.namespace}" if resource.namespaced and self.namespace else ""
        return f"{resource.prefix}{scope}/{resource.plural}" + (f"/{quote(name)}" if name else "")

    def request(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        accept: str = "application/json",
        timeouts: tuple[float, float] = _TIMEOUTS,
    ) -> bytes:
        """Like kubectl, it asks again after a 429, which a kind gives just after it is defined."""

        def ask() -> bytes:
            with self.stream(method, path, body, accept, timeouts) as response:
                return bytes(response.data)

        return Retrying(
            retry=retry_if_exception(lambda e: isinstance(e, ApiRefusal) and e.status == 429),
            stop=stop_after_delay(timeouts[1]),
            wait=wait_exponential(0.1, max=1),
            reraise=True,
        )(ask)

    @contextmanager
    def stream(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        accept: str = "application/json",
        timeouts: tuple[float, float] = _TIMEOUTS,
    ) -> Iterator[Any]:
        sent_as = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Accept": accept, "Content-Type": sent_as, "User-Agent": "kindlab"}
        if method != "GET" and not self._may_write:
            raise PermissionError(f"{method} {path} through a read-only connection")
        content = None if body is None else json.dumps(body).encode()
        with self._transport.send(method, path, headers, content, timeouts) as response:
            if response.status >= 300:
                said = response.data.decode(errors="replace")
                raise ApiRefusal(f"{method} {path}", response.status, said)
            yield response

    def _change(self, method: str, kind: str, name: str, body: Mapping[str, Any]) -> None:
        try:
            self.request(method, self.path(kind, name), body)
        except ApiRefusal as refusal:
            if refusal.status != 404:
                raise

    def _resource(self, kind: str) -> _Resource:
        if kind not in self._resources:
            self._discover()
        if not (resource := self._resources.get(kind)):
            raise Absent(f"the cluster serves no {kind}")
        return resource

    def _discover(self) -> dict[str, _Resource]:
        """Returns what is served now. Kinds that have gone stay known, and answer with 404."""
        found: dict[str, _Resource] = {}
        for root in ("/api", "/apis"):
            try:
                answer = from_json(self.request("GET", root, accept=_DISCOVERY))
            except ValueError:
                raise EnvironmentFailure(
                    f"The server's answer to GET {root} is not that of Kubernetes.",
                    "Check the server in the kubeconfig.",
                ) from None
            if "items" not in answer:
                raise EnvironmentFailure(
                    "The API server lacks aggregated discovery, which came with Kubernetes 1.27.",
                    "Use a newer cluster, such as the one that `kindlab up` makes.",
                )
            for group in answer["items"]:
                group_name = group.metadata.get("name", "")
                # The preferred one first. A stale one is an APIService whose server is down.
                for version in (v for v in group.versions if v.get("freshness") != "Stale"):
                    prefix = "/".join(filter(None, [root, group_name, version.version]))
                    for served in version.get("resources", []):
                        full_name = f"{served.resource}.{group_name}".rstrip(".")
                        namespaced = served.scope == "Namespaced"
                        is_listed = {"list", "delete"} <= set(served.verbs)
                        listed_as = full_name if is_listed else None
                        resource = _Resource(prefix, served.resource, namespaced, listed_as)
                        singular = served.singularResource
                        as_kubectl_prints = f"{singular}.{group_name}".rstrip(".")
                        for name in (served.resource, singular, full_name, as_kubectl_prints):
                            found.setdefault(name, resource)
        self._resources |= found
        return found

"""Lets the real Helm carry out an install that cannot succeed, to see what it does.

--version, --create-namespace, --timeout and --atomic leave no trace in a render. So one server on
loopback plays both the registry, which serves the probe chart under every tag, and a cluster in
which the probe's pod can be created but not waited for.
"""

import hashlib
import json
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from durationpy import from_str

from kindlab.learn import Work

from . import probe

DIGEST = re.compile(r"@sha256:[0-9a-f]{64}$")
_RESOURCES = [
    {"name": "pods", "kind": "Pod", "namespaced": True, "verbs": []},
    {"name": "namespaces", "kind": "Namespace", "namespaced": False, "verbs": []},
]
_DISCOVERY = {
    "/version": {"major": "1", "minor": "34", "gitVersion": "v1.34.0"},
    "/api": {"versions": ["v1"]},
    "/api/v1": {"groupVersion": "v1", "resources": _RESOURCES},
    "/apis": {"groups": []},
    "/openapi/v2": b"",
}
_MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json"
# Helm 3 logs "wait for 1 resources with timeout of 5m0s", and Helm 4 ends with "timeout=5m0s".
_WAIT = re.compile(r"wait(?:ing)? for (?:1 )?resources.* timeout(?:=| of )(-?[\d.hmsµn]+)$", re.M)


@dataclass
class Rehearsal:
    published: Sequence[str]  # the tags that the registry lists
    listed_tags: bool = False
    pulled: set[str] = field(default_factory=set)  # tags
    made_namespace: bool = False
    installed: probe.Given | None = None
    waited: float | None = None  # for how many seconds it was prepared to
    undid: bool = False
    refusal: str = ""


_REMEMBERED: dict[object, Rehearsal] = {}


def rehearse(
    work: Work, words: Sequence[str], arguments: Sequence[str], published: Sequence[str]
) -> Rehearsal:
    """`words` are the verb and screened flags. The last of the `arguments` starts with oci://."""
    helm, (*name, chart) = work.offline_helm, arguments
    if (key := (helm, *map(tuple, (words, arguments, published)))) in _REMEMBERED:
        return _REMEMBERED[key]
    seen, (registry, _, path) = Rehearsal(published), chart.removeprefix("oci://").partition("/")
    with _Server(seen) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        here = f"127.0.0.1:{server.server_port}"
        # With no network, any whole digest must be taken for the chart's.
        address = f"oci://{here}/{DIGEST.sub(f'@{_digest(_manifest())}', path)}"
        added = ["--plain-http", "--debug", "--"]  # after which a name cannot pass for a flag
        try:
            said = helm.run(*words, *added, *name, address, server=f"http://{here}")
        finally:
            server.shutdown()
    seen.refusal = said.refusal.replace(here, registry)
    seen.undid = bool(seen.installed) and "while uninstalling the release" in said.refusal
    if seen.installed and (timeouts := _WAIT.findall(said.stderr)):
        seen.waited = from_str(timeouts[-1]).total_seconds()
    return _REMEMBERED.setdefault(key, seen)


def _digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _manifest() -> bytes:
    def part(kind: str, content: bytes) -> dict[str, object]:
        media_type = f"application/vnd.cncf.helm.{kind}"
        return {"mediaType": media_type, "digest": _digest(content), "size": len(content)}

    config = part("config.v1+json", probe.METADATA)
    layers = [part("chart.content.v1.tar+gzip", probe.archive())]
    return json.dumps({"schemaVersion": 2, "config": config, "layers": layers}).encode()


class _Server(ThreadingHTTPServer):
    def __init__(self, seen: Rehearsal) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.seen = seen

    def handle_error(self, *_: Any) -> None:
        """Helm drops its open requests when it gives up."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        (self._as_registry if path.startswith("/v2/") else self._as_cluster)(path)

    def do_POST(self) -> None:
        body, seen = self.rfile.read(int(self.headers["Content-Length"])), self.server.seen
        if not body.startswith(b"{"):  # the release's Secret, in protobuf
            return self._reply(201, body, self.headers["Content-Type"])
        if "dryRun=" not in self.path:
            item = json.loads(body)
            seen.made_namespace |= item["kind"] == "Namespace"
            if item["kind"] == "Pod":
                seen.installed = probe.given_to(item)
        return self._reply(201, body)

    do_HEAD = do_GET  # noqa: N815
    do_PUT = do_PATCH = do_POST  # noqa: N815

    def log_message(self, *_: Any) -> None:
        pass

    def _as_registry(self, path: str) -> None:
        (*_, kind, name), seen = path.split("/"), self.server.seen
        if kind == "tags":
            seen.listed_tags = True
            self._reply(200, {"tags": seen.published})
        elif kind == "manifests":
            seen.pulled |= set() if name.startswith("sha256:") else {name}
            self._reply(200, _manifest(), _MANIFEST_TYPE)
        else:
            is_config = name == _digest(probe.METADATA)
            self._reply(200, probe.METADATA if is_config else probe.archive())

    def _as_cluster(self, path: str) -> None:
        if path in _DISCOVERY:
            self._reply(200, _DISCOVERY[path])
        elif path.endswith("/secrets"):
            self._reply(200, {"apiVersion": "v1", "kind": "SecretList", "items": []})
        else:  # being forbidden ends Helm's wait at once
            self._reply(403 if self.server.seen.installed else 404, {})

    def _reply(self, status: int, body: object, media_type: str = "application/json") -> None:
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Docker-Content-Digest", _digest(content))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

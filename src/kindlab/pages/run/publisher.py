"""What a chart's publisher would answer, for manifests/terminal/etc/kindlab/publish to serve."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from kindlab.course.schema import ChartPin
from kindlab.pages.plan.addresses import host_of
from kindlab.supply.artifacts import Chart
from kindlab.supply.chart_archive import chart_yaml

ADDRESS = "127.0.0.43"  # which leaves the ports of localhost to the page
FOLDER = "/run/kindlab/publisher"
START = f"/etc/kindlab/publish {ADDRESS} {FOLDER} && export SSL_CERT_FILE={FOLDER}/trusted.pem"

_JSON = "application/json"
_MANIFEST = "application/vnd.oci.image.manifest.v1+json"
_CONFIG = "application/vnd.cncf.helm.config.v1+json"
_ARCHIVE = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

Answer = tuple[str, str, bytes]  # a URL, a type and a body


class Publisher:
    def __init__(self, charts: Iterable[tuple[ChartPin, Chart]]) -> None:
        self._answers: list[Answer] = []
        indexes: dict[str, dict[str, Any]] = {}
        for pin, chart in charts:
            archive, metadata = chart.archive.read_bytes(), _metadata(chart)
            own_url = pin.url.replace("{version}", chart.version)
            self._answers += [(own_url, _ARCHIVE, archive)] if own_url else []
            for place in pin.repositories:
                if place.startswith("oci://"):
                    self._answers += _of_a_registry(f"{place}/{pin.name}", metadata, archive)
                    continue
                url = f"{place}/{pin.name}-{chart.version}.tgz"
                self._answers.append((url, _ARCHIVE, archive))
                entry = metadata | {"urls": [url], "digest": hashlib.sha256(archive).hexdigest()}
                indexes.setdefault(f"{place}/index.yaml", {})[pin.name] = [entry]
        for url, entries in indexes.items():
            self._answers.append((url, _JSON, _json({"apiVersion": "v1", "entries": entries})))

    @property
    def hosts(self) -> list[str]:
        return sorted({host_of(url) for url, _, _ in self._answers})

    @property
    def files(self) -> dict[str, bytes]:
        answers = {url: [kind, base64.b64encode(it).decode()] for url, kind, it in self._answers}
        return {f"{FOLDER}/answers.json": _json(answers)} if answers else {}


def _of_a_registry(address: str, metadata: dict[str, Any], archive: bytes) -> Iterator[Answer]:
    host, _, path = address.removeprefix("oci://").partition("/")
    base, tag = f"https://{host}/v2/{path}", metadata["version"].replace("+", "_")
    blobs = {_CONFIG: _json(metadata), _ARCHIVE: archive}
    config, layer = (
        {"mediaType": kind, "digest": _digest(blob), "size": len(blob)}
        for kind, blob in blobs.items()
    )
    manifest = _json({"schemaVersion": 2, "config": config, "layers": [layer]})
    yield f"https://{host}/v2/", _JSON, b"{}"
    yield f"{base}/tags/list", _JSON, _json({"name": path, "tags": [tag]})
    yield from ((f"{base}/manifests/{it}", _MANIFEST, manifest) for it in (tag, _digest(manifest)))
    yield from ((f"{base}/blobs/{_digest(blob)}", kind, blob) for kind, blob in blobs.items())


def _metadata(chart: Chart) -> dict[str, Any]:
    said = yaml.safe_load(chart_yaml(chart.archive))
    return {**said, "version": chart.version, "appVersion": chart.app_version}


def _digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _json(value: object) -> bytes:
    return json.dumps(value, default=str).encode()

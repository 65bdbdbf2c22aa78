"""Writes image archives that Docker, Podman and containerd all load.

Each holds a single platform, which is what `kind load` needs, and carries both an OCI index and
Docker's manifest.json, as `docker save` does.
"""

import hashlib
import io
import json
import tarfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_OCI = "application/vnd.oci.image"
PLAIN_LAYER = f"{_OCI}.layer.v1.tar"


@dataclass(frozen=True)
class LayerFile:
    path: Path
    sha256: str
    media_type: str = PLAIN_LAYER


def write_archive(to: Path, name: str, config: bytes, layers: Sequence[LayerFile]) -> None:
    manifest = _json(
        {
            "schemaVersion": 2,
            "mediaType": f"{_OCI}.manifest.v1+json",
            "config": _descriptor(f"{_OCI}.config.v1+json", _sha256(config), len(config)),
            "layers": [_descriptor(x.media_type, x.sha256, x.path.stat().st_size) for x in layers],
        }
    )
    entry = _descriptor(f"{_OCI}.manifest.v1+json", _sha256(manifest), len(manifest))
    entry["annotations"] = {
        "io.containerd.image.name": name,
        "org.opencontainers.image.ref.name": name,
    }
    for_docker = {
        "Config": _blob(_sha256(config)),
        "RepoTags": [name],
        "Layers": [_blob(layer.sha256) for layer in layers],
    }
    documents = {
        "oci-layout": _json({"imageLayoutVersion": "1.0.0"}),
        "index.json": _json({"schemaVersion": 2, "manifests": [entry]}),
        "manifest.json": _json([for_docker]),
        _blob(_sha256(config)): config,
        _blob(_sha256(manifest)): manifest,
    }
    with tarfile.TarFile(to, "w", copybufsize=1 << 20) as archive:
        for path, content in documents.items():
            archive.addfile(_member(path, len(content)), io.BytesIO(content))
        for sha256, file in {layer.sha256: layer.path for layer in layers}.items():
            with file.open("rb") as stream:
                archive.addfile(_member(_blob(sha256), file.stat().st_size), stream)


def _member(path: str, size: int) -> tarfile.TarInfo:
    member = tarfile.TarInfo(path)
    member.size = size
    return member


def _descriptor(media_type: str, sha256: str, size: int) -> dict[str, Any]:
    return {"mediaType": media_type, "digest": f"sha256:{sha256}", "size": size}


def _blob(sha256: str) -> str:
    return f"blobs/sha256/{sha256}"


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _json(document: object) -> bytes:
    return json.dumps(document).encode()

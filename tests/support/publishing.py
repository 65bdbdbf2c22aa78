"""Lays out tools, charts and images as their publishers do, and writes the pins that lead there."""

import gzip
import hashlib
import io
import json
import tarfile
from dataclasses import dataclass
from urllib.parse import urlsplit

import yaml

from kindlab.host import machine

OCI = "application/vnd.oci.image"
PLATFORM = f"{machine.system()}-{machine.architecture()}"


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def tar(files, mode="w", permissions=0o644):
    packed = io.BytesIO()
    level = {"compresslevel": 1} if mode != "w" else {}
    with tarfile.open(fileobj=packed, mode=mode, **level) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), permissions
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def write_pins(path, sections):
    def value(item):
        if not isinstance(item, dict):
            return json.dumps(item)
        return "{" + ", ".join(f'"{key}" = {value(inner)}' for key, inner in item.items()) + "}"

    path.write_text("".join(f"{name} = {value(table)}\n" for name, table in sections.items()))
    return path


def tool_named(name):
    """A program that can say a version, which kindlab asks of every tool."""
    return f"#!/bin/sh\necho v4.0.0  # {name}\n".encode()


def publish_tool(server, pin, program):
    """Serves it at the path that its pin gives. Returns the keys that redirect the pin."""

    def filled(template):
        return template.format(
            version=pin.version, os=machine.system(), arch=machine.architecture()
        )

    path, checksum_path = urlsplit(pin.url).path, urlsplit(pin.checksum_url).path
    content = tar({filled(pin.member): program}, "w:gz") if pin.member else program
    name = f"  {filled(path).rpartition('/')[2]}\n" if checksum_path.endswith("sum") else ""
    server.serve(filled(path), content)
    server.serve(filled(checksum_path), f"{sha256(content)}{name}".encode())
    return {
        "url": server.url + path,
        "checksum_url": server.url + checksum_path,
        "sha256": {PLATFORM: sha256(content)},
    }


def publish_charts(server, archives):
    """Serves a chart repository of these archives, by version. Returns the keys for its pin."""
    entries = [
        {
            "version": version,
            "digest": sha256(archive),
            "urls": [server.serve(f"/charts/traefik/traefik-{version}.tgz", archive)],
        }
        for version, archive in archives.items()
    ]
    server.serve("/charts/index.yaml", yaml.dump({"entries": {"traefik": entries}}).encode())
    repository = f"{server.url}/charts"
    return {"repository": repository, "url": repository + "/traefik/traefik-{version}.tgz"}


@dataclass
class Piece:
    media_type: str
    content: bytes

    @property
    def digest(self):
        return f"sha256:{sha256(self.content)}"

    @property
    def kind(self):
        return (
            "manifests" if "manifest" in self.media_type or "index" in self.media_type else "blobs"
        )

    @property
    def descriptor(self):
        return {"mediaType": self.media_type, "digest": self.digest, "size": len(self.content)}


def image(config, layers, docker_types=False):
    """One platform's layers, configuration and manifest, in that order."""
    types = [f"{OCI}.layer.v1.tar+gzip", f"{OCI}.config.v1+json", f"{OCI}.manifest.v1+json"]
    if docker_types:
        names = "image.rootfs.diff.tar.gzip container.image.v1+json distribution.manifest.v2+json"
        types = [f"application/vnd.docker.{name}" for name in names.split()]
    packed = [Piece(types[0], gzip.compress(layer, 1, mtime=0)) for layer in layers]
    settings = Piece(types[1], json.dumps(config).encode())
    manifest = _document(
        types[2], config=settings.descriptor, layers=[p.descriptor for p in packed]
    )
    return [*packed, settings, manifest]


def tiny_image(architecture, os="linux", docker_types=False):
    layer = tar({"built-for": f"{os}/{architecture}".encode()})
    rootfs = {"type": "layers", "diff_ids": [f"sha256:{sha256(layer)}"]}
    return image({"os": os, "architecture": architecture, "rootfs": rootfs}, [layer], docker_types)


def multi_platform(*images):
    """The pieces of all these images, then the index over them."""
    entries = []
    for *_, config, manifest in images:
        platform = {key: json.loads(config.content)[key] for key in ("os", "architecture")}
        entries.append({**manifest.descriptor, "platform": platform})
    media_type = f"{OCI}.index.v1+json"
    if "docker" in entries[0]["mediaType"]:
        media_type = "application/vnd.docker.distribution.manifest.list.v2+json"
    pieces = [piece for pieces in images for piece in pieces]
    return [*pieces, _document(media_type, manifests=entries)]


def publish_image(server, reference, pieces):
    """Serves the pieces as a registry does. Returns the name to pin."""
    prefix = f"/v2/{reference.repository}"
    server.serve("/v2/", b"{}")
    for piece in pieces:
        server.serve(f"{prefix}/{piece.kind}/{piece.digest}", piece.content)
    server.serve(f"{prefix}/manifests/{reference.tag}", pieces[-1].content)
    return f"{reference.full_name}@{pieces[-1].digest}"


def read_archive(path):
    """Reads an image archive, checking every digest and size in it."""
    with tarfile.open(path) as archive:

        def blob(descriptor):
            content = archive.extractfile(f"blobs/{descriptor['digest'].replace(':', '/')}").read()
            assert Piece(descriptor["mediaType"], content).descriptor.items() <= descriptor.items()
            return content

        (entry,) = json.load(archive.extractfile("index.json"))["manifests"]
        manifest = json.loads(blob(entry))
        return Archive(
            name=entry["annotations"]["io.containerd.image.name"],
            config=json.loads(blob(manifest["config"])),
            layers=[Piece(layer["mediaType"], blob(layer)) for layer in manifest["layers"]],
        )


@dataclass
class Archive:
    name: str
    config: dict
    layers: list


def _document(media_type, **keys):
    document = {"schemaVersion": 2, "mediaType": media_type, **keys}
    return Piece(media_type, json.dumps(document).encode())

"""Loads images into every node, where alone they take their official names."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from kindlab.cluster.records import Cluster
from kindlab.host import files, process, progress
from kindlab.host.engine import Engine
from kindlab.supply.artifacts import Image

_CTR = ("ctr", "--namespace=k8s.io", "images")
_NOTE = "images.json"


def load(images: Mapping[str, Image], cluster: Cluster, engine: Engine, kind: Path) -> None:
    held = {node: _digests(node, engine) for node in cluster.nodes}
    for image in dict.fromkeys(images.values()):
        names = [name for name, named in images.items() if named == image]
        lacking = [node for node, digests in held.items() if image.name not in digests]
        unnamed = [
            node
            for node, digests in held.items()
            if node in lacking or {digests.get(name) for name in names} != {digests[image.name]}
        ]
        if not unnamed:
            continue
        shown = dict.fromkeys(name.partition("@")[0].rpartition("/")[2] for name in names)
        with progress.step(f"Loading {', '.join(shown)}"):
            if lacking:
                command = [str(kind), "load", "image-archive", str(image.archive)]
                where = ["--name", cluster.name, "--nodes", ",".join(lacking)]
                process.run([*command, *where], env=engine.env, timeout=600)
            for node in unnamed:
                engine("exec", node, *_CTR, "tag", "--force", image.name, *names)
    with suppress(OSError):  # which only costs another look
        files.replace(cluster.folder / _NOTE, json.dumps(_noted(cluster) | _note_of(images)))


def were_loaded(images: Mapping[str, Image], cluster: Cluster) -> bool:
    """By kindlab's own note, without asking the nodes whether they still have them."""
    return _note_of(images).items() <= _noted(cluster).items()


def _note_of(images: Mapping[str, Image]) -> dict[str, str]:
    return {name: image.name for name, image in images.items()}


def _noted(cluster: Cluster) -> dict[str, str]:
    try:
        return dict(json.loads((cluster.folder / _NOTE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _digests(node: str, engine: Engine) -> dict[str, str]:
    rows = [row.split() for row in engine("exec", node, *_CTR, "list").stdout.splitlines()[1:]]
    return {row[0]: row[2] for row in rows}

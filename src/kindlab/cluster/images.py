"""Loads images into the node, where alone they take their official names."""

from collections.abc import Mapping
from pathlib import Path

from kindlab.cluster.records import Cluster
from kindlab.host import process, progress
from kindlab.host.engine import Engine
from kindlab.supply.artifacts import Image


def load(images: Mapping[str, Image], cluster: Cluster, engine: Engine, kind: Path) -> None:
    ctr = ("exec", cluster.node, "ctr", "--namespace=k8s.io", "images")
    rows = [row.split() for row in engine(*ctr, "list").stdout.splitlines()[1:]]
    digests = {row[0]: row[2] for row in rows}
    for image in dict.fromkeys(images.values()):
        names = [name for name, named in images.items() if named == image]
        if image.name in digests and {digests.get(n) for n in names} == {digests[image.name]}:
            continue
        with progress.step(f"Loading {', '.join(name.rpartition('/')[2] for name in names)}"):
            command = [str(kind), "load", "image-archive", str(image.archive)]
            process.run([*command, "--name", cluster.name], env=engine.env, timeout=600)
            engine(*ctr, "tag", "--force", image.name, *names)

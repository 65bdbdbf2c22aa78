"""Which kind clusters exist, and which of them are kindlab's.

The mark is the name of the image that a node was started from: a tag made for that one cluster.
The engine records it in the very step that creates the container, so no cluster is ever unmarked,
and it outlives the cache. It names the cache, so that two users of one engine stay apart.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from kindlab.host.engine import Engine
from kindlab.supply.cache import fingerprint

_KIND_LABEL = "io.x-k8s.kind.cluster"


@dataclass(frozen=True)
class NodeContainer:
    id: str
    cluster: str
    is_ours: bool
    is_running: bool


def mark(cache: Path, name: str) -> str:
    return f"{_marks(cache)}:{name}"


def marked_names(engine: Engine, cache: Path) -> set[str]:
    """The clusters for which a mark was made, whether or not their node came to exist."""
    prefix = f"{_marks(cache)}:"
    return {image.removeprefix(prefix) for image in engine.images() if image.startswith(prefix)}


def nodes(engine: Engine, cache: Path, name: str = "") -> list[NodeContainer]:
    label = f"label={_KIND_LABEL}={name}" if name else f"label={_KIND_LABEL}"
    if not (ids := engine("ps", "--all", "--quiet", "--filter", label).stdout.split()):
        return []
    # Another run may delete one in between, which fails the command but not the rest of its list.
    described = json.loads(engine("container", "inspect", *ids, check=False).stdout or "[]")
    return [
        NodeContainer(
            id=container["Id"],
            cluster=(cluster := container["Config"]["Labels"][_KIND_LABEL]),
            is_ours=container["Config"]["Image"] == mark(cache, cluster),
            is_running=container["State"]["Running"],
        )
        for container in described
    ]


def _marks(cache: Path) -> str:
    return f"localhost/kindlab/cluster-{fingerprint(cache)}"

"""Which kind clusters exist, and which of them are kindlab's.

The mark is the name of the image that a node was started from: a tag made for that one cluster.
The engine records it in the very step that creates the container, so no cluster is ever unmarked,
and it outlives the cache. It names the cache, so that two users of one engine stay apart.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from kindlab.errors import EnvironmentFailure
from kindlab.host.engine import Engine
from kindlab.supply.cache import fingerprint

_KIND_LABEL = "io.x-k8s.kind.cluster"
TERMINAL_LABEL = "kindlab.terminal-of"


@dataclass(frozen=True)
class NodeContainer:
    id: str
    cluster: str
    is_ours: bool
    state: Literal["running", "paused", "stopped"]
    is_assembled: bool
    name: str = ""
    address: str = field(default="", compare=False)  # on kind's network, while it runs
    image: str = ""  # its id


def mark(cache: Path, name: str) -> str:
    return f"{_marks(cache)}:{name}"


def marked_names(engine: Engine, cache: Path) -> set[str]:
    """The clusters for which a mark was made, whether or not their node came to exist."""
    prefix = f"{_marks(cache)}:"
    return {image.removeprefix(prefix) for image in engine.images() if image.startswith(prefix)}


def nodes(engine: Engine, cache: Path, name: str = "") -> list[NodeContainer]:
    if not (ids := _node_ids(engine, name)):
        return []
    answer = engine("container", "inspect", *ids, check=False)
    if answer.status != 0:
        # Another run may delete one in between. Any other failure must not pass for "no cluster".
        if set(ids) <= set(_node_ids(engine, name)):
            raise EnvironmentFailure(answer.describe())
        return nodes(engine, cache, name)
    return [
        NodeContainer(
            id=container["Id"],
            cluster=(cluster := container["Config"]["Labels"][_KIND_LABEL]),
            is_ours=container["Config"]["Image"] == mark(cache, cluster),
            state=_state(container["State"]),
            is_assembled="/kind/entrypoint" in (container["Config"].get("Entrypoint") or ""),
            name=container.get("Name", "").removeprefix("/"),
            address=_address(container.get("NetworkSettings") or {}),
            image=container.get("Image", ""),
        )
        for container in json.loads(answer.stdout)
    ]


def _address(told: dict[str, Any]) -> str:
    return str(((told.get("Networks") or {}).get("kind") or {}).get("IPAddress", ""))


def _state(told: dict[str, Any]) -> Literal["running", "paused", "stopped"]:
    # Docker calls a paused container running, and Podman does not.
    return "paused" if told.get("Paused") else "running" if told["Running"] else "stopped"


def _node_ids(engine: Engine, name: str) -> list[str]:
    label = f"label={_KIND_LABEL}={name}" if name else f"label={_KIND_LABEL}"
    return engine("ps", "--all", "--quiet", "--filter", label).stdout.split()


def _marks(cache: Path) -> str:
    return f"localhost/kindlab/cluster-{fingerprint(cache)}"

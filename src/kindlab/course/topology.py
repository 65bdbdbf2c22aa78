"""A course's nodes: a number of workers, or a kind config of its own, laid over kindlab's."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import yaml

from kindlab.course.schema import MOST_WORKERS, ClusterSection
from kindlab.errors import UsageError

_PATCHES = ("kubeadmConfigPatches", "containerdConfigPatches")


@dataclass(frozen=True)
class Topology:
    config: dict[str, Any] = field(default_factory=dict)  # empty for kindlab's own single node

    @classmethod
    def of(cls, section: ClusterSection) -> Self:
        if section.config:
            return cls(_read(Path(section.config)))
        roles = ["control-plane", *["worker"] * section.workers]
        return cls({"nodes": [{"role": role} for role in roles]} if section.workers else {})

    @property
    def workers(self) -> int:
        return sum(node.get("role") == "worker" for node in self.config.get("nodes", []))

    @property
    def networking(self) -> dict[str, Any]:
        return dict(self.config.get("networking", {}))

    def over(self, base: Path) -> str:
        """kind applies patches in order, so the course's come last and win."""
        ours = yaml.safe_load(base.read_bytes())
        merged = ours | self.config | {"networking": self.networking | ours.get("networking", {})}
        return yaml.safe_dump(
            merged | {k: ours.get(k, []) + self.config.get(k, []) for k in _PATCHES}
        )


def _read(file: Path) -> dict[str, Any]:
    """kind itself checks the rest, when it makes the cluster."""
    try:
        config = {k: v for k, v in yaml.safe_load(file.read_bytes()).items() if v is not None}
        roles = [node.get("role", "control-plane") for node in config.get("nodes", [{}])]
        is_without_network = config.get("networking", {}).get("disableDefaultCNI")
        for mount in (m for node in config.get("nodes", []) for m in node.get("extraMounts", [])):
            mount["hostPath"] = str(file.parent / mount["hostPath"])
        if config["kind"] != "Cluster" or any(
            type(config.get(k, [])) is not list for k in _PATCHES
        ):
            raise TypeError
    except (OSError, yaml.YAMLError) as problem:
        raise UsageError(f"Cannot read {file} as YAML: {problem}") from None
    except (LookupError, TypeError, AttributeError):
        fix = "It needs `kind: Cluster`, and its nodes and patches must be lists."
        raise UsageError(f"{file} is no kind config.", fix) from None
    if (
        roles.count("control-plane") != 1
        or not roles.count("worker") == len(roles) - 1 <= MOST_WORKERS
    ):
        raise UsageError(
            f"{file} has the nodes {', '.join(map(str, roles)) or 'none'}.",
            f"Give it one control-plane node, and at most {MOST_WORKERS} with the role worker.",
        )
    if is_without_network:
        raise UsageError(
            f"{file} turns the pod network off, and kindlab waits for nodes that are ready.",
            "Take out disableDefaultCNI.",
        )
    return config

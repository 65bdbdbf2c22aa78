"""Everything that a run has made ready. The pytest controller fills it in; workers only read it."""

from dataclasses import dataclass, field
from pathlib import Path

from kindlab.cluster.records import Cluster
from kindlab.host.engine import Engine
from kindlab.supply.artifacts import Chart


@dataclass(frozen=True)
class Obstacle:
    reason: str
    is_failure: bool  # as opposed to something that this machine merely lacks


@dataclass
class Prepared:
    tools: Path
    versions: dict[str, str] = field(default_factory=dict)
    sources: str | None = None
    engine: Engine | None = None
    cluster: Cluster | None = None
    chart: Chart | None = None
    traefik_image_tag: str | None = None
    aliases: dict[str, str] = field(default_factory=dict)  # as the supplier has them
    known_url: str = ""  # one that answers if the internet does
    obstacles: dict[frozenset[str], Obstacle] = field(default_factory=dict)
    pending: list[frozenset[str]] = field(default_factory=list)  # needs still being seen to
    installed: list[str] = field(default_factory=list)  # needs that the cluster now meets
    keeps_namespaces: bool = False  # they are emptied, and go with the cluster

    def has_settled(self, needs: frozenset[str]) -> bool:
        return not any(unmet <= needs for unmet in self.pending) or bool(self.obstacle_to(needs))

    def obstacle_to(self, needs: frozenset[str]) -> Obstacle | None:
        """A missing need comes before a failed one: it would block the claim in any case."""
        found = [obstacle for unmet, obstacle in self.obstacles.items() if unmet <= needs]
        return min(found, key=lambda obstacle: obstacle.is_failure, default=None)

"""Everything that a run has made ready. The pytest controller fills it in; workers only read it."""

from dataclasses import dataclass, field
from pathlib import Path

from kindlab.cluster.records import Cluster
from kindlab.course.needs import TERMINAL, named
from kindlab.host.engine import Engine
from kindlab.supply.artifacts import Chart


@dataclass(frozen=True)
class Obstacle:
    reason: str
    is_failure: bool  # as opposed to something that this machine merely lacks


@dataclass
class Prepared:
    tools: Path
    versions: dict[str, str] = field(default_factory=dict)  # of the tools and Kubernetes
    sources: str | None = None
    engine: Engine | None = None
    cluster: Cluster | None = None
    charts: dict[str, Chart] = field(default_factory=dict)
    chart_overrides: dict[str, tuple[str, ...]] = field(default_factory=dict)
    addon_versions: dict[str, str] = field(default_factory=dict)
    pinned_images: dict[str, str] = field(default_factory=dict)  # by pin, as pods name them
    missing_images: list[str] = field(default_factory=list)  # which the course means to be
    aliases: dict[str, str] = field(default_factory=dict)  # as the supplier has them
    lacking_images: dict[str, str] = field(default_factory=dict)  # that no need requires, and why
    terminal_image: str = ""
    known_url: str = ""  # one that answers if the internet does
    obstacles: dict[frozenset[str], Obstacle] = field(default_factory=dict)
    pending: list[frozenset[str]] = field(default_factory=list)  # needs still being seen to
    installed: list[str] = field(default_factory=list)  # needs that the cluster now meets
    keeps_namespaces: bool = False  # they are emptied, and go with the cluster

    @property
    def all_versions(self) -> dict[str, str]:
        """By the names that errata use."""
        charts = {name: chart.version for name, chart in self.charts.items()}
        return self.addon_versions | charts | self.versions

    @property
    def lacking_charts(self) -> dict[str, str]:
        """And why."""
        return {
            name: obstacle.reason
            for unmet, obstacle in self.obstacles.items()
            for name in named("chart", unmet)
            if len(unmet) == 1 and not obstacle.is_failure
        }

    def has_settled(self, needs: frozenset[str]) -> bool:
        return not any(unmet <= needs for unmet in self.pending) or bool(self.obstacle_to(needs))

    def obstacle_to(self, needs: frozenset[str]) -> Obstacle | None:
        """A missing need comes before a failed one: it would block the claim in any case."""
        if TERMINAL in needs:  # a page loses only the steps that use such a chart
            needs -= {f"chart:{name}" for name in self.lacking_charts}
        found = [obstacle for unmet, obstacle in self.obstacles.items() if unmet <= needs]
        return min(found, key=lambda obstacle: obstacle.is_failure, default=None)

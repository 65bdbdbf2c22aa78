"""Meets the needs of a set of claims, doing nothing for a claim that is stopped already.

A need that cannot be met becomes an obstacle to the claims that have it; the others still run.
"""

import platform
import secrets
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from kindlab.cluster import compatibility, images, node_pulls, outside
from kindlab.cluster.addons import ADDONS, Site, argocd_crds
from kindlab.cluster.bench import Bench, Obstacle
from kindlab.cluster.lifecycle import Cluster, Clusters
from kindlab.drive.api import Api
from kindlab.drive.evidence import Evidence
from kindlab.drive.kubectl import Kubectl
from kindlab.drive.shell import Shell
from kindlab.errors import EnvironmentFailure, Unavailable
from kindlab.host import engine, locks
from kindlab.host.engine import Engine
from kindlab.supply.parts import Tool
from kindlab.supply.supplier import Supplier

Needs = frozenset[str]


class Preparation:
    def __init__(
        self,
        supplier: Supplier,
        folder: Path,
        cleanup: ExitStack,
        vigil: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        """`cleanup` takes the deletion of the cluster. `vigil` ends work on it if it dies."""
        self._vigil = vigil
        self.bench = Bench(tools=folder / "bin")
        self._supplier = supplier
        self._settings = supplier.settings
        self._folder = folder
        self._cleanup = cleanup
        self._claims: Collection[Needs] = ()

    def fetch(self, claims: Collection[Needs]) -> None:
        """Fills the cache. It needs no container engine."""
        self._claims = claims
        self._fetch_files()
        self._fetch_images()

    @property
    def environment(self) -> dict[str, Any]:
        """What was used, as reports give it."""
        return {
            "kindlab": version("kindlab"),
            "platform": f"{sys.platform}-{platform.machine()}",
            "sources": self.bench.sources,
            "engine": self.bench.engine,
            **self.bench.versions,
            "substitutions": [asdict(change) for change in self._supplier.substitutions],
        }

    def raise_failures(self) -> None:
        for obstacle in self.bench.obstacles.values():
            if obstacle.is_failure:
                raise EnvironmentFailure(obstacle.reason)

    def prepare(self, claims: Collection[Needs]) -> None:
        for _ in self.stages(claims):
            pass

    def stages(self, claims: Collection[Needs]) -> Iterator[Bench]:
        """Yields the bench whenever more claims can start on it."""
        self._claims = claims
        self._fetch_files()
        clusters, name = None, self._settings.cluster_name or f"kindlab-{secrets.token_hex(3)}"
        if self._wanted("api"):
            with self._meeting("api"):
                clusters = Clusters(engine.find_or_install(self._settings), self._supplier)
                self.bench.engine = f"{clusters.engine.product} {clusters.engine.version}"
                clusters.refuse_if_foreign(name)
                compatibility.check(self._supplier, clusters.engine)
                self._fetch_images()
        needs = dict.fromkeys(["api", *ADDONS, *self._needs_with_images()])
        self.bench.pending = [frozenset({need, "api"}) for need in needs]
        yield self.bench
        if clusters and self._wanted("api"):
            if not self._settings.cluster_name:
                self._cleanup.callback(clusters.forget, name)
            with self._meeting("api"):
                running = clusters.running(name, self._settings.keep_cluster)
                self.bench.cluster = self._cleanup.enter_context(running)
                if self.bench.sources == "upstream":  # the assembled node is sealed
                    node_pulls.steer(self.bench.cluster, clusters.engine, self._settings)
            yield self.bench
        for need in needs:
            if clusters and self.bench.cluster and self._wanted(need, "api"):
                with self._meeting(need, "api"), self._vigil():
                    self._furnish(need, self.bench.cluster, clusters.engine)
            self.bench.pending.remove(frozenset({need, "api"}))
            yield self.bench

    def _fetch_files(self) -> None:
        steps: dict[str, Callable[[], object]] = {
            "helm": self._get_helm,
            "internet": self._check_internet,
            "chart": self._get_chart,
            "pinned-chart": self._check_chart_is_pinned,
            "gateway-api": lambda: self._supplier.bundle("gateway-api"),
            "argocd-schema": lambda: self._supplier.bundle("argo-cd"),
            "argocd": lambda: argocd_crds(self._supplier),
        }
        for need, step in steps.items():
            if self._wanted(need):
                with self._meeting(need, can_be_lacking=need != "helm"):
                    step()
        self._check_hosts_and_programs()

    def _fetch_images(self) -> None:
        if self._wanted("api"):
            with self._meeting("api"):
                self._link("kind", self._supplier.kind)
                self._link("kubectl", self._supplier.kubectl)
                self.bench.versions["kubernetes"] = self._supplier.node.version
        for need in self._needs_with_images():
            with self._meeting(need, "api"):
                self._supplier.images(need)

    def _furnish(self, need: str, cluster: Cluster, its_engine: Engine) -> None:
        with locks.held(cluster.folder / "addons.lock", f"add-ons of the cluster {cluster.name}"):
            if wanted := self._supplier.images(need):
                images.load(wanted, cluster, its_engine, self._supplier.kind.path)
            if install := ADDONS.get(need):
                shell = Shell.private(
                    self._folder / "addons", self.bench.tools, Evidence(), cluster.kubeconfig
                )
                api = Api(cluster.kubeconfig, self._folder)
                install(Site(self._supplier, Kubectl(shell, "default"), api, cluster.folder))

    def _needs_with_images(self) -> Iterator[str]:
        for need in dict.fromkeys(pin.need for pin in self._supplier.pins.images.values()):
            if self._wanted(need, "api"):
                yield need

    def _get_helm(self) -> None:
        self.bench.sources = self._supplier.source.name
        self._link("helm", self._supplier.helm)

    def _get_chart(self) -> None:
        self.bench.chart = self._supplier.traefik_chart
        self.bench.traefik_image_tag = self._supplier.traefik_image_tag
        self.bench.versions["traefik_chart"] = self.bench.chart.version

    def _check_chart_is_pinned(self) -> None:
        if not (chart := self._supplier.traefik_chart).is_pinned:
            pinned = self._supplier.pins.charts["traefik"].version
            raise Unavailable(
                f"This is about the published chart {pinned} alone, and {chart.version} stands in.",
                f"Use --sources upstream, or put traefik-{pinned}.tgz in the --mirror folder.",
            )

    def _check_internet(self) -> None:
        if self._settings.offline or self._supplier.source.name != "upstream":
            mode = "--offline" if self._settings.offline else "--sources packages"
            raise Unavailable(
                f"This needs the internet, which {mode} does not use.",
                "Run it online with --sources upstream.",
            )

    def _check_hosts_and_programs(self) -> None:
        def wanted() -> set[str]:
            return {need for need in set[str]().union(*self._claims) if self._wanted(need)}

        for need, names in sorted(outside.missing(wanted()).items()):
            self._block(need, f"This needs {names}, which is not on PATH.\nInstall it.")
        for need, why in outside.unreachable(wanted(), self._supplier.pins).items():
            self._block(need, f"This needs the internet. {why}\nCheck any proxy, or try later.")

    def _block(self, need: str, reason: str) -> None:
        self.bench.obstacles[frozenset({need})] = Obstacle(reason, is_failure=False)

    def _link(self, name: str, tool: Tool) -> None:
        tool.link_as(self.bench.tools / name)
        self.bench.versions[name] = tool.version

    def _wanted(self, *needs: str) -> bool:
        return any(c.issuperset(needs) and not self.bench.obstacle_to(c) for c in self._claims)

    @contextmanager
    def _meeting(self, *needs: str, can_be_lacking: bool = False) -> Iterator[None]:
        """A failure inside stops the claims that have all of these needs."""
        try:
            yield
        except (EnvironmentFailure, AssertionError) as failure:
            lacking = can_be_lacking and isinstance(failure, Unavailable)
            self.bench.obstacles[frozenset(needs)] = Obstacle(str(failure), is_failure=not lacking)

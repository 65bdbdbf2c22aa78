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

from kindlab.cluster import compatibility, images, node_pulls, outside, reuse
from kindlab.cluster.addons import ADDONS, InstallContext, argocd_crds
from kindlab.cluster.lifecycle import Clusters
from kindlab.cluster.prepared import Obstacle, Prepared
from kindlab.drive.api import Api
from kindlab.drive.evidence import Evidence
from kindlab.drive.kubectl import Kubectl
from kindlab.drive.shell import Shell
from kindlab.errors import EnvironmentFailure, Unavailable
from kindlab.host import engine, locks
from kindlab.supply.artifacts import Tool
from kindlab.supply.supplier import Supplier

Needs = frozenset[str]


class Preparation:
    def __init__(
        self,
        supplier: Supplier,
        folder: Path,
        cleanup: ExitStack,
        guard: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        """`cleanup` takes the deletion of the cluster. `guard` ends work on it if it dies."""
        self._guard = guard
        self.prepared = Prepared(
            tools=folder / "bin",
            aliases=supplier.aliases,
            known_url=supplier.pins.charts["traefik"].index_url,
        )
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
        if self._wanted("api"):  # with no cluster to ask
            self.prepared.versions["kubernetes"] = self._supplier.node.version

    @property
    def environment(self) -> dict[str, Any]:
        """What was used, as reports give it."""
        found = self.prepared.engine
        return {
            "kindlab": version("kindlab"),
            "platform": f"{sys.platform}-{platform.machine()}",
            "sources": self.prepared.sources,
            "engine": found and f"{found.product} {found.version}",
            **self.prepared.versions,
            "substitutions": [asdict(change) for change in self._supplier.substitutions],
        }

    def raise_failures(self) -> None:
        for obstacle in self.prepared.obstacles.values():
            if obstacle.is_failure:
                raise EnvironmentFailure(obstacle.reason)

    def prepare(self, claims: Collection[Needs]) -> None:
        for _ in self.stages(claims):
            pass

    def stages(self, claims: Collection[Needs]) -> Iterator[Prepared]:
        """Yields whenever more claims can start."""
        self._claims = claims
        self._fetch_files()
        name = self._settings.cluster_name or f"kindlab-{secrets.token_hex(3)}"
        clusters = self._find_engine(name) if self._wanted("api") else None
        needs = dict.fromkeys(["api", *ADDONS, *self._needs_with_images()])
        self.prepared.pending = [frozenset({need, "api"}) for need in needs]
        yield self.prepared
        context = self._start_cluster(clusters, name) if clusters and self._wanted("api") else None
        yield self.prepared
        for need in needs:
            if context and self._wanted(need, "api"):
                with self._recording_obstacle(need, "api"), self._guard():
                    self._install(need, context)
                    self.prepared.installed.append(need)
            self.prepared.pending.remove(frozenset({need, "api"}))
            yield self.prepared

    def _find_engine(self, name: str) -> Clusters | None:
        with self._recording_obstacle("api"):
            clusters = Clusters(engine.find_or_install(self._settings), self._supplier)
            self.prepared.engine = clusters.engine
            clusters.refuse_if_foreign(name)
            compatibility.check(self._supplier, clusters.engine)
            self._fetch_images()
            return clusters
        return None

    def _start_cluster(self, clusters: Clusters, name: str) -> InstallContext | None:
        if not self._settings.cluster_name:
            self._cleanup.callback(clusters.forget, name)
        with self._recording_obstacle("api"):
            running = clusters.running(name, self._settings.keep_cluster)
            self.prepared.cluster = cluster = self._cleanup.enter_context(running)
            if self.prepared.sources == "upstream":  # the assembled node is sealed
                node_pulls.steer(cluster, clusters.engine, self._settings)
            api = Api(cluster.kubeconfig, self._folder)
            self._observe("kubernetes", self._supplier.node.version, reuse.server_version(api))
            root, tools = self._folder / "addons", self.prepared.tools
            kubectl = Kubectl(Shell.private(root, tools, Evidence(), cluster.kubeconfig), "default")
            return InstallContext(self._supplier, kubectl, api, cluster.folder)
        return None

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
                with self._recording_obstacle(need, can_be_lacking=need != "helm"):
                    step()
        self._check_hosts_and_programs()

    def _fetch_images(self) -> None:
        if self._wanted("api"):
            with self._recording_obstacle("api"):
                self._link("kind", self._supplier.kind)
                self._link("kubectl", self._supplier.kubectl)
                _ = self._supplier.node
        for need in self._needs_with_images():
            with self._recording_obstacle(need, "api"):
                self._supplier.images(need)

    def _install(self, need: str, context: InstallContext) -> None:
        cluster, its_engine = self.prepared.cluster, self.prepared.engine
        assert cluster
        assert its_engine
        with locks.held(cluster.folder / "addons.lock", f"add-ons of the cluster {cluster.name}"):
            if wanted := self._supplier.images(need):
                images.load(wanted, cluster, its_engine, self._supplier.kind.path)
            if install := ADDONS.get(need):
                install(context)

    def _needs_with_images(self) -> Iterator[str]:
        for need in dict.fromkeys(pin.need for pin in self._supplier.pins.images.values()):
            if self._wanted(need, "api"):
                yield need

    def _get_helm(self) -> None:
        self.prepared.sources = self._supplier.source.name
        self._link("helm", self._supplier.helm)

    def _get_chart(self) -> None:
        self.prepared.chart = self._supplier.traefik_chart
        self.prepared.traefik_image_tag = self._supplier.traefik_image_tag
        self.prepared.versions["traefik_chart"] = self.prepared.chart.version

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
        for need, why in outside.unreachable(wanted(), self.prepared.known_url).items():
            self._block(need, f"This needs the internet. {why}\nCheck any proxy, or try later.")

    def _block(self, need: str, reason: str) -> None:
        self.prepared.obstacles[frozenset({need})] = Obstacle(reason, is_failure=False)

    def _link(self, name: str, tool: Tool) -> None:
        tool.link_as(self.prepared.tools / name)
        self._observe(name, tool.version, tool.own_version(name))

    def _observe(self, name: str, expected: str, said: str) -> None:
        self.prepared.versions[name] = said
        if said != expected:
            self._supplier.substitute(name, expected, said, "as it says itself")

    def _wanted(self, *needs: str) -> bool:
        return any(c.issuperset(needs) and not self.prepared.obstacle_to(c) for c in self._claims)

    @contextmanager
    def _recording_obstacle(self, *needs: str, can_be_lacking: bool = False) -> Iterator[None]:
        """A failure inside stops the claims that have all of these needs."""
        try:
            yield
        except (EnvironmentFailure, AssertionError) as failure:
            lacking = can_be_lacking and isinstance(failure, Unavailable)
            self.prepared.obstacles[frozenset(needs)] = Obstacle(
                str(failure), is_failure=not lacking
            )

"""Meets the needs of a set of claims, doing nothing for a claim that is stopped already.

A need that cannot be met becomes an obstacle to the claims that have it; the others still run.
"""

import platform
import secrets
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from kindlab.cluster import (
    addons,
    compatibility,
    images,
    node_pulls,
    nodes,
    outside,
    reuse,
    terminal_image,
)
from kindlab.cluster.lifecycle import Clusters
from kindlab.cluster.prepared import Obstacle, Prepared
from kindlab.course.image_names import Reference, short_name
from kindlab.course.needs import PINNED_IMAGES, TERMINAL
from kindlab.drive.api import Api
from kindlab.drive.evidence import Evidence
from kindlab.drive.shell import Shell
from kindlab.errors import EnvironmentFailure, Unavailable
from kindlab.host import engine, locks
from kindlab.resources import BUILT_IN_COURSE
from kindlab.supply import terminal
from kindlab.supply.artifacts import Tool
from kindlab.supply.images import Images, pinned_for
from kindlab.supply.provisions import Provisions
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
        self._provisions = Provisions(supplier)
        self.prepared = Prepared(
            tools=folder / "bin",
            aliases=supplier.aliases,
            charts=self._provisions.charts,
            pinned_images={
                name: Reference.parse(pin.image).full_name
                for name, pin in supplier.pins.images.items()
            },
            missing_images=list(map(short_name, supplier.course.own.says.missing_images)),
            lacking_images=self._provisions.left_out,
            known_url=outside.known_url(supplier),
        )
        self._supplier = supplier
        self._settings = supplier.settings
        self._folder = folder
        self._cleanup = cleanup
        self._claims: Collection[Needs] = ()
        self._pinned: dict[str, Images] = {}  # by need, as are the next
        self._named: dict[str, Images] = {}
        self._terminal: terminal.TerminalParts | None = None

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
            **{f"{name}_chart": chart.version for name, chart in self.prepared.charts.items()},
            **{f"{name}_addon": it for name, it in self.prepared.addon_versions.items()},
            "substitutions": [asdict(change) for change in self._supplier.substitutions],
        }

    @property
    def lacking(self) -> list[str]:
        obstacles = (obstacle.reason for obstacle in self.prepared.obstacles.values())
        return list(dict.fromkeys([*obstacles, *self._provisions.left_out.values()]))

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
        needs = [need for need in self._in_order("api") if self._takes_installing(need)]
        self.prepared.pending = [frozenset({need, "api"}) for need in needs]
        yield self.prepared
        api = self._start_cluster(clusters, name) if clusters and self._wanted("api") else None
        yield self.prepared
        for need in needs:
            if api and self._wanted(need, "api"):
                with self._recording_obstacle(need, "api"), self._guard():
                    self._install(need, api)
                    self.prepared.installed.append(need)
            self.prepared.pending.remove(frozenset({need, "api"}))
            yield self.prepared

    def _find_engine(self, name: str) -> Clusters | None:
        with self._recording_obstacle("api"):
            clusters = Clusters(engine.find_or_install(self._settings), self._supplier)
            self.prepared.engine = clusters.engine
            if not clusters.named(name).is_kept:  # else nothing slow comes before the next check
                clusters.refuse_if_foreign(name)
            compatibility.check(self._supplier, clusters.engine)
            self._fetch_images()
            return clusters
        return None

    def _start_cluster(self, clusters: Clusters, name: str) -> Api | None:
        if not self._settings.cluster_name:
            self._cleanup.callback(clusters.forget, name)
        with self._recording_obstacle("api"):
            running = clusters.running(name, self._settings.keep_cluster)
            self.prepared.cluster = cluster = self._cleanup.enter_context(running)
            if self.prepared.sources == "upstream":  # the assembled node is sealed
                node_pulls.steer(cluster, clusters.engine, self._settings)
            api = Api(cluster.kubeconfig, self._folder)
            self._observe("kubernetes", self._supplier.node.version, reuse.server_version(api))
            return api
        return None

    def _fetch_files(self) -> None:
        if self._wanted("helm"):
            with self._recording_obstacle("helm"):
                self.prepared.sources = self._supplier.source.name
                self._link("helm", self._supplier.helm)
        for need in self._in_order():
            with self._recording_obstacle(need, can_be_lacking=True):
                self._check_internet() if need == "internet" else self._provisions.fetch_files(need)
        for name in self.prepared.charts:
            self.prepared.chart_overrides[name] = self._supplier.chart_overrides(name)
        parts = self._provisions.parts.values()
        self.prepared.addon_versions = {each.name: each.version for each in parts if each.version}
        self._check_hosts_and_programs()

    def _fetch_images(self) -> None:
        """Those that can block a claim come first, since then no node may be needed."""
        for need in self._in_order("api"):
            with self._recording_obstacle(need, "api", can_be_lacking=True):
                self._named[need] = self._provisions.named_images(need)
        if self._wanted("api"):
            with self._recording_obstacle("api"):
                self._link("kind", self._supplier.kind)
                self._link("kubectl", self._supplier.kubectl)
                _ = self._supplier.node
        # Somebody's pages have no use for the images of the built-in lessons.
        on_a_cluster = [needs for needs in self._claims if "api" in needs]
        are_pages = all(TERMINAL in needs and PINNED_IMAGES not in needs for needs in on_a_cluster)
        spared = {"api"} if are_pages and self._settings.course == BUILT_IN_COURSE else set()
        for need in self._in_order("api"):
            with self._recording_obstacle(need, "api"):
                self._pinned[need] = {} if need in spared else pinned_for(need, self._supplier)
        if self._wanted(TERMINAL):
            with self._recording_obstacle(TERMINAL):
                self._terminal = terminal.gather(self._supplier)

    def _takes_installing(self, need: str) -> bool:
        has_images = self._pinned.get(need) or self._named.get(need)
        return need in {"api", "pods", TERMINAL, *self._provisions.parts} or bool(has_images)

    def _install(self, need: str, api: Api) -> None:
        cluster, its_engine = self.prepared.cluster, self.prepared.engine
        assert cluster
        assert its_engine
        if need == TERMINAL and self._terminal:
            cache = self._supplier.cache
            self.prepared.terminal_image = terminal_image.provide(self._terminal, its_engine, cache)
        with locks.held(cluster.folder / "addons.lock", f"add-ons of the cluster {cluster.name}"):
            wanted = self._pinned[need] | self._named[need]
            # Asking the nodes is slow, and only a claim with pods would miss an image.
            if wanted and (self._wanted("pods") or not images.were_loaded(wanted, cluster)):
                images.load(wanted, cluster, its_engine, self._supplier.kind.path)
            if self._named[need]:
                node_pulls.answer_for_loaded(cluster, its_engine)
            if need == "pods":
                nodes.wait_until_they_take_pods(api)
            if (parts := self._provisions.parts.get(need)) and parts.need.installs_something:
                namespace, root = parts.need.namespace or "default", self._folder / "needs" / need
                tools, course = self.prepared.tools, self._supplier.course.root
                shell = Shell.private(root, tools, Evidence(), cluster.kubeconfig, namespace)
                with closing(shell):
                    context = addons.InstallContext(shell, api.within(namespace), course)
                    addons.install(parts, context, cluster.folder)

    def _in_order(self, *with_these: str) -> Iterator[str]:
        """Lazily, so that a need is passed over once all its claims have been stopped."""
        for need in self._supplier.course.needs.in_order(set[str]().union(*self._claims)):
            if self._wanted(need, *with_these):
                yield need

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
        cache, ask = self._supplier.cache, partial(tool.own_version, name)
        # A program of the user's may be a wrapper, which stays the same when its version changes.
        is_ours = tool.path.is_relative_to(cache.root)
        said = cache.fact_of(tool.path, "version", ask) if is_ours else ask()
        self._observe(name, tool.version, said)

    def _observe(self, name: str, expected: str, said: str) -> None:
        self.prepared.versions[name] = said
        self._supplier.observe(name, expected, said)

    def _wanted(self, *needs: str) -> bool:
        stops = self.prepared.obstacle_to
        is_open = not stops(frozenset(needs))  # a page goes on without its chart
        return is_open and any(c.issuperset(needs) and not stops(c) for c in self._claims)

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

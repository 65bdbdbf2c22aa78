"""Creates, reuses and deletes clusters, and only those that carry kindlab's mark.

A run holds its cluster's lock for as long as it lives. A marked cluster whose lock is free, and
which was not kept on purpose, is therefore one that a killed run left behind.
"""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from kindlab.cluster import inventory
from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.host import locks, machine, process, progress, signals
from kindlab.host.engine import Engine, provide_modules_folder
from kindlab.supply.supplier import Supplier

_TIME_LIMITS = {"create": 600, "delete": 120}


@dataclass(frozen=True)
class Cluster:
    name: str
    folder: Path

    @property
    def kubeconfig(self) -> Path:
        return self.folder / "kubeconfig"

    @property
    def node(self) -> str:
        return f"{self.name}-control-plane"

    @property
    def kept_record(self) -> Path:
        return self.folder / "kept.json"

    @property
    def is_kept(self) -> bool:
        return self.kept_record.exists()


class Clusters:
    def __init__(self, engine: Engine, supplier: Supplier) -> None:
        self.engine = engine
        self._supplier = supplier
        self._cache = supplier.cache

    def named(self, name: str) -> Cluster:
        return Cluster(name, self._cache.root / "clusters" / name)

    @contextmanager
    def running(self, name: str, keep: bool) -> Iterator[Cluster]:
        """A kept cluster of that name if there is one, else a new one."""
        cluster = self.named(name)
        with ExitStack() as ownership:
            ownership.enter_context(locks.held(self._lock(name), f"the cluster {name}"))
            if (nodes := self._own_nodes(name)) and cluster.is_kept:
                self._check_reusable(cluster, nodes)
                progress.say(f"Using the kept cluster {name}")
                ownership.close()
                yield cluster
                return
            if nodes:
                self._delete(cluster)
            provide_modules_folder(self.engine)
            image = self._image_in_engine()
            try:
                self._create(cluster, image)
                if keep:
                    cluster.kept_record.write_text(json.dumps(self._identity()))
                    ownership.close()
                yield cluster
            finally:
                if not (keep and cluster.is_kept):
                    self._delete(cluster)

    def names(self) -> set[str]:
        """Every cluster of which something is left in this engine."""
        ours = {n.cluster for n in inventory.nodes(self.engine, self._cache.root) if n.is_ours}
        return ours | inventory.marked_names(self.engine, self._cache.root)

    def delete_unless_in_use(self, name: str, even_if_kept: bool) -> str:
        """Returns what became of it: "deleted", "kept" or "in use"."""
        with locks.held_if_free(self._lock(name)) as is_free:
            if not is_free:
                return "in use"
            has_node = any(n.is_ours for n in inventory.nodes(self.engine, self._cache.root, name))
            if has_node and self.named(name).is_kept and not even_if_kept:
                return "kept"
            self._delete(self.named(name))
            return "deleted"

    def refuse_if_foreign(self, name: str) -> None:
        self._own_nodes(name)

    def _own_nodes(self, name: str) -> list[inventory.NodeContainer]:
        nodes = inventory.nodes(self.engine, self._cache.root, name)
        if not all(node.is_ours for node in nodes):
            raise UsageError(
                f"A kind cluster named {name} exists, and kindlab did not make it with the cache "
                f"in {self._cache.root}. It was left untouched.",
                "Choose another --cluster-name.",
            )
        return nodes

    def _identity(self) -> dict[str, str]:
        return {"kubernetes": self._supplier.kubernetes, "sources": self._supplier.source.name}

    def _check_reusable(self, cluster: Cluster, nodes: list[inventory.NodeContainer]) -> None:
        remove = f"`kindlab down --cluster-name {cluster.name}`"
        made_with = json.loads(cluster.kept_record.read_text())
        if made_with != self._identity():
            flags = " ".join(f"--{flag} {value}" for flag, value in made_with.items())
            raise UsageError(
                f"The cluster {cluster.name} was made with {flags}.",
                f"Give the same options, or delete it with {remove}.",
            )
        if not all(node.is_running for node in nodes):
            raise EnvironmentFailure(
                f"The node of the cluster {cluster.name} is stopped.",
                f"Start it with `{self.engine.name} start {cluster.node}`, or use {remove}.",
            )

    def _image_in_engine(self) -> str:
        image = self._supplier.node.image
        with locks.held(self._cache.lock_file("node-image"), "loading the node image"):
            if not self.engine.has_image(image.name):
                with progress.step(f"Loading the node image into {self.engine.product}"):
                    self.engine("load", "--input", image.archive, timeout=900)
        return image.name

    def _create(self, cluster: Cluster, image: str) -> None:
        node, mark = self._supplier.node, inventory.mark(self._cache.root, cluster.name)
        with self._cache.writing():
            shutil.rmtree(cluster.folder, ignore_errors=True)
            cluster.folder.mkdir(mode=0o700, parents=True)
        with progress.step(f"Creating the cluster {cluster.name} (Kubernetes {node.version})"):
            self.engine("tag", image, mark)
            try:
                self._kind(cluster, "create", mark, node.kind_config)
            except EnvironmentFailure as failure:
                advice = machine.inotify_advice() or "`kindlab doctor` checks the usual causes."
                raise EnvironmentFailure(str(failure), advice) from None

    def _delete(self, cluster: Cluster) -> None:
        with signals.deferred(), progress.step(f"Deleting the cluster {cluster.name}"):
            nodes = inventory.nodes(self.engine, self._cache.root, cluster.name)
            # The name may have passed to somebody else's cluster; then only our records go.
            if all(node.is_ours for node in nodes):
                if running := [node.id for node in nodes if node.is_running]:
                    self.engine("kill", *running, check=False)  # else Podman waits 10 s for it
                if nodes:
                    cluster.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                    self._kind(cluster, "delete")
                self._remove_volumes(cluster)
            self.engine("rmi", inventory.mark(self._cache.root, cluster.name), check=False)
            shutil.rmtree(cluster.folder, ignore_errors=True)

    def _remove_volumes(self, cluster: Cluster) -> None:
        """On Podman kind makes the volume first, so an early stop leaves it with no container."""
        listing = self.engine("volume", "ls", "--quiet", "--filter", f"label={cluster.node}")
        if volumes := listing.stdout.split():
            self.engine("volume", "rm", *volumes)

    def _kind(self, cluster: Cluster, action: str, *arguments: str | Path) -> None:
        child = [sys.executable, "-m", "kindlab.cluster.kind_child", action, cluster.name]
        finished = process.run(
            [*child, self._kind_program(cluster), cluster.kubeconfig, *arguments],
            env={**self.engine.env, "TMPDIR": str(cluster.folder)},
            cwd=cluster.folder,
            timeout=_TIME_LIMITS[action],
            check=False,
        )
        if finished.status != 0:
            # What comes before its ERROR line is only progress.
            lines = finished.stderr.split("ERROR: ", 1)[-1].strip().splitlines()
            said = "\n".join(line[:200] for line in (*lines[:1], *lines[1:][-25:]) if line)
            raise EnvironmentFailure(f"kind could not {action} the cluster {cluster.name}:\n{said}")

    def _kind_program(self, cluster: Cluster) -> Path:
        """The kind that made the cluster, so that deleting it needs no source and no network."""
        link = cluster.folder / "kind"
        if not link.exists():
            link.unlink(missing_ok=True)
            link.symlink_to(self._supplier.kind.path)
        return link

    def _lock(self, name: str) -> Path:
        return self._cache.lock_file(f"cluster-{name}")

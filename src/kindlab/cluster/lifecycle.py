"""Creates, reuses and deletes clusters, and only those that carry kindlab's mark.

A run holds its cluster's lock for as long as it lives. A cluster that is noted as temporary, and
whose lock is free, is therefore one that a killed run left behind. Any other counts as kept.
"""

import fcntl
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from kindlab.cluster import advice, inventory, podman_shim, reuse, sharing, wiring
from kindlab.cluster.records import Cluster
from kindlab.drive.api import Api
from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.host import locks, process, progress, signals
from kindlab.host.engine import Engine, provide_modules_folder
from kindlab.supply.supplier import Supplier

_TIME_LIMITS = {"create": 600, "delete": 120}

State = Literal["in use", "kept", "abandoned"]


class Clusters:
    def __init__(self, engine: Engine, supplier: Supplier) -> None:
        self.engine = engine
        self._supplier = supplier
        self._cache = supplier.cache

    def named(self, name: str) -> Cluster:
        return Cluster.within(self._cache.root, name)

    @contextmanager
    def running(self, name: str, keep: bool) -> Iterator[Cluster]:
        """A kept or lent cluster of that name if there is one, else a new one."""
        cluster = self.named(name)
        if locks.is_flocked(cluster.loan_note):
            yield cluster
            return
        with ExitStack() as ownership:
            ownership.enter_context(locks.held(self._lock(name), f"the cluster {name}"))
            if (nodes := self._own_nodes(name)) and not cluster.is_temporary:
                reuse.reopen(cluster, nodes, self.engine, self._supplier)
                progress.say(f"Using the kept cluster {name}")
                with sharing.in_use(cluster.folder):
                    ownership.close()
                    yield cluster
                return
            if cluster.kept_in not in {None, self.engine.name}:
                raise UsageError(
                    f"The cluster {name} is kept in {cluster.kept_in}, not in {self.engine.name}.",
                    f"Use --engine {cluster.kept_in}, or choose another --cluster-name.",
                )
            if nodes:
                self._delete(cluster)
            provide_modules_folder(self.engine)
            image = self._image_in_engine()
            try:
                self._create(cluster, image)
                with sharing.in_use(cluster.folder):
                    if keep:
                        with self._cache.writing():
                            cluster.keep(reuse.identity(self._supplier, self.engine))
                        ownership.close()
                    yield cluster
            finally:
                if not (keep and cluster.is_kept):
                    self._delete(cluster)

    @contextmanager
    def lent(self, name: str) -> Iterator[Cluster]:
        """For several runs in a row. A new cluster is still temporary, and goes with the block."""
        with self.running(name, keep=False) as cluster:
            loan = locks.flocked(cluster.loan_note, fcntl.LOCK_SH, f"the cluster {name}")
            with nullcontext() if cluster.is_kept else loan:
                yield cluster

    def names(self) -> set[str]:
        """Every cluster of which something is left in this engine."""
        ours = {n.cluster for n in inventory.nodes(self.engine, self._cache.root) if n.is_ours}
        return ours | inventory.marked_names(self.engine, self._cache.root)

    @contextmanager
    def examined(self, name: str) -> Iterator[State]:
        """The cluster's state. Unless it is in use, no run can take it until the block ends."""
        cluster = self.named(name)
        with locks.held_if_free(self._lock(name)) as is_free:
            if not is_free or sharing.is_in_use(cluster.folder):
                yield "in use"
                return
            has_node = any(n.is_ours for n in inventory.nodes(self.engine, self._cache.root, name))
            yield "kept" if has_node and not cluster.is_temporary else "abandoned"

    def ailment(self, name: str) -> str:
        """What keeps a kept cluster from being used as it is, if anything."""
        cluster = self.named(name)
        for node in inventory.nodes(self.engine, self._cache.root, name):
            if node.state != "running":
                return f"its {'worker' if node.name in cluster.workers else 'node'} is {node.state}"
        if not (cluster.record and reuse.is_whole_kubeconfig(cluster.kubeconfig)):
            return "its records in the cache are lost or damaged"
        with TemporaryDirectory() as scratch:
            return (
                ""
                if reuse.answers(Api(cluster.kubeconfig, Path(scratch)))
                else "it does not answer"
            )

    def delete_if(self, name: str, *states: State) -> State:
        """Returns the state in which it was found."""
        with self.examined(name) as state:
            if state in states:
                self._delete(self.named(name))
            return state

    def forget(self, name: str) -> None:
        """Removes the lock of a name that no run will ask for again."""
        self._lock(name).unlink(missing_ok=True)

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

    def _image_in_engine(self) -> str:
        image = self._supplier.node.image
        with locks.held(self._cache.lock_file("node-image"), "loading the node image"):
            if not self.engine.has_image(image.name):
                with progress.step(f"Loading the node image into {self.engine.product}"):
                    self.engine.load(image.archive)
        return image.name

    def _create(self, cluster: Cluster, image: str) -> None:
        node, mark = self._supplier.node, inventory.mark(self._cache.root, cluster.name)
        kind, topology = self._supplier.kind.path, self._supplier.course.topology
        with progress.step(f"Creating the cluster {cluster.name} (Kubernetes {node.version})"):
            # The mark comes first and goes last, so that `clean` finds whatever lies between.
            self.engine.tag(image, mark)
            with self._cache.writing():
                shutil.rmtree(cluster.folder, ignore_errors=True)
                cluster.folder.mkdir(mode=0o700, parents=True)
                cluster.note_temporary()
                cluster.kind.symlink_to(kind)
                env = podman_shim.environment(self.engine, cluster.folder / "shim")
                cluster.note_workers(topology.workers)
                (config := cluster.folder / "kind.yaml").write_text(topology.over(node.kind_config))
            containers = partial(inventory.nodes, self.engine, self._cache.root, cluster.name)
            try:
                with wiring.naming_meanwhile(cluster, self.engine, containers):
                    self._kind(cluster, "create", env, mark, config)
            except EnvironmentFailure as failure:
                raise EnvironmentFailure(str(failure), advice.on_creation(str(failure))) from None
            if topology.workers or topology.networking:
                wiring.route_pods(
                    containers(), self.engine, Api(cluster.kubeconfig, cluster.folder)
                )

    def _delete(self, cluster: Cluster) -> None:
        with signals.deferred(), progress.step(f"Deleting the cluster {cluster.name}"):
            nodes = inventory.nodes(self.engine, self._cache.root, cluster.name)
            # The name may have passed to somebody else's cluster; then only our records go.
            if all(node.is_ours for node in nodes):
                if nodes:
                    self._remove_nodes(cluster, [node.id for node in nodes])
                self._remove_volumes(cluster)
            if cluster.kept_in in {None, self.engine.name}:
                shutil.rmtree(cluster.folder, ignore_errors=True)
            self.engine.untag(inventory.mark(self._cache.root, cluster.name))

    def _remove_nodes(self, cluster: Cluster, ids: list[str]) -> None:
        self.engine("kill", *ids, check=False)  # else Podman waits 10 s for each
        with suppress(EnvironmentFailure):
            self._kind(cluster, "delete", self.engine.env)
            return
        # kind went with the cache, or failed. The engine can do it too, or say why not.
        self.engine("rm", "--force", "--volumes", *ids)

    def _remove_volumes(self, cluster: Cluster) -> None:
        """On Podman kind makes the volume first, so an early stop leaves it with no container."""
        for node in cluster.nodes:
            listing = self.engine("volume", "ls", "--quiet", "--filter", f"label={node}")
            if volumes := listing.stdout.split():
                self.engine("volume", "rm", *volumes)

    def _kind(
        self, cluster: Cluster, action: str, env: dict[str, str], *arguments: str | Path
    ) -> None:
        child = [sys.executable, "-m", "kindlab.cluster.kind_child", action, cluster.name]
        finished = process.run(
            [*child, cluster.kind, cluster.kubeconfig, *arguments],
            env={**env, "TMPDIR": str(cluster.folder)},
            cwd=cluster.folder,
            timeout=_TIME_LIMITS[action],
            check=False,
        )
        if finished.status != 0:
            # What comes before its ERROR line is only progress.
            lines = finished.stderr.split("ERROR: ", 1)[-1].strip().splitlines()
            said = "\n".join(line[:200] for line in (*lines[:1], *lines[1:][-25:]) if line)
            raise EnvironmentFailure(f"kind could not {action} the cluster {cluster.name}:\n{said}")

    def _lock(self, name: str) -> Path:
        return self._cache.lock_file(f"cluster-{name}")

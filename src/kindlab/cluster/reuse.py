"""Makes a kept cluster ready for use, whatever befell it, provided that it is the one asked for."""

import shlex
import time
from pathlib import Path

import yaml

from kindlab.cluster import health
from kindlab.cluster.inventory import NodeContainer
from kindlab.cluster.nodes import Nodes
from kindlab.cluster.records import Cluster
from kindlab.drive.api import Api
from kindlab.drive.objects import from_json
from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.host import files, process, progress
from kindlab.host.engine import Engine
from kindlab.settings import as_flags
from kindlab.supply.artifacts import version_in
from kindlab.supply.cache import fingerprint
from kindlab.supply.supplier import Supplier


def identity(supplier: Supplier, engine: Engine) -> dict[str, str]:
    """Without the assembled image's own name, which a new release of kindlab may change."""
    source, nodes = supplier.source.name, supplier.course.topology.config
    return {
        "kubernetes": supplier.kubernetes,
        "sources": source,
        "engine": engine.name,
        "version": supplier.node.version,
        **({"image": supplier.node_pin.image} if source == "upstream" else {}),
        **({"nodes": fingerprint(nodes)} if nodes else {}),
    }


def reopen(
    cluster: Cluster, containers: list[NodeContainer], engine: Engine, supplier: Supplier
) -> None:
    asked, record = identity(supplier, engine), cluster.record
    made_with = {"sources": "packages" if containers[0].is_assembled else "upstream"} | record
    _refuse_if_other(cluster, made_with, asked, supplier)
    _refuse_other_nodes(cluster, len(containers), asked, supplier)
    down = [node for node in containers if node.state != "running"]
    for node in down:
        engine("unpause" if node.state == "paused" else "start", node.id)
    with supplier.cache.writing():
        _restore_folder(cluster, engine, supplier)
        cluster.note_workers(len(containers) - 1)
    api = Api(cluster.kubeconfig, cluster.folder)
    if down or not answers(api) or health.WorkersProbe(api, cluster.workers, {})():
        with progress.step(f"Bringing the cluster {cluster.name} back"):
            _recover(cluster, engine, api, supplier)
    if seconds := health.backoff_left(engine, cluster.node):
        with progress.step("Letting the controllers catch up with a restarted control plane"):
            time.sleep(seconds)
    if "version" not in record:
        version = server_version(api)
        observed = {"kubernetes": version.rpartition(".")[0], "version": version}
        if version != asked["version"]:
            _refuse_if_other(cluster, observed | made_with, asked, supplier)
    if record != asked:
        with supplier.cache.writing():
            cluster.keep(asked)


def server_version(api: Api) -> str:
    said = from_json(api.request("GET", "/version", timeouts=(5, 10))).gitVersion
    return version_in(said, "The API server")


def answers(api: Api) -> bool:
    try:
        server_version(api)
    except EnvironmentFailure:
        return False
    return True


def _refuse_if_other(
    cluster: Cluster, made_with: dict[str, str], asked: dict[str, str], supplier: Supplier
) -> None:
    other = [key for key, value in asked.items() if made_with.get(key, value) != value]
    remove = f"delete it with `{supplier.settings.command('down', cluster.name)}`."
    if {"kubernetes", "sources"} & set(other):
        # The release, since its line may be pinned to another by now.
        flags = {"kubernetes": made_with.get("version") or made_with.get("kubernetes")}
        given = shlex.join(as_flags(flags | {"sources": made_with["sources"]})).replace("=", " ")
        raise UsageError(
            f"The cluster {cluster.name} was made with {given}.",
            f"Give the same options, or {remove}",
        )
    if "version" in other:
        version = made_with["version"]
        raise UsageError(
            f"The cluster {cluster.name} has the version {version}, not {asked['version']}.",
            f"Give --kubernetes {version}, choose another --cluster-name, or {remove}",
        )
    if "image" in other:
        raise UsageError(
            f"The cluster {cluster.name} has the image {made_with['image']}, not {asked['image']}.",
            f"Give the --pins that it was made with, or {remove}",
        )


def _refuse_other_nodes(
    cluster: Cluster, count: int, asked: dict[str, str], supplier: Supplier
) -> None:
    wanted = supplier.course.topology.workers + 1
    if count != wanted:
        cause = f"has {count} node(s), and this course needs {wanted}"
    elif cluster.record and cluster.record.get("nodes") != asked.get("nodes"):
        cause = "was made with another kind config than this course's"
    else:
        return
    down = supplier.settings.command("down", cluster.name)
    fix = f"Choose another --cluster-name, or delete it with `{down}`."
    raise UsageError(f"The cluster {cluster.name} {cause}.", fix)


def _restore_folder(cluster: Cluster, engine: Engine, supplier: Supplier) -> None:
    cluster.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not cluster.kind.exists():
        cluster.kind.unlink(missing_ok=True)
        cluster.kind.symlink_to(supplier.kind.path)
    if not is_whole_kubeconfig(cluster.kubeconfig):
        ask: list[Path | str] = [supplier.kind.path, "get", "kubeconfig", "--name", cluster.name]
        files.replace(cluster.kubeconfig, process.run(ask, env=engine.env, timeout=60).stdout)
        cluster.kubeconfig.chmod(0o600)


def is_whole_kubeconfig(file: Path) -> bool:
    try:
        text = file.read_text()
        return text.endswith("\n") and bool(
            yaml.safe_load(text)["users"][0]["user"]["client-key-data"]
        )
    except (OSError, ValueError, yaml.YAMLError, LookupError, TypeError):
        return False


def _recover(cluster: Cluster, engine: Engine, api: Api, supplier: Supplier) -> None:
    try:
        Nodes(cluster, engine, api).bring_back()
    except EnvironmentFailure as failure:
        raise EnvironmentFailure(
            str(failure),
            f"Try `{engine.name} restart {' '.join(cluster.nodes)}` and then this command again, "
            f"or delete it with `{supplier.settings.command('down', cluster.name)}`.",
        ) from None

"""Decides where the nodes turn when a pod has them pull an image."""

import json

from kindlab.cluster.records import Cluster
from kindlab.host.engine import Engine
from kindlab.host.network import shown
from kindlab.resources import MANIFESTS
from kindlab.settings import Settings

# containerd reads it anew for each pull, for every registry that has no folder of its own.
_FILE = "/etc/containerd/certs.d/_default/hosts.toml"
_NOWHERE = "https://127.0.0.1:1"
_IN_THE_NODE = "127.0.0.1:10299"
_SERVER, _ANSWERING = "pulls-from", "answers-pulls"  # in the cluster's folder


def steer(cluster: Cluster, engine: Engine, settings: Settings) -> None:
    """Lessons name images that do not exist, so --offline and a mirror must bind the node too."""
    server = _NOWHERE if settings.offline else shown(settings.registry_mirror or "")
    if server != _server(cluster):
        _configure(cluster, engine, server, (cluster.folder / _ANSWERING).exists())
        (cluster.folder / _SERVER).write_text(server)


def answer_for_loaded(cluster: Cluster, engine: Engine) -> None:
    """Lets a pod that pulls `Always`, as one with an untagged image does, get the loaded one."""
    if not (cluster.folder / _ANSWERING).exists():
        script = (MANIFESTS / "kind" / "answer-pulls.sh").read_text()
        for node in cluster.nodes:
            engine("exec", node, "sh", "-c", script, "-", _IN_THE_NODE)
        _configure(cluster, engine, _server(cluster), is_answering=True)
        (cluster.folder / _ANSWERING).touch()


def _server(cluster: Cluster) -> str:
    record = cluster.folder / _SERVER
    return record.read_text() if record.exists() else ""


def _configure(cluster: Cluster, engine: Engine, server: str, is_answering: bool) -> None:
    lines = [
        f"server = {json.dumps(server)}" if server else "",
        "[host]",  # with no such table, containerd 1.7 passes over the file
        f'[host."http://{_IN_THE_NODE}"]' if is_answering else "",
    ]
    write = 'mkdir -p "${0%/*}" && printf "%s\\n" "$1" >"$0"'
    for node in cluster.nodes:
        if server or is_answering:
            engine("exec", node, "sh", "-c", write, _FILE, "\n".join(filter(None, lines)))
        else:
            engine("exec", node, "rm", "-f", _FILE)

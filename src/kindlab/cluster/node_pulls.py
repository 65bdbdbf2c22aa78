"""Decides where the node turns for an image that was not loaded into it."""

import json

from kindlab.cluster.records import Cluster
from kindlab.host.engine import Engine
from kindlab.host.network import shown
from kindlab.settings import Settings

# containerd reads it anew for each pull, for every registry that has no folder of its own.
_FILE = "/etc/containerd/certs.d/_default/hosts.toml"
_NOWHERE = "https://127.0.0.1:1"


def steer(cluster: Cluster, engine: Engine, settings: Settings) -> None:
    """Lessons name images that do not exist, so --offline and a mirror must bind the node too."""
    server = _NOWHERE if settings.offline else shown(settings.registry_mirror or "")
    record = cluster.folder / "pulls-from"
    if server == (record.read_text() if record.exists() else ""):
        return
    if server:
        write = 'mkdir -p "${0%/*}" && printf "%s\\n" "$1" >"$0"'
        # With no [host] table, containerd 1.7 passes over the file.
        text = f"server = {json.dumps(server)}\n[host]"
        engine("exec", cluster.node, "sh", "-c", write, _FILE, text)
    else:
        engine("exec", cluster.node, "rm", "-f", _FILE)
    record.write_text(server)

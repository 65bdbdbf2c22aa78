"""Joins assembled nodes to each other. kindest/node has the engine's DNS and kindnet for that."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address, ip_network

from kindlab.cluster.inventory import NodeContainer
from kindlab.cluster.records import Cluster
from kindlab.drive.api import Api
from kindlab.drive.waits import Wait
from kindlab.errors import EnvironmentFailure
from kindlab.host.engine import Engine
from kindlab.resources import MANIFESTS

# The engine mounts that file, so it cannot be replaced, only written over.
_NAME_IT = 'hosts=$(grep -v " $0\\$" /etc/hosts) && printf "%s\\n" "$hosts" "$1 $0" >/etc/hosts'


@contextmanager
def naming_meanwhile(
    cluster: Cluster, engine: Engine, look: Callable[[], list[NodeContainer]]
) -> Iterator[None]:
    """While kind makes the cluster, since a worker joins by a name and a sealed one has no DNS."""
    done = threading.Event()

    def name_once_all_run() -> None:
        while cluster.workers and not done.wait(1):
            with suppress(EnvironmentFailure):  # kind says what is wrong, if it lasts
                nodes = [node for node in look() if node.state == "running" and node.address]
                if len(nodes) == len(cluster.nodes):
                    name_control_plane(cluster, nodes, engine)
                    return

    thread = threading.Thread(target=name_once_all_run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()


def name_control_plane(cluster: Cluster, nodes: list[NodeContainer], engine: Engine) -> None:
    addresses = {node.name: node.address for node in nodes}
    for node in nodes:
        if node.is_assembled and node.name in cluster.workers and node.state == "running":
            engine("exec", node.id, "sh", "-c", _NAME_IT, cluster.node, addresses[cluster.node])


def readdress(node: NodeContainer, engine: Engine) -> None:
    if node.is_assembled:  # kindest/node does this by itself when it starts
        engine("exec", node.id, "sh", "-c", (MANIFESTS / "kind" / "readdress.sh").read_text())


def route_pods(nodes: list[NodeContainer], engine: Engine, api: Api) -> None:
    """Gives each node the pod subnet that Kubernetes has assigned it, and routes to the others."""
    nodes = [node for node in nodes if node.is_assembled and node.state == "running"]

    def assigned() -> dict[str, str]:
        return {node.name: api.get("nodes", node.name).spec.podCIDR for node in nodes}

    if not nodes:
        return
    subnets = Wait(api).until("each node has a pod subnet", assigned)
    script = (MANIFESTS / "kind" / "pod-network.sh").read_text()
    for node in nodes:
        others = [f"{subnets[other.name]}={other.address}" for other in nodes if other != node]
        engine("exec", node.id, "sh", "-c", script, "-", subnets[node.name], *others)
    # CoreDNS may have started before that.
    system = api.within("kube-system")
    for pod in system.pods("k8s-app=kube-dns"):
        address, subnet = pod.status.get("podIP"), subnets.get(pod.spec.get("nodeName"))
        if subnet and not (address and ip_address(address) in ip_network(subnet)):
            system.delete("pods", pod.metadata.name)

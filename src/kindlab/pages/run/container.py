"""The throwaway container in which a page's shell runs.

It is not root, has no capability and no mount, and gets nothing of the user's. Before it is given
any of the page, a firewall that it cannot change leaves it only the cluster.
"""

import re
import secrets
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from kindlab.cluster import inventory
from kindlab.cluster.records import Cluster
from kindlab.drive.api import Api
from kindlab.errors import EnvironmentFailure
from kindlab.host import signals
from kindlab.host.dialogue import Dialogue
from kindlab.host.engine import Engine
from kindlab.host.process import Process
from kindlab.pages.run.publisher import ADDRESS, Publisher
from kindlab.resources import MANIFESTS

HOME = "/home/reader"
_SECONDS = 120  # to start, and to be sealed
_CONFINED = (
    *("--user=1000:1000", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--read-only"),
    *("--pids-limit=1024", "--memory=2g", "--hostname=terminal", "--network=kind"),
    "--sysctl=net.ipv4.ip_unprivileged_port_start=0",  # of its own network, for a port-forward
    *(f"--tmpfs={folder}:exec,mode=1777,size=512m" for folder in (HOME, "/tmp", "/run/kindlab")),
    # Both engines would pass on the user's proxy, with any password in its address.
    *(
        f"--env={name}="
        for scheme in ("http", "https", "ftp", "all", "no")
        for name in (f"{scheme}_proxy", f"{scheme}_proxy".upper())
    ),
)
_ENVIRONMENT = (
    *(f"HOME={HOME}", "USER=reader", "SHELL=/bin/bash", "LANG=C.UTF-8", "TERM=dumb", "NO_COLOR=1"),
    *("PAGER=cat", "EDITOR=false", f"PATH={HOME}/.local/bin:/usr/local/bin:/usr/bin:/usr/sbin"),
)


@dataclass(frozen=True)
class Host:
    """Where a terminal can be started."""

    engine: Engine
    image: str
    cluster: Cluster
    nodes: list[inventory.NodeContainer]
    allowed: Sequence[str]  # besides the cluster
    publisher: Publisher

    @property
    def control_plane(self) -> inventory.NodeContainer:
        return next(node for node in self.nodes if node.name == self.cluster.node)

    @property
    def outline(self) -> tuple[object, ...]:
        """All that a container and its firewall are made from."""
        nodes = {node.id: node.address for node in self.nodes}
        return self.image, nodes, self.allowed, self.publisher.hosts


class Container:
    """It starts at once, and in the background."""

    def __init__(self, host: Host, api: Api) -> None:
        self._host = host
        self._name = name = f"{host.cluster.name}-terminal-{secrets.token_hex(3)}"
        allowed = {each: _addresses_of(each) for each in host.allowed if each != "*"}
        # Now, since a page may change what the cluster says of its ranges.
        self._seal = _seal(name, host, api, [each for found in allowed.values() for each in found])
        self._sealing: Process | None = None
        names = [
            f"--add-host={each}:{found[0]}" for each, found in allowed.items() if each not in found
        ]
        names += [f"--add-host={each}:{ADDRESS}" for each in host.publisher.hosts]
        label = f"--label={inventory.TERMINAL_LABEL}={host.cluster.name}"
        run = [host.engine.name, "run", "--rm", "--interactive", f"--name={name}", label]
        command = ["--entrypoint=env", host.image, "-i", *_ENVIRONMENT, "/etc/kindlab/start"]
        self._dialogue = Dialogue([*run, *_CONFINED, *names, *command], env=host.engine.env)

    def suits(self, host: Host) -> bool:
        return self._dialogue.running and host.outline == self._host.outline

    def begin_sealing(self) -> Process:
        if not self._sealing:
            if not self._dialogue.exchange(b"", _SECONDS):
                raise EnvironmentFailure(f"The page's terminal did not start within {_SECONDS} s.")
            self._sealing = Process(self._seal, env=self._host.engine.env)
        return self._sealing

    def sealed(self) -> Dialogue:
        """The only way to speak to it."""
        if (finished := self.begin_sealing().finish(_SECONDS)).status != 0:
            raise EnvironmentFailure(finished.describe())
        return self._dialogue

    def close(self) -> None:
        with signals.deferred(), self._dialogue:
            if self._sealing:  # first, since it is in this container's network
                with self._sealing, suppress(EnvironmentFailure):
                    if self._sealing.running:
                        self._sealing.finish(10)
            try:
                self._dialogue.finish(10)  # which ends its input
            except EnvironmentFailure:
                self._host.engine("kill", self._name, check=False)


def _seal(name: str, host: Host, api: Api, others: list[str]) -> list[str]:
    """The command that puts up the firewall."""
    settings = api.within("kube-system").get("configmaps", "kubeadm-config").data
    ranges = re.findall(r"(?:pod|service)Subnet: ([\d./]+)", settings["ClusterConfiguration"])
    allowed = "*" if "*" in host.allowed else " ".join([*(n.address for n in host.nodes), *others])
    node = host.control_plane
    return [
        *(host.engine.name, "run", "--rm", f"--network=container:{name}", "--entrypoint=sh"),
        *("--cap-drop=ALL", "--cap-add=NET_ADMIN", "--cap-add=NET_RAW", node.image),
        *("-c", (MANIFESTS / "kind" / "seal-terminal.sh").read_text()),
        *("-", node.address, " ".join(ranges), allowed),
    ]


def _addresses_of(host: str) -> list[str]:
    """The terminal has no resolver, since any name that it asked for would leave the machine."""
    with suppress(OSError, UnicodeError):
        return socket.gethostbyname_ex(host)[2]
    raise EnvironmentFailure(f"The host {host} cannot be found.", "Check `hosts` in kindlab.toml.")

"""Where an experiment has been in the cluster, and what it made there, read from its commands.

Experiments run side by side, so a new object may be anybody's. Only what the experiment's own
kubectl and Helm said can pin one on it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from kindlab.host.process import Finished

_NAMESPACE = re.compile(
    r"""(?:\s-n[ =]?|--namespace[ =]|HELM_NAMESPACE=|\bnamespace"?: *|\bcreate (?:ns|namespace) )"""
    r"""["']?([a-z0-9][a-z0-9-]{0,62})(?![\w-])"""
)
_KUBECTL_WRITES = re.compile(r"\bkubectl\b.*\b(create|apply|run|expose)\b")
_WRITTEN = re.compile(
    r"^([a-z0-9]+)[a-z0-9.-]*/(\S+?)(?: created| exposed| serverside-applied)?$", re.MULTILINE
)
_HELM_MAKES = re.compile(r"\bhelm\b(?=.*--create-namespace).* (?:-n|--namespace)[ =]([a-z0-9-]+)")
_INSTALLED = re.compile(r"^NAME: (\S+)\n.*\nNAMESPACE: (\S+)\nSTATUS: deployed\nREVISION: 1$", re.M)
# What changes a node for every experiment, and what may even stop one.
CHANGES_NODES = re.compile(r"\b(?:drain|cordon|taint)\b|\blabel (?:--?\S+ )*no(?:des?)?\b")
HANDLES_NODES = re.compile(r"\b(?:docker|podman) (?:container )?(?:stop|kill|pause|restart|exec)\b")
_STARTS_NODES = re.compile(r"\b(?:docker|podman) (?:container )?(?:re)?start\b")


@dataclass
class Footprint:
    namespaces: set[str] = field(default_factory=set)
    objects: list[tuple[str, str]] = field(default_factory=list)  # kind and name
    releases: list[tuple[str, str]] = field(default_factory=list)  # name and namespace
    typed: list[str] = field(default_factory=list)  # each command, with its input
    has_changed_nodes: bool = False
    has_handled_nodes: bool = False
    on_node_start: Callable[[], None] | None = None

    def begin(self, command: str) -> None:
        """A node may be down long before the command that stops it has ended."""
        self.has_changed_nodes |= bool(CHANGES_NODES.search(command))
        self.has_handled_nodes |= bool(HANDLES_NODES.search(command))

    def add(self, finished: Finished, stdin: str) -> None:
        command = finished.command
        self.typed.append(f"{command}\n{stdin}")
        self.begin(command)
        if self.on_node_start and finished.seconds and _STARTS_NODES.search(command):
            self.on_node_start()
        self.namespaces |= set(_NAMESPACE.findall(f"{command}\n{stdin}"))
        if _KUBECTL_WRITES.search(command):
            self.objects += _WRITTEN.findall(finished.stdout)
        self.objects += [("namespace", name) for name in _HELM_MAKES.findall(command)]
        if re.search(r"\bhelm\b.*install\b", command):
            self.releases += _INSTALLED.findall(finished.stdout)

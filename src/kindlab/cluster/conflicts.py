"""Finds the object that made a command fail by being there before the experiment began."""

import re
from collections.abc import Iterator
from contextlib import suppress

from kindlab.drive.api import Api
from kindlab.drive.failures import Absent
from kindlab.drive.objects import Fields

_TAKEN = re.compile(
    r'([\w.]+) "([^"]+)"'
    r'(?: in namespace "([^"]*)" exists and cannot be imported| already exists)'  # Helm; kubectl
)
_RELEASE_TAKEN = re.compile(r"cannot re-?use a name that is still in use")
_KUBERNETES_ITSELF = re.compile(r"kube-|kubeadm|kubelet")


def find(api: Api, others: list[str], since: str, command: str, said: str) -> str:
    """What is in the way, if anything. `others` are the other namespaces that were touched."""
    for name, found in _candidates(api, others, command, said):
        managers = [entry.manager for entry in found.metadata.get("managedFields", [])]
        # What every cluster has is in the lesson's way on every machine.
        is_built_in = managers and all(map(_KUBERNETES_ITSELF.match, managers))
        if found.metadata.creationTimestamp < since and not is_built_in:
            return (
                f"The cluster already has {name}, which this experiment makes itself.\n"
                "Remove it, or run without --cluster-name, on a cluster of its own."
            )
    return ""


def _candidates(
    api: Api, others: list[str], command: str, said: str
) -> Iterator[tuple[str, Fields]]:
    for kind, name, namespace in _TAKEN.findall(said):
        with suppress(Absent):
            is_namespaced = api.is_namespaced(kind.lower())
            for place in ([namespace] if namespace else others) if is_namespaced else [None]:
                if found := api.within(place).find(kind.lower(), name):
                    yield f"{kind} {name}{f' in the namespace {place}' if place else ''}", found
    for place in others if _RELEASE_TAKEN.search(said) else []:
        for found in api.within(place).all("secrets", "owner=helm", metadata_only=True):
            if (name := found.metadata.labels["name"]) in command.split():
                yield f"the release {name} in the namespace {place}", found

"""Finds the cluster-scoped objects that an experiment made and that nothing else would remove.

Experiments run side by side, so a new object may be anybody's. Only the experiment's own transcript
can pin one on it: what kubectl said that it made, and the namespace that Helm was told to make.
"""

import re
from collections.abc import Iterator

from kindlab.drive.api import Api
from kindlab.drive.evidence import Evidence
from kindlab.drive.failures import Absent

_KUBECTL_WRITES = re.compile(r"\bkubectl\b.*\b(create|apply)\b")
_WRITTEN = re.compile(r"^([a-z0-9]+)[a-z0-9.-]*/(\S+?)(?: created| serverside-applied)?$", re.M)
_HELM_MAKES = re.compile(r"\bhelm\b(?=.*--create-namespace).* (?:-n|--namespace)[ =]([a-z0-9-]+)")


def remove(api: Api, namespace: str, since: str, evidence: Evidence) -> list[str]:
    """Deletes them, and returns those that were not named after the namespace."""
    leaked = []
    for kind, name in dict.fromkeys(_written(evidence)):
        try:
            found = None if api.is_namespaced(kind) else api.find(kind, name)
        except Absent:  # its CRD has gone
            continue
        if not found or "deletionTimestamp" in found.metadata:
            continue
        if found.metadata.creationTimestamp < since:
            continue  # it only changed somebody else's
        if namespace not in name:
            leaked.append(f"{kind}/{name}")
        if namespace not in name or kind != "namespace":  # its own are for `namespaces.sweep`
            api.delete(kind, name)
    return leaked


def _written(evidence: Evidence) -> Iterator[tuple[str, str]]:
    for step in evidence.transcript:
        command = step.get("command", "")
        if _KUBECTL_WRITES.search(command):
            yield from _WRITTEN.findall(step["stdout"])
        yield from (("namespace", name) for name in _HELM_MAKES.findall(command))

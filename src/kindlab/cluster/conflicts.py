"""Finds the object that made a command fail by being there, though not the experiment's."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from kindlab.cluster import discovery, namespaces, receipts
from kindlab.cluster.records import Cluster
from kindlab.cluster.traces import Traces
from kindlab.drive.api import Api
from kindlab.drive.failures import Absent
from kindlab.drive.objects import Fields

_TAKEN = re.compile(
    r'([\w.]+) "([^"]+)"'
    r'(?: in namespace "([^"]*)" exists and cannot be imported| already exists)'  # Helm; kubectl
)
_RELEASE_TAKEN = re.compile(r"cannot re-?use a name that is still in use")
_TERMINATING = re.compile(r"[Tt]erminat(?:ing|ed)|being deleted")
_WEBHOOK = re.compile(r'(?:failed calling|admission) webhook "([^"]+)"')


def find(api: Api, others: list[str], since: str, command: str, said: str) -> str:
    """What is in the way, if anything. `others` are the other namespaces that were touched."""
    for name, found in _candidates(api, others, command, said):
        # What every cluster has is in the lesson's way on every machine.
        if found.metadata.creationTimestamp < since and not discovery.is_built_in(found.metadata):
            return (
                f"The cluster already has {name}, which this experiment makes itself.\n"
                "Remove it, or run without --cluster-name, on a cluster of its own."
            )
    return ""


def lingering(api: Api, since: str, complaints: str) -> str:
    """A CRD or a namespace that was deleted before the experiment began, and has yet to go."""
    if not _TERMINATING.search(complaints):
        return ""
    for kind, title in {discovery.CRDS: "CRD", "namespaces": "namespace"}.items():
        for found in api.all(kind, metadata_only=True):
            name, deleted = found.metadata.name, found.metadata.get("deletionTimestamp")
            is_earlier = deleted and deleted <= since and str(api.namespace) not in name
            if is_earlier and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", complaints):
                return (
                    f"The {title} {name}, deleted earlier, was still in its way.\n"
                    "Run it again once that has gone."
                )
    return ""


def webhook(api: Api, cluster: Cluster, traces: Traces, said: str) -> str:
    """One that refused the command, and is neither the experiment's own nor that of a need."""
    if not (refusal := _WEBHOOK.search(said)) or traces.mention(refusal[1]):
        return ""
    for kind in ("validatingwebhookconfigurations", "mutatingwebhookconfigurations"):
        for found in api.all(kind):
            if refusal[1] in [each.name for each in found.get("webhooks", [])]:
                release = found.metadata.get("annotations", {}).get(namespaces.RELEASED_FROM)
                is_of_a_need = receipts.covers(cluster.folder, found.metadata.name, release)
                if is_of_a_need or str(api.namespace) in json.dumps(found):
                    return ""
    return (
        f"The webhook {refusal[1]}, which is not this experiment's, was in its way.\n"
        "If another claim installs it, give that one alone=True."
    )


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

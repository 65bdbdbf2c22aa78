"""A namespace for each experiment, and the removal of whatever the experiment made."""

import re
import secrets
from collections.abc import Iterable

from kindlab.cluster import discovery
from kindlab.cluster.discovery import Found
from kindlab.drive.api import Api
from kindlab.drive.waits import Wait

RELEASED_FROM = "meta.helm.sh/release-namespace"
UNIQUE = re.compile(r"-[0-9a-f]{6}\b")  # how the name of an experiment's namespace ends
# Controllers make these. No pod is admitted without the first, or starts without the second.
IN_EVERY_ONE = {"serviceaccounts": "default", "configmaps": "kube-root-ca.crt"}
# What runs, holds an address or a disk, or shows in `helm list -A`. Owners come first.
_EMPTIED = (
    "cronjobs",
    "jobs",
    "daemonsets",
    "statefulsets",
    "deployments",
    "replicasets",
    "replicationcontrollers",
    "pods",
    "services",
    "ingresses",
    "persistentvolumeclaims",
    "secrets",
)


def unique_name(label: str) -> str:
    plain = re.sub(r"[^a-z0-9]+", "-", label.lower())[:32].strip("-")
    return f"{plain or 'claim'}-{secrets.token_hex(3)}"


def create(api: Api, name: str) -> str:
    """Returns when it was made, by the cluster's clock."""
    api.create("namespaces", {"metadata": {"name": name}})
    for given in IN_EVERY_ONE.items():
        Wait(api.within(name)).exists(*given)
    return str(api.get("namespaces", name).metadata.creationTimestamp)


def touched(api: Api, named: Iterable[str]) -> list[str]:
    """Besides the connection's own: those named after it, and the others given, if they exist."""
    existing = {item.metadata.name for item in api.all("namespaces", metadata_only=True)}
    ours = {name for name in existing if str(api.namespace) in name}
    return sorted((ours | existing.intersection(named)) - {api.namespace})


def sweep(
    api: Api, name: str, *, only_empty: bool = False, among: Iterable[Found] | None = None
) -> None:
    """Deletes the namespace, and each cluster-scoped object named after it or released from it.

    It does not wait: names are never reused, so a namespace that hangs is in nobody's way.
    Deleting one has Kubernetes go through every kind that it knows, several times. `only_empty`
    spares that work, for a cluster that is about to go itself.
    """
    for found in discovery.cluster_objects(api) if among is None else among:
        if not belongs(found, name):
            continue
        if found.kind == "namespaces" and only_empty:
            for emptied in _EMPTIED:
                # A pod that goes at once spares the kubelet its reports on the pod's last moments.
                api.within(found.name).delete_all(emptied, at_once=emptied == "pods")
        else:
            api.delete(found.kind, found.name)


def belongs(found: Found, namespace: str) -> bool:
    return namespace in found.name or namespace in released_from(found)


def released_from(found: Found) -> str:
    return str(found.metadata.get("annotations", {}).get(RELEASED_FROM, ""))

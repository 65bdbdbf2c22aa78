"""A namespace for each experiment, and the removal of whatever the experiment made."""

import re
import secrets
from collections.abc import Iterable

from kindlab.drive.api import Api
from kindlab.drive.failures import Absent
from kindlab.drive.objects import Fields
from kindlab.drive.waits import Wait

# The cluster-scoped kinds that experiments make.
_SWEPT = (
    "clusterrolebindings",
    "clusterroles",
    "customresourcedefinitions",
    "ingressclasses",
    "namespaces",
)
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
GATEWAY_CLASSES = "gatewayclasses.gateway.networking.k8s.io"


def unique_name(label: str) -> str:
    plain = re.sub(r"[^a-z0-9]+", "-", label.lower())[:32].strip("-")
    return f"{plain or 'claim'}-{secrets.token_hex(3)}"


def create(api: Api, name: str) -> str:
    """Returns when it was made, by the cluster's clock."""
    api.create("namespaces", {"metadata": {"name": name}})
    # Admission refuses pods until the first exists, and they cannot start until the second does.
    wait = Wait(api.within(name))
    wait.exists("serviceaccounts", "default")
    wait.exists("configmaps", "kube-root-ca.crt")
    return str(api.get("namespaces", name).metadata.creationTimestamp)


def touched(api: Api, named: Iterable[str]) -> list[str]:
    """Besides the connection's own: those named after it, and the others given, if they exist."""
    existing = {item.metadata.name for item in api.all("namespaces", metadata_only=True)}
    ours = {name for name in existing if str(api.namespace) in name}
    return sorted((ours | existing.intersection(named)) - {api.namespace})


def sweep(api: Api, name: str, *, only_empty: bool = False, also: Iterable[str] = ()) -> None:
    """Deletes the namespace, and each cluster-scoped object named after it or released from it.

    It does not wait: names are never reused, so a namespace that hangs is in nobody's way.
    Deleting one has Kubernetes go through every kind that it knows, several times. `only_empty`
    spares that work, for a cluster that is about to go itself. `also` has further kinds to look at.
    """
    for kind in (*also, *([GATEWAY_CLASSES] if _serves_gateway_classes(api) else []), *_SWEPT):
        for item in api.all(kind, metadata_only=True):
            if not _belongs(item.metadata, name) or "deletionTimestamp" in item.metadata:
                continue
            if kind == "namespaces" and only_empty:
                for emptied in _EMPTIED:
                    api.within(item.metadata.name).delete_all(emptied)
            else:
                api.delete(kind, item.metadata.name)


def _serves_gateway_classes(api: Api) -> bool:
    """Not while their CRD is still being installed, when nobody can have made one either."""
    if not api.find("customresourcedefinitions", GATEWAY_CLASSES):
        return False
    try:
        api.path(GATEWAY_CLASSES)
    except Absent:
        return False
    return True


def _belongs(metadata: Fields, namespace: str) -> bool:
    released_from = metadata.get("annotations", {}).get("meta.helm.sh/release-namespace", "")
    return namespace in metadata.name or namespace in released_from

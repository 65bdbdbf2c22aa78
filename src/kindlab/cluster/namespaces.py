"""A namespace for each experiment, and the removal of whatever the experiment made."""

import secrets

from kindlab.drive.api import Api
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
GATEWAY_CLASSES = "gatewayclasses.gateway.networking.k8s.io"


def unique_name(label: str) -> str:
    return f"{label[:32].strip('-')}-{secrets.token_hex(3)}"


def create(api: Api, name: str) -> None:
    api.create("namespaces", {"metadata": {"name": name}})
    # Admission refuses pods until the first exists, and they cannot start until the second does.
    wait = Wait(api.within(name))
    wait.exists("serviceaccounts", "default")
    wait.exists("configmaps", "kube-root-ca.crt")


def sweep(api: Api, name: str) -> None:
    """Deletes the namespace, and each cluster-scoped object named after it or released from it.

    It does not wait: names are never reused, so a namespace that hangs is in nobody's way.
    """
    has_gateways = api.find("customresourcedefinitions", GATEWAY_CLASSES)
    for kind in (*([GATEWAY_CLASSES] if has_gateways else []), *_SWEPT):
        for item in api.all(kind, metadata_only=True):
            if _belongs(item.metadata, name) and "deletionTimestamp" not in item.metadata:
                api.delete(kind, item.metadata.name)


def _belongs(metadata: Fields, namespace: str) -> bool:
    released_from = metadata.get("annotations", {}).get("meta.helm.sh/release-namespace", "")
    return namespace in metadata.name or namespace in released_from

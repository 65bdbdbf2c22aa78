"""What is worth knowing of a release although the cluster holds what its manifest declares."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from kindlab.drift.live import Live
from kindlab.drive.api import ApiRefusal
from kindlab.drive.objects import Fields, is_ready, pod_state

_REPLICATED = {"Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"}


@dataclass(frozen=True)
class Note:
    topic: Literal["no-ready-pod", "older-claim", "no-objects", "not-examined", "unused-rule"]
    text: str


def no_ready_pod(kind: str, item: Fields, live: Live) -> Iterator[Note]:
    status = item.get("status", {})
    if kind == "Pod" and status.get("phase") != "Succeeded" and not is_ready(item):
        yield Note("no-ready-pod", f"Pod {item.metadata.name} is {pod_state(item)}, and not ready.")
    if kind in _REPLICATED:
        wanted, ready = item.spec.get("replicas", 1), status.get("readyReplicas", 0)
    elif kind == "DaemonSet":
        wanted, ready = status.get("desiredNumberScheduled", 0), status.get("numberReady", 0)
    else:
        return
    if wanted and not ready:
        states = ", ".join(sorted({pod_state(pod) for pod in _pods(kind, item, live)}))
        text = f"{kind} {item.metadata.name} has no ready pod, and wants {wanted}."
        yield Note("no-ready-pod", f"{text} Its pods are: {states}." if states else text)


def older_claims(kind: str, item: Fields, live: Live, installed: datetime | None) -> Iterator[Note]:
    claims = [item] if kind == "PersistentVolumeClaim" else []
    if kind == "StatefulSet":
        claims = [claim for claim in _claims(item, live) if _made(claim) <= _made(item)]
    for claim in claims:
        if installed and _made(claim) < installed:
            yield Note(
                "older-claim",
                f"The PVC {claim.metadata.name} dates from {claim.metadata.creationTimestamp}, "
                "before this release was installed. It may hold an earlier installation's data, "
                "such as a password that the chart has since generated anew.",
            )


def installed_at(content: Fields, holder: Fields) -> datetime | None:
    """Helm notes its own machine's time, which may be ahead of the server's."""
    try:
        first, last = (
            datetime.fromisoformat(content["info"][key])
            for key in ("first_deployed", "last_deployed")
        )
        return min(first, _made(holder) - (last - first)).replace(microsecond=0)
    except (KeyError, TypeError, ValueError, OverflowError):
        return None


def _pods(kind: str, owner: Fields, live: Live) -> list[Fields]:
    # A Deployment's pods belong to ReplicaSets that bear its name and a hash.
    parent = re.escape(owner.metadata.name) + ("-[a-z0-9]+" if kind == "Deployment" else "")
    parent_kind = "ReplicaSet" if kind == "Deployment" else kind
    return [
        pod
        for pod in _beside(owner, "Pod", live)
        for reference in pod.metadata.get("ownerReferences", [])
        if reference.kind == parent_kind and re.fullmatch(parent, reference.name)
    ]


def _claims(owner: Fields, live: Live) -> list[Fields]:
    templates = owner.spec.get("volumeClaimTemplates", [])
    stems = {f"{template.metadata.get('name')}-{owner.metadata.name}" for template in templates}
    claims = _beside(owner, "PersistentVolumeClaim", live) if stems else []
    return [claim for claim in claims if re.sub(r"-\d+$", "", claim.metadata.name) in stems]


def _beside(item: Fields, kind: str, live: Live) -> list[Fields]:
    with suppress(ApiRefusal):  # a note is not worth a failure
        return live.in_namespace("v1", kind, item.metadata.namespace)
    return []


def _made(item: Fields) -> datetime:
    return datetime.fromisoformat(item.metadata.creationTimestamp)

"""Finds pods that cannot run for want of an image or of room, which is this machine's lack."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from kindlab.course.image_names import MADE_UP, short_name
from kindlab.drive.api import Api
from kindlab.drive.objects import Fields, is_ready

_NO_IMAGE = {"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull"}
# Then the registry has answered, and no machine could have that image.
_NO_SUCH_IMAGE = re.compile(r": not found|does not exist|manifest unknown")
_NO_ROOM = re.compile(r"Insufficient [\w./-]*\w|Too many pods")
# How a lesson shows that it means a pod to be stuck: by the symptom, or by the image's very name.
_MEANS_NO_IMAGE = re.compile(
    r"(?i)ErrImage|ImagePull(?!Policy|Secret)|(?:image|tag)\b.{0,40}\b(?:not|n't) exist"
    r"|\b(?:bad|broken|wrong|invalid|non-?existent) (?:image|tag)"
)
_MEANS_NO_ROOM = re.compile(r"Insufficient|Unschedulable|FailedScheduling|Pending")
_AWAITS_PODS = re.compile(
    r"(?i)\b(?:ready|running|runs|available|succeeded|completed?|answers)\b|rollout status"
    r"|\bhelm\b.*(?:--wait|--atomic|--rollback-on-failure| test )|\bkubectl run\b"
)
_AWAITS_FAILURE = re.compile(r"(?i)=false\b|\bnot\b|\bnever\b|\|\||(?:^|\s)! ")


@dataclass(frozen=True)
class Shortage:
    reason: str
    is_all_that_is_left: bool  # every other pod is ready or done


def awaits_pods(what: str) -> bool:
    """Whether a wait's words, or a command, are those of one that needs its pods to run."""
    return bool(_AWAITS_PODS.search(what)) and not _AWAITS_FAILURE.search(what)


def pods_made(api: Api, others: Iterable[str], since: str) -> list[Fields]:
    """In the connection's namespace, and the new ones in the others."""
    elsewhere = (pod for name in others for pod in api.within(name).pods())
    return [*api.pods(), *(pod for pod in elsewhere if pod.metadata.creationTimestamp >= since)]


def find(pods: list[Fields], lesson: str, missing: Collection[str] = ()) -> Shortage | None:
    """`lesson` is all that the claim says and does, from which is told what it means to happen.

    `missing` has the images of which the course itself says so.
    """
    unready = [pod for pod in pods if not is_ready(pod) and pod.status.phase != "Succeeded"]
    lacks = [next(_lacks_of(pod, lesson, missing), "") for pod in unready]
    return Shortage(max(lacks), all(lacks)) if any(lacks) else None


def _lacks_of(pod: Fields, lesson: str, missing: Collection[str]) -> Iterator[str]:
    status = pod.status
    containers = [*pod.spec.get("initContainers", []), *pod.spec.containers]
    images = {container.name: container.image for container in containers}
    for found in [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]:
        waiting, image = found.state.get("waiting", {}), images[found.name]
        is_meant = (
            _MEANS_NO_IMAGE.search(lesson) or MADE_UP.search(image) or short_name(image) in missing
        )
        is_stale = _NO_SUCH_IMAGE.search(waiting.get("message", ""))
        if waiting.get("reason") in _NO_IMAGE and not is_meant and not is_stale:
            yield (
                f"A pod needs the image {image}, which cannot be had here.\n"
                "Name it under `images` in kindlab.toml, or run it online with --sources upstream. "
                "If the lesson means it to be missing, name it under `missing_images`."
            )
    for found in status.get("conditions", []):
        lacking = _NO_ROOM.findall(found.get("message", "")) if found.type == "PodScheduled" else []
        if lacking and not _MEANS_NO_ROOM.search(lesson):
            yield (
                f"The node has no room for a pod: {', '.join(lacking)}.\n"
                "Give the engine more CPUs or memory, or try -j 1. If the lesson means the pod "
                "to stay Pending, it must say so."
            )

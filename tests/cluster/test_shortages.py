import json

import pytest

from kindlab.cluster import shortages
from kindlab.drive.objects import from_json


def pod(status, image="busybox"):
    spec = {"containers": [{"name": "c", "image": image}]}
    return from_json(json.dumps({"spec": spec, "status": {"phase": "Pending", **status}}))


def pulling(image="busybox", message="dial tcp: no route to host"):
    waiting = {"reason": "ImagePullBackOff", "message": message}
    return pod({"containerStatuses": [{"name": "c", "state": {"waiting": waiting}}]}, image)


def unplaced(message):
    return pod({"conditions": [{"type": "PodScheduled", "status": "False", "message": message}]})


@pytest.mark.parametrize(
    ("stuck", "lesson", "words"),
    [
        (pulling(), "A pod starts.", "the image busybox"),
        (unplaced("0/1 nodes are available: 1 Insufficient cpu."), "", "Insufficient cpu."),
    ],
)
def test_what_the_machine_lacks_is_named(stuck, lesson, words):
    assert words in shortages.find([stuck], lesson).reason


@pytest.mark.parametrize(
    ("stuck", "lesson"),
    [
        (pulling(), "The new pod stays in ImagePullBackOff."),
        (pulling("nginx:1.99-alpine"), "The old pods serve on."),
        (pulling(message="busybox:0.1: not found"), "A pod starts."),
        (unplaced("1 Insufficient memory."), "The pod stays Pending."),
        (unplaced("1 node(s) didn't match Pod's node affinity/selector."), "A pod starts."),
    ],
)
def test_what_the_lesson_means_or_would_meet_anywhere_is_its_own_business(stuck, lesson):
    assert shortages.find([stuck], lesson) is None

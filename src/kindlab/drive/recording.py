"""Records a rollout in the background, so that a bound can be checked on every published state."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from itertools import groupby
from typing import Any

from kindlab.drive.api import Api
from kindlab.drive.evidence import Evidence
from kindlab.drive.failures import Mismatch
from kindlab.drive.rollout_model import Bounds
from kindlab.drive.rollout_states import (
    PodsState,
    State,
    Stream,
    bounds_of,
    pod_states,
    replica_set_states,
)
from kindlab.drive.waits import Wait
from kindlab.errors import EnvironmentFailure

_SECONDS_TO_STOP = 2


@dataclass
class Timeline:
    """Complete once its `with` block has ended."""

    title: str
    bounds: Bounds
    """`max_pods` and `min_available`, as the Deployment's settings give them."""
    states: list[State] = field(default_factory=list)
    """Each has `seconds`, `replica_sets`, and `counts(image)`: desired, ready and available."""
    pod_states: list[PodsState] = field(default_factory=list)
    """The pods, terminating ones included. They may lag behind `states`."""

    @property
    def most_desired(self) -> int:
        return max(state.desired for state in self.states)

    @property
    def fewest_available(self) -> int:
        return min(state.available for state in self.states)

    @property
    def most_pods(self) -> int:
        """Terminating pods count until their containers stop. Needs `pods=True`."""
        return max(len(state.unended) for state in self.pod_states)

    @property
    def seconds(self) -> float:
        """From the first change to the last."""
        changes = self.states[1:] or self.states
        return round(changes[-1].seconds - changes[0].seconds, 1)

    def desired(self, *images: str) -> list[tuple[int, ...]]:
        """The controller's decisions: the pods wanted of each image, whenever that changed."""
        rows = (tuple(state.counts(image)[0] for image in images) for state in self.states)
        return [row for row, _ in groupby(rows)]

    def as_json(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "bounds": asdict(self.bounds),
            "states": [
                {
                    "seconds": state.seconds,
                    "desired": state.desired,
                    "available": state.available,
                    "replica_sets": list(map(asdict, state.replica_sets)),
                }
                for state in self.states
            ],
            "pod_states": [
                {
                    "seconds": state.seconds,
                    "pods": len(state.unended),
                    "terminating": sum(pod.status == "Terminating" for pod in state.unended),
                    "ready": sum(pod.ready and pod.status != "Terminating" for pod in state.pods),
                }
                for state in self.pod_states
            ],
        }


@contextmanager
def recording(
    api: Api, evidence: Evidence, name: str, title: str = "", *, pods: bool = False
) -> Iterator[Timeline]:
    """The timeline goes into the evidence even if the block fails, when it is needed most."""
    deployment, started = api.get("deployment", name), time.monotonic()
    timeline = Timeline(title or f"deployment/{name}", bounds_of(deployment))
    try:
        with ExitStack() as stack:
            stream = replica_set_states(api, deployment, started)
            stack.enter_context(_collecting(api, stream, timeline.states))
            if pods:
                pod_stream = pod_states(api, deployment, started)
                stack.enter_context(_collecting(api, pod_stream, timeline.pod_states))
            evidence.note(f"recording {timeline.title}")
            yield timeline
    finally:
        evidence.timelines.append(timeline.as_json())


@contextmanager
def _collecting(api: Api, stream: Stream[Any], states: list[Any]) -> Iterator[None]:
    failures: list[Exception] = []

    def collect() -> None:
        try:
            for state in stream:
                states.append(state)
        except Exception as failure:
            failures.append(failure)

    thread = threading.Thread(target=collect, name=f"watch {stream.kind}", daemon=True)
    thread.start()
    try:
        yield
        # What the block has seen through other requests may not have come down the watch yet.
        caught_up = stream.checkpoint()
        try:
            Wait(api).until("the watch has caught up", lambda: failures or caught_up())
        except Mismatch:
            raise EnvironmentFailure(f"The watch on {stream.kind} never caught up.") from None
    finally:
        stream.stop()
        thread.join(_SECONDS_TO_STOP)
        if failures:  # it also explains whatever went wrong in the block
            raise failures[0]

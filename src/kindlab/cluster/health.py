"""Tells a cluster that contradicts a lesson from one that has stopped working."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kindlab.drive.api import Api
from kindlab.drive.failures import Absent
from kindlab.drive.objects import condition, from_json
from kindlab.errors import EnvironmentFailure
from kindlab.host import signals

_TIMEOUTS = (3, 10)
_PULSE_SECONDS = 3
_LOOK_SECONDS = 2
# Long enough for a busy machine, and short enough that a run on a dead node ends within a minute.
_SILENCE_SECONDS = 25


def sickness(api: Api, *, runs_pods: bool = True) -> str:
    """What is wrong with the cluster, or nothing."""

    def read(path: str) -> bytes:
        return api.request("GET", path, accept="*/*", timeouts=_TIMEOUTS)

    try:
        read("/readyz")
        for node in from_json(read("/api/v1/nodes"))["items"]:
            ready = condition(node, "Ready")
            # kindest/node says False until its pod network is up. Only pods wait for that.
            if ready.status != "True" and (runs_pods or ready.status != "False"):
                return f"The node is not ready: {ready.get('message')}"
            # The node's condition lags a dead kubelet by most of a minute.
            read(f"/api/v1/nodes/{node.metadata.name}/proxy/healthz")
        for component in from_json(read("/api/v1/componentstatuses"))["items"]:
            if component.conditions[0].status != "True":
                return f"The cluster's {component.metadata.name} is down."
    except (EnvironmentFailure, Absent) as failure:
        return str(failure)
    return ""


@contextmanager
def watched(api: Api, node: str, on_death: Callable[[], object]) -> Iterator[None]:
    """Calls `on_death`, from another thread, once the node's kubelet has long been out of reach."""
    done = threading.Event()

    def watch() -> None:
        silent_since = None
        while not done.wait(_PULSE_SECONDS):
            asked = time.monotonic()
            if _has_pulse(api, node):
                silent_since = None
                continue
            silent_since = silent_since or asked
            if time.monotonic() - silent_since > _SILENCE_SECONDS and not done.is_set():
                on_death()
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@contextmanager
def ended_once(has_died: Callable[[], bool], *, at_once: bool = True) -> Iterator[None]:
    """Fails the block, which would else sit out every one of its deadlines on a dead cluster."""

    def look() -> None:
        if has_died():
            raise EnvironmentFailure(
                "The cluster's node stopped answering during the run.",
                "`kindlab doctor` checks the usual causes, such as too little memory.",
            )

    with signals.every(_LOOK_SECONDS, look):
        if at_once:
            look()
        yield


def _has_pulse(api: Api, node: str) -> bool:
    try:
        api.request("GET", f"/api/v1/nodes/{node}/proxy/healthz", accept="*/*", timeouts=(3, 5))
    except EnvironmentFailure:
        return False
    return True

"""What a person would look at first after a failure: the pods and events."""

from collections.abc import Iterable

from kindlab.drive.api import Api
from kindlab.drive.objects import Fields, is_ready, pod_state

_EVENTS_SHOWN = 25


def diagnose(api: Api, others: Iterable[str]) -> dict[str, list[str]]:
    """Of the connection's namespace, and under titles of their own, of the other namespaces."""
    found = _of_one(api)
    for name in sorted(others):
        there = _of_one(api.within(name))
        found |= {f"{title} in {name}": lines for title, lines in there.items() if lines}
    return found


def _of_one(api: Api) -> dict[str, list[str]]:
    events = sorted(api.all("events"), key=_time_of)[-_EVENTS_SHOWN:]
    return {"pods": list(map(_pod_line, api.all("pods"))), "events": list(map(_event_line, events))}


def _pod_line(pod: Fields) -> str:
    restarts = sum(status.restartCount for status in pod.status.get("containerStatuses", []))
    images = ",".join(container.image for container in pod.spec.containers)
    readiness = "ready" if is_ready(pod) else "not ready"
    return f"{pod.metadata.name}  {pod_state(pod)}, {readiness}, {restarts} restarts  {images}"


def _event_line(event: Fields) -> str:
    subject = f"{event.involvedObject.get('kind', '').lower()}/{event.involvedObject.get('name')}"
    what = f"{event.get('type')} {event.get('reason')} {subject}: {event.get('message', '')}"
    return f"{_time_of(event)[11:19]} {what.strip()}"


def _time_of(event: Fields) -> str:
    return str(event.get("lastTimestamp") or event.metadata.creationTimestamp)

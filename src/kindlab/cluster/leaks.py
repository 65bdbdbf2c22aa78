"""Finds what an experiment's own commands made outside its namespaces, which is its fault."""

from collections.abc import Callable, Iterator

from kindlab.cluster import discovery
from kindlab.cluster.discovery import Found
from kindlab.drive import releases
from kindlab.drive.api import Api
from kindlab.drive.failures import Absent
from kindlab.drive.footprint import Footprint
from kindlab.drive.objects import Fields


def remove(
    api: Api, since: str, footprint: Footprint, uninstall: Callable[[str, str], object]
) -> list[str]:
    """Deletes them, and returns those that are not named after the connection's namespace."""
    own = api.namespace
    assert own
    named = [name for name in sorted(footprint.namespaces) if own not in name]
    shared = [name for name in named if _is_older(api.find("namespaces", name), since)]
    leaked, deleted = [], list[Found]()
    places = _places(api, footprint, shared)
    for kind, name, namespace in sorted(places, key=lambda place: "webhook" not in place[0]):
        found = api.within(namespace).find(kind, name)
        # An older one is somebody else's, which the experiment only changed.
        if found and "deletionTimestamp" not in found.metadata and not _is_older(found, since):
            api.within(namespace).delete(kind, name)
            deleted += [] if namespace else [Found(api.full_name(kind), name, found.metadata)]
            where = f" in the namespace {namespace}" if namespace else ""
            leaked += [] if own in name else [f"{kind}/{name}{where}"]
    for name, namespace in dict.fromkeys(footprint.releases):
        if namespace in {*shared, "default"} and releases.revisions(api.within(namespace), name):
            uninstall(name, namespace)
            leaked += [] if own in name else [f"the release {name} in the namespace {namespace}"]
    discovery.await_gone(api, deleted)
    return leaked


def _places(
    api: Api, footprint: Footprint, shared: list[str]
) -> Iterator[tuple[str, str, str | None]]:
    for kind, name in dict.fromkeys(footprint.objects):
        is_namespaced = _is_namespaced(api, kind)
        if is_namespaced is False and str(api.namespace) not in name:  # else it is swept
            yield kind, name, None
        elif is_namespaced:
            yield from ((kind, name, namespace) for namespace in shared)
            # A file of the lab's may name that namespace, where no command does.
            if "default" not in shared and not api.find(kind, name):
                yield kind, name, "default"


def _is_namespaced(api: Api, kind: str) -> bool | None:
    try:
        return api.is_namespaced(kind)
    except Absent:  # its CRD has gone
        return None


def _is_older(found: Fields | None, since: str) -> bool:
    return bool(found and found.metadata.creationTimestamp < since)

"""Removes what an experiment could not, because it was killed or its cluster had stalled.

An experiment holds a lock on a note that bears its namespace's name, and removes the note once it
has tidied up. A note that nobody holds therefore tells of leftovers.
"""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kindlab.cluster import discovery, namespaces, node_changes, snapshot
from kindlab.cluster.records import Cluster
from kindlab.drive.api import Api
from kindlab.host import locks


@dataclass(frozen=True)
class Note:
    path: Path

    def tell(self, **facts: object) -> None:
        """In place, since the lock is on this very file."""
        with self.path.open("r+") as file:
            file.write(json.dumps(self.facts | facts, default=str))
            file.truncate()

    @property
    def facts(self) -> dict[str, Any]:
        """`root` is its folder while it works, and `nodes` their marks if it may change them.

        A page tells the uids from `before` it, and the time `until` which it may have made more.
        """
        try:
            return dict(json.loads(self.path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}


@contextmanager
def noted(cluster: Cluster, namespace: str) -> Iterator[Note]:
    """Yields the note, to be removed when nothing is left."""
    folder = cluster.folder / "experiments"
    folder.mkdir(exist_ok=True)
    with (folder / f".{namespace}").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield Note(Path(file.name).replace(folder / namespace))  # never seen without its lock


def roots_at_work(cluster: Cluster) -> list[Path]:
    notes = (Note(path) for path in cluster.folder.glob("experiments/[!.]*"))
    return [Path(root) for note in notes if (root := note.facts.get("root"))]


def found_in(cluster: Cluster) -> list[Path]:
    notes = sorted(cluster.folder.glob("experiments/[!.]*"))
    return [note for note in notes if not locks.is_flocked(note, fcntl.LOCK_SH) and note.exists()]


def remove(cluster: Cluster, api: Api) -> list[str]:
    """Returns the namespaces of those experiments."""
    notes = found_in(cluster)
    for note in notes:
        if "before" in (facts := Note(note).facts):
            _remove_pages_objects(api, set(facts["before"]), facts["until"])
        objects = discovery.cluster_objects(api)
        for found in (found for found in objects if found.can_refuse_others):
            if note.name in json.dumps(api.find(found.kind, found.name)):  # as its Service's home
                api.delete(found.kind, found.name)
        namespaces.sweep(api, note.name, among=objects)
        if marks := Note(note).facts.get("nodes"):
            node_changes.restore(api, marks)
        note.unlink(missing_ok=True)
    return [note.name for note in notes]


def _remove_pages_objects(api: Api, before: set[str], until: str) -> None:
    """What was made later is somebody else's."""

    def is_its_own(thing: snapshot.Thing) -> bool:
        metadata = thing.body.metadata
        return bool(metadata.creationTimestamp <= until and metadata.uid not in before)

    snapshot.remove(api, is_its_own)

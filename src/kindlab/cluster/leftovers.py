"""Removes what an experiment could not, because it was killed or its cluster had stalled.

An experiment holds a lock on a note that bears its namespace's name, and removes the note once it
has tidied up. A note that nobody holds therefore tells of leftovers.
"""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kindlab.cluster import namespaces
from kindlab.cluster.records import Cluster
from kindlab.drive.api import Api
from kindlab.host import locks


@contextmanager
def noted(cluster: Cluster, namespace: str) -> Iterator[Path]:
    """Yields the note, to be removed when nothing is left."""
    folder = cluster.folder / "experiments"
    folder.mkdir(exist_ok=True)
    with (folder / f".{namespace}").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield Path(file.name).replace(folder / namespace)  # never seen without its lock


def found_in(cluster: Cluster) -> list[Path]:
    notes = sorted(cluster.folder.glob("experiments/[!.]*"))
    return [note for note in notes if not locks.is_flocked(note, fcntl.LOCK_SH) and note.exists()]


def remove(cluster: Cluster, api: Api) -> list[str]:
    """Returns the namespaces of those experiments."""
    notes = found_in(cluster)
    for note in notes:
        namespaces.sweep(api, note.name)
        note.unlink(missing_ok=True)
    return [note.name for note in notes]

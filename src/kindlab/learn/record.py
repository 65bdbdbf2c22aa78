"""The learner's progress, in a file of their folder, where it outlasts any cluster."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from kindlab.errors import UsageError
from kindlab.host import files
from kindlab.text.translation import tr

FILE = ".kindlab-progress.json"


class Entry(BaseModel, extra="allow"):
    passed_at: AwareDatetime | None = None  # the first time
    by_solve: bool = False  # `solve` was applied before that


class Record(BaseModel, extra="allow"):
    format: Literal[1] = 1
    current: str | None = None
    tasks: dict[str, Entry] = {}

    def entry(self, task_id: str) -> Entry:
        return self.tasks.get(task_id) or Entry()

    def is_done(self, task_id: str) -> bool:
        return self.entry(task_id).passed_at is not None

    def note_start(self, task_id: str) -> None:
        self.current = task_id

    def note_pass(self, task_id: str) -> None:
        entry = self.tasks.setdefault(task_id, Entry())
        entry.passed_at = entry.passed_at or datetime.now(UTC).replace(microsecond=0)

    def note_solve(self, task_id: str) -> None:
        if not self.is_done(task_id):
            self.tasks.setdefault(task_id, Entry()).by_solve = True


def read(folder: Path) -> Record:
    try:
        return Record.model_validate(json.loads((folder / FILE).read_bytes()))
    except FileNotFoundError:
        return Record()
    except (OSError, ValueError, RecursionError):
        raise UsageError(
            tr("{file} is damaged, or from a later kindlab.", file=folder / FILE),
            tr("It was left as it is. Restore it, or move it away to record your progress anew."),
        ) from None


@contextmanager
def changing(folder: Path) -> Iterator[Record]:
    """Under a lock on the folder, since a watch in another terminal may be writing too."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no such locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        record = read(folder)
        before = record.model_copy(deep=True)
        yield record
        if record != before:
            files.replace((folder / FILE).resolve(), record.model_dump_json(indent=1) + "\n")
    finally:
        os.close(descriptor)

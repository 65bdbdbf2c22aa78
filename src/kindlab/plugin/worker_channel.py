"""What the controller and its workers tell each other, through the run's private folder.

With xdist the controller collects nothing. Workers leave the selection here, and find here what
has been prepared, anew whenever more is ready.
"""

import contextlib
import fcntl
import os
import pickle
import signal
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tenacity import Retrying, retry_if_result, wait_fixed

from kindlab.claims.claim import Claim
from kindlab.cluster.fault_log import FaultLog
from kindlab.cluster.prepared import Prepared
from kindlab.host import files, locks

FOLDER_KEY = "kindlab_folder"
# The claims to run, by node id, and the same with what other shards take of the selection.
Selection = tuple[dict[str, Claim], list[Claim]]


@dataclass
class WorkerChannel:
    folder: Path
    has_called_off: bool = False

    def leave_selection(self, selection: Selection) -> None:
        self._write("selection", selection)
        # Locked for as long as the worker lives, since its number may then go to another process.
        note = os.open(self.folder / f"worker-{os.getpid()}", os.O_CREAT | os.O_RDONLY)
        fcntl.flock(note, fcntl.LOCK_EX)

    def selection(self) -> Selection:
        left = self.folder / "selection"
        return pickle.loads(left.read_bytes()) if left.exists() else ({}, [])

    def leave_prepared(self, prepared: Prepared) -> None:
        self._write("prepared", prepared)

    def prepared_for(self, needs: frozenset[str]) -> Prepared:
        return self._await(lambda prepared: prepared.has_settled(needs))

    def await_everything(self) -> Prepared:
        return self._await(lambda prepared: not prepared.pending)

    def _await(self, is_enough: Callable[[Prepared], bool]) -> Prepared:
        """The controller's steps have time limits, so this needs none."""

        def look() -> Prepared | None:
            if (self.folder / "called-off").exists():
                raise KeyboardInterrupt
            if not (left := self.folder / "prepared").exists():
                return None
            prepared: Prepared = pickle.loads(left.read_bytes())
            return prepared if is_enough(prepared) else None

        prepared = Retrying(retry=retry_if_result(lambda seen: not seen), wait=wait_fixed(0.1))(
            look
        )
        assert prepared
        return prepared

    @property
    def faults(self) -> FaultLog:
        return FaultLog(self.folder)

    def call_off(self) -> None:
        """Stops the workers. Ctrl-C reaches them by itself, but no other cause does."""
        self.has_called_off = True
        with contextlib.suppress(OSError):
            (self.folder / "called-off").touch()  # for one that is still collecting
        for note in filter(locks.is_flocked, self.folder.glob("worker-*")):
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(note.name.removeprefix("worker-")), signal.SIGINT)

    def _write(self, name: str, content: object) -> None:
        files.replace(self.folder / name, pickle.dumps(content))

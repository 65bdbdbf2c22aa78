"""What the controller and its workers tell each other, through the run's private folder.

With xdist the controller collects nothing. Workers leave the selection here, and find the bench
here, anew whenever more of it is ready.
"""

import contextlib
import os
import pickle
import signal
from dataclasses import dataclass
from pathlib import Path

from tenacity import Retrying, retry_if_result, wait_fixed

from kindlab.claims.claim import Claim
from kindlab.cluster.bench import Bench

FOLDER_KEY = "kindlab_folder"
# The claims to run, by node id, and the same with what other shards take of the selection.
Selection = tuple[dict[str, Claim], list[Claim]]


@dataclass
class Handoff:
    folder: Path
    has_called_off: bool = False

    def leave_selection(self, selection: Selection) -> None:
        self._write("selection", selection)
        (self.folder / f"worker-{os.getpid()}").touch()

    def selection(self) -> Selection:
        left = self.folder / "selection"
        return pickle.loads(left.read_bytes()) if left.exists() else ({}, [])

    def leave_bench(self, bench: Bench) -> None:
        self._write("bench", bench)

    def bench_for(self, needs: frozenset[str]) -> Bench:
        """Waits for those needs. The controller's steps have time limits, so this needs none."""

        def look() -> Bench | None:
            if (self.folder / "called-off").exists():
                raise KeyboardInterrupt
            if not (left := self.folder / "bench").exists():
                return None
            bench: Bench = pickle.loads(left.read_bytes())
            return bench if bench.has_settled(needs) else None

        bench = Retrying(retry=retry_if_result(lambda seen: not seen), wait=wait_fixed(0.1))(look)
        assert bench
        return bench

    def note_death(self) -> None:
        (self.folder / "cluster-died").touch()

    @property
    def has_cluster_died(self) -> bool:
        return (self.folder / "cluster-died").exists()

    def call_off(self) -> None:
        """Stops the workers. Ctrl-C reaches them by itself, but no other cause does."""
        self.has_called_off = True
        with contextlib.suppress(OSError):
            (self.folder / "called-off").touch()  # for one that is still collecting
        for note in self.folder.glob("worker-*"):
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(note.name.removeprefix("worker-")), signal.SIGINT)

    def _write(self, name: str, content: object) -> None:
        draft = self.folder / f"draft-{os.getpid()}"
        draft.write_bytes(pickle.dumps(content))
        draft.replace(self.folder / name)

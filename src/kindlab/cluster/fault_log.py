"""When the machine or the cluster was unwell: written by the run's monitor, and read by workers.

Times are of the monotonic clock, which all processes share. The file is overwritten in place, so
that it can still tell of a full disk.
"""

import fcntl
import json
import math
import os
import time
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tenacity import Retrying, retry_if_not_result, stop_after_delay, wait_fixed

from kindlab.errors import EnvironmentFailure

# Long enough for a component to restart, and short enough to end a run on a dead node in a minute.
_HOPELESS_SECONDS = 25
_ANSWER_SECONDS = 60
# Slowness explains a failure if it came just before, or took this share of the time until then.
_RECENT_SECONDS, _SLOW_SHARE = 10, 0.2
_SIZE, _KEPT = 1 << 16, 100


@dataclass
class Fault:
    need: str  # it bears on the claims that have this need
    reason: str
    began: float
    ended: float = math.inf  # with the time that the cluster takes to catch up
    is_slight: bool = False  # the cluster answered, but slowly

    @property
    def is_hopeless(self) -> bool:
        return self.ended == math.inf and time.monotonic() - self.began > _HOPELESS_SECONDS


@dataclass
class History:
    faults: list[Fault] = field(default_factory=list)
    probed: dict[str, float] = field(default_factory=dict)  # when each one's last round began

    def fault_since(self, moment: float, needs: Collection[str]) -> Fault | None:
        bearing = (f for f in self.faults if f.need in needs and not f.is_slight)
        return next((fault for fault in bearing if fault.ended > moment), None)

    def slow_seconds_since(self, moment: float, until: float = math.inf) -> float:
        slight = (fault for fault in self.faults if fault.is_slight)
        return sum(max(0, min(fault.ended, until) - max(fault.began, moment)) for fault in slight)

    def slowness_behind(self, began: float, failed: float) -> float:
        """The slow seconds between those moments, if they could explain the failure."""
        slow = self.slow_seconds_since(began, failed)
        was_just_slow = self.slow_seconds_since(max(began, failed - _RECENT_SECONDS), failed)
        return slow if was_just_slow or slow > _SLOW_SHARE * (failed - began) else 0


@dataclass(frozen=True)
class FaultLog:
    folder: Path

    def create(self, probes: Collection[str]) -> None:
        for probe in probes:
            self._request(probe).touch()
            self.take_request(probe)
        self._file.write_bytes(json.dumps(asdict(History())).encode().ljust(_SIZE))

    def write(self, history: History) -> None:
        content = json.dumps(asdict(History(history.faults[-_KEPT:], history.probed))).encode()
        with self._file.open("r+b", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(content.ljust(_SIZE))

    def read(self) -> History:
        with self._file.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            content = json.load(file)
        return History([Fault(**fault) for fault in content["faults"]], content["probed"])

    def up_to_date(self, *probes: str) -> History:
        """Once each of these probes has made a round that began after this call."""
        asked = time.monotonic()

        def is_current(history: History) -> bool:
            behind = [probe for probe in probes if history.probed.get(probe, 0) < asked]
            for probe in behind:
                self._request(probe).touch()
            return not behind

        def give_up(_: object) -> History:
            raise EnvironmentFailure("The cluster's health could not be checked.")

        return Retrying(
            retry=retry_if_not_result(is_current),
            stop=stop_after_delay(_ANSWER_SECONDS),
            wait=wait_fixed(0.02),
            retry_error_callback=give_up,
        )(self.read)

    def take_request(self, probe: str) -> bool:
        """Whether a worker has asked for a round of that probe since the last call."""
        if is_asked := self._request(probe).stat().st_mtime != 0:
            os.utime(self._request(probe), (0, 0))
        return is_asked

    def _request(self, probe: str) -> Path:
        return self.folder / f"asked-{probe}"

    @property
    def _file(self) -> Path:
        return self.folder / "faults"

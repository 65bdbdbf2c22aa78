"""Times a program, and notes the most memory that any Python process under it took."""

import contextlib
import os
import re
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from kindlab.errors import EnvironmentFailure
from kindlab.host.process import Argument, Finished, run_to_its_end

KINDLAB = (sys.executable, "-m", "kindlab")
_TIME_LIMIT = 2 * 3600
_SAMPLE_SECONDS = 0.25
_PYTHON_PEAK = re.compile(r"\AName:\t(?:python|kindlab).*^VmHWM:\s*(\d+)", re.S | re.M)


def run(
    argv: Sequence[Argument],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    check: bool = True,
) -> Finished:
    finished = run_to_its_end(argv, timeout=_TIME_LIMIT, cwd=cwd, env={**os.environ, **(env or {})})
    if check and finished.status != 0:
        raise EnvironmentFailure(finished.describe())
    return finished


def kindlab(*arguments: Argument, check: bool = True) -> Finished:
    return run([*KINDLAB, *arguments], check=check)


@contextlib.contextmanager
def peak_memory() -> Iterator[list[float]]:
    """Collects high-water marks, in MB, from Linux's /proc. Elsewhere the list stays empty."""
    peaks: list[float] = []
    done = threading.Event()

    def sample() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            peaks.extend(_peaks())

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield peaks
    finally:
        done.set()


def descendants(pid: int) -> Iterator[int]:
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):  # it has just ended
            for child in map(int, listing.read_text().split()):
                yield child
                yield from descendants(child)


def _peaks() -> Iterator[float]:
    for pid in descendants(os.getpid()):
        with contextlib.suppress(OSError):
            if found := _PYTHON_PEAK.search(Path(f"/proc/{pid}/status").read_text()):
                yield int(found[1]) * 1024 / 1e6

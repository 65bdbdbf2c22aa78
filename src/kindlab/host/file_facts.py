"""Remembers what is slow to find out about a file, for as long as that file cannot have changed."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from kindlab.host import files

# A file's times are coarse, so one that has just been written may change again and keep them.
_SETTLED_SECONDS = 2


def remembered(file: Path, note: Path, find_out: Callable[[], str]) -> str:
    """Every write moves a file's ctime. A power cut may not, so a restart counts as a change."""
    try:
        now, status = time.time(), file.stat()
    except OSError:
        return find_out()
    booted = round((now - time.monotonic()) / 10)
    state = f"{booted} {status.st_ino} {status.st_size} {status.st_ctime_ns}"
    with suppress(OSError, ValueError):
        noted_state, fact, _ = note.read_text().split("\n")
        if noted_state == state:
            return fact
    fact = find_out()
    if now - status.st_ctime > _SETTLED_SECONDS:
        with suppress(OSError):  # which only costs the time again
            note.parent.mkdir(exist_ok=True)
            files.replace(note, f"{state}\n{fact}\n")
    return fact

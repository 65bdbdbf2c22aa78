"""Stops this process's children if it is killed outright, when it cannot do so itself.

A small shell is told each new list of process groups through a pipe. The pipe closes however this
process ends, and the shell then stops the groups on the last list.
"""

import atexit
import contextlib
import functools
import os
import signal
import subprocess
import threading
from pathlib import Path

_GUARD = """
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
kill -s TERM -- $groups
sleep 1
kill -s KILL -- $groups
"""
_groups: set[int] = set()
_changing = threading.Lock()


def guard(group: int) -> None:
    with _changing:
        _groups.add(group)
        _tell()


def release(group: int) -> None:
    with _changing:
        _groups.discard(group)
        _tell()


def kill_heirs_of(variable: str, value: str) -> None:
    """Kills the processes that inherited this, even if they left their group. Only Linux tells."""
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if os.fsencode(f"{variable}={value}") in environment.read_bytes().split(b"\0"):
                os.kill(int(environment.parent.name), signal.SIGKILL)


def _tell() -> None:
    if pipe := _shell().stdin:
        with contextlib.suppress(BrokenPipeError):
            pipe.write(" ".join(f"-{group}" for group in _groups).encode() + b"\n")


@functools.cache
def _shell() -> subprocess.Popen[bytes]:
    shell = subprocess.Popen(
        ["/bin/sh", "-c", _GUARD],
        bufsize=0,
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    atexit.register(shell.communicate)
    return shell

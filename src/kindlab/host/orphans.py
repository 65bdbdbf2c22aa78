"""Stops this process's children if it is killed outright, when it cannot do so itself.

A small shell is told each new list of process groups through a pipe. The pipe closes however this
process ends, and the shell then stops the groups on the last list.
"""

import atexit
import contextlib
import functools
import subprocess
import threading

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

"""Learns how each command of a bash script ended, of which bash tells only the last."""

import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

# Bash reads this first. Passing "$_" on keeps it for the script, and the braces hide `set -x`.
_TRAPS = r"""
unset BASH_ENV
__kindlab_note() { [ -z "${2//[0 ]/}" ] || printf '%s\t%s\t%s\0' "$1" "$2" "$3" >>LOG; }
trap '{ __kindlab_note any "${PIPESTATUS[*]}" "" "$_"; } 2>/dev/null' DEBUG EXIT
trap '{ __kindlab_note unheeded "$?" "$BASH_COMMAND" "$_"; } 2>/dev/null' ERR
"""
_READ_LIMIT = 1 << 20
_READER_HAD_ENOUGH = 141  # SIGPIPE, as in `yes | head -1`


@dataclass(frozen=True)
class Script:
    prologue: Path
    log: Path

    @property
    def statuses(self) -> set[int]:
        return {status for _, statuses, _ in self._records() for status in statuses}

    @property
    def overlooked(self) -> str:
        """A failure that did not become the script's own status, if there was one."""
        for kind, statuses, command in self._records():
            if kind == "unheeded":
                return f"`{command}` exited with status {statuses[0]}"
            if failed := set(statuses[:-1]) - {0, _READER_HAD_ENOUGH}:
                return f"a command in a pipe exited with status {max(failed)}"
        return ""

    def _records(self) -> Iterator[tuple[str, list[int], str]]:
        with self.log.open(errors="replace") as file:
            records = file.read(_READ_LIMIT).split("\0")[:-1]
        for kind, statuses, command in (record.split("\t", 2) for record in records):
            yield kind, [int(status) for status in statuses.split()], command


@contextmanager
def watched(folder: Path, *, strict: bool) -> Iterator[Script]:
    with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as private:
        script = Script(Path(private, "prologue"), Path(private, "log"))
        script.log.touch()
        options = "set -eo pipefail\n" if strict else ""
        script.prologue.write_text(_TRAPS.replace("LOG", shlex.quote(str(script.log))) + options)
        yield script

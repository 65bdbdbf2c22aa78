"""Tells a command that refused from one that was killed, crashed, or was never there."""

import re
import signal
from collections.abc import Collection

from kindlab.drive.failures import MissingNeed
from kindlab.errors import EnvironmentFailure
from kindlab.host.process import Finished

_NOT_FOUND = 127
_FATAL = ("SIGKILL", "SIGTERM", "SIGSEGV", "SIGBUS", "SIGABRT", "SIGILL")
_AS_BASH_TELLS_IT = {128 + signal.Signals[name] for name in _FATAL}
# kubectl passes on how a process in a container ended, which is the lesson's business.
_FROM_A_CONTAINER = re.compile(r"command terminated with exit code|^pod \S+ terminated", re.M)
_KILLS_ON_PURPOSE = re.compile(r"\b(?:p?kill|killall|timeout)\s")
_NO_SUCH_COMMAND = re.compile(r"^.*: (?:line \d+: )?(\S+): command not found$", re.MULTILINE)
_MISHAPS = {
    re.compile(r"(?ms)^(?:fatal error: |SIG[A-Z]+: ).*^goroutine \d+"): "crashed",
    re.compile(r"(?i)no space left on device"): "found the disk full",
}
_CANCELLED = re.compile(r"^Release \S+ has been cancelled", re.MULTILINE)


def check_program(finished: Finished, sent: Collection[int] = ()) -> None:
    """Raises if its end says nothing about a lesson. The experiment itself `sent` those signals."""
    if finished.status < 0 and -finished.status not in sent:
        raise _killed(finished, -finished.status)
    if finished.status == 0 or _FROM_A_CONTAINER.search(finished.stderr):
        return
    is_meant = sent or _KILLS_ON_PURPOSE.search(finished.command)
    if _CANCELLED.search(finished.stdout) and not is_meant:  # Helm catches SIGTERM
        raise _killed(finished, signal.SIGTERM)
    for pattern, mishap in _MISHAPS.items():
        if pattern.search(finished.stderr):
            raise EnvironmentFailure(f"`{finished.command}` {mishap}.")


def check_script(finished: Finished, statuses: set[int], *, must_succeed: bool) -> None:
    """The same for each command of a script, by the `statuses` with which they ended."""
    said = finished.stderr + (finished.stdout if _NOT_FOUND in statuses else "")
    if _FROM_A_CONTAINER.search(finished.stderr + finished.stdout[-1000:]):
        return
    if missing := _NO_SUCH_COMMAND.search(said):
        raise missing_program(missing[1])
    if _NOT_FOUND in statuses and "No such file" not in said:
        raise missing_program(f"a program of `{finished.command}`")
    is_meant = _KILLS_ON_PURPOSE.search(finished.command)
    if (fatal := statuses & _AS_BASH_TELLS_IT) and (
        not is_meant or (must_succeed and finished.status in fatal)
    ):
        raise _killed(finished, min(fatal) - 128)


def missing_program(name: str) -> MissingNeed:
    return MissingNeed(f"This needs {name}, which is not on PATH.", "Install it.")


def _killed(finished: Finished, number: int) -> EnvironmentFailure:
    name = next((each.name for each in signal.Signals if each == number), f"signal {number}")
    hint = "The machine may be short of memory." if number == signal.SIGKILL else ""
    return EnvironmentFailure(f"`{finished.command}` was killed by {name}.", hint)

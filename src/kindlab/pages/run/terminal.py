"""The page's one shell. manifests/terminal/etc/kindlab/bashrc is the other half of this."""

import base64
import re
import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass

from kindlab.errors import EnvironmentFailure
from kindlab.host.dialogue import Dialogue
from kindlab.pages.match import noise

MOST_OUTPUT = 1 << 20
_PROMPT = re.compile(rb"\n\x1e(\d+) ([\d ]*)\x1e\n")
_INPUT = "/run/kindlab/input"
_READER_HAD_ENOUGH = 141  # SIGPIPE, as in `yes | head -1`
_OWN_SECONDS = 60
# Ctrl-C, then Ctrl-\ and Ctrl-Z for a program that ignores it.
_KEYS = (b"\x03", b"\x03", b"\x1c", b"\x1a")


@dataclass(frozen=True)
class Printed:
    text: str
    status: int = 0  # the first failure in a pipe counts too
    stopped_for: str = ""  # why it was interrupted
    is_running: bool = False


class Terminal:
    def __init__(self, dialogue: Dialogue, files: bytes, folder: str) -> None:
        self._dialogue, self._folder = dialogue, folder
        self._jobs = 0
        self._await_prompt(b"%d\n%s" % (len(files), files), _within(_OWN_SECONDS))
        self._own(f"mkdir -p {shlex.quote(folder)} && cd {shlex.quote(folder)}")

    def set_up(self, command: str) -> None:
        if (printed := self.run(command, _within(_OWN_SECONDS))).status:
            raise EnvironmentFailure(
                f"The page's terminal cannot be set up. {printed.text.strip()}"
            )

    def run(self, command: str, should_stop: Callable[[], str]) -> Printed:
        script = f'{command}\n\n__ended "$?" "${{PIPESTATUS[@]}}"\n'
        return self._type(f"__as_before; . {_INPUT} </dev/null", script, should_stop)

    def write(self, path: str, content: str, *, may_search: bool) -> Printed:
        words = shlex.join([path, self._folder, "yes" * may_search])
        return self._type(f"__write {words}; __ended $?", content, _within(_OWN_SECONDS))

    def start(self, command: str, *, is_in_background: bool) -> str:
        """Leaves it running, with its output in a file. Returns the job."""
        self._jobs += 1
        job = f"/run/kindlab/job-{self._jobs}"
        # One that the page itself ends with & stays a job of the shell's, for `kill %1`.
        its_own = f". {job}.sh </dev/null >{job} 2>&1"
        ours = f"({its_own}; echo $? >{job}.status) & echo $! >{job}.pid; disown"
        line = f"cp {_INPUT} {job}.sh; : >{job}; {its_own if is_in_background else ours}; __ended 0"
        self._type(line, f"{command}\n", _within(_OWN_SECONDS))
        return job

    def look_at(self, job: str) -> Printed:
        said = self._own(f"echo $(cat {job}.status 2>/dev/null); head -c {MOST_OUTPUT // 2} {job}")
        status, _, text = said.partition("\n")
        has_ended = status.isdigit()
        return Printed(text, int(status) if has_ended else 0, is_running=not has_ended)

    def stop(self, job: str) -> None:
        self._own(f"kill -KILL -- -$(cat {job}.pid) 2>/dev/null")

    def _own(self, line: str) -> str:
        """It leaves the page's $? as it was."""
        return self._type(f"{line}; __ended $__earlier", "", _within(_OWN_SECONDS)).text

    def _type(self, line: str, stdin: str, should_stop: Callable[[], str]) -> Printed:
        # In short lines, since a terminal drops what is past 4096 bytes in one.
        encoded = base64.encodebytes(stdin.encode(errors="replace")).decode()
        return self._await_prompt(f"__take <<'-'; {line}\n{encoded}-\n".encode(), should_stop)

    def _await_prompt(self, typed: bytes, should_stop: Callable[[], str]) -> Printed:
        heard = self._dialogue.exchange(typed, 0.5)
        while not (prompt := _PROMPT.search(heard, max(0, len(heard) - 70_000))):
            too_much = len(heard) > MOST_OUTPUT and f"It printed more than {MOST_OUTPUT >> 20} MB."
            if reason := too_much or should_stop():
                self._interrupt()
                return Printed(_plain(heard[:MOST_OUTPUT]), 130, reason)
            heard += self._dialogue.exchange(b"", 0.5)
        piped = [int(each) for each in prompt[2].split()]
        failures = (
            each for each in (*piped, int(prompt[1])) if each not in {0, _READER_HAD_ENOUGH}
        )
        return Printed(_plain(heard[: prompt.start()]), next(failures, 0))

    def _interrupt(self) -> None:
        for key in _KEYS:
            deadline, heard = time.monotonic() + 2, self._dialogue.exchange(key, 1)
            while time.monotonic() < deadline and not _PROMPT.search(heard):
                heard = heard[-100:] + self._dialogue.exchange(b"", 0.2)
            if _PROMPT.search(heard):
                while self._dialogue.exchange(b"", 0.2) and time.monotonic() < deadline:
                    pass  # it may have ended by itself just then, which makes two prompts
                return
        raise EnvironmentFailure("A command of the page cannot be stopped.")


def _within(seconds: float) -> Callable[[], str]:
    deadline = time.monotonic() + seconds

    def check() -> str:
        if time.monotonic() > deadline:
            raise EnvironmentFailure(f"The page's terminal did not answer within {seconds:g} s.")
        return ""

    return check


def _plain(heard: bytes) -> str:
    return noise.plain(heard.decode(errors="replace"))

"""A program that a test watches and signals while it runs."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from support.commands import Ran


def eventually(look, what, within=300):
    def attempt():
        seen = look()
        assert seen, f"Waited in vain until {what}"
        return seen

    retrying = Retrying(
        retry=retry_if_exception_type(AssertionError),
        stop=stop_after_delay(within),
        wait=wait_fixed(0.1),
        reraise=True,
    )
    return retrying(attempt)


def processes_with(variable, value):
    """The command lines of the live processes that inherited this. Only Linux tells."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"{variable}={value}".encode() in (process / "environ").read_bytes().split(b"\0"):
                found.append((process / "cmdline").read_text().replace("\0", " "))
    return found


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in {"", "Z"}


def _heed_signals():
    """A background job ignores Ctrl-C, and one under nohup a hang-up. These tests may be either."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


class Background:
    def __init__(self, argv, log, *, cwd=None, env=None):
        self._log = log
        with log.open("w") as output:
            self._process = subprocess.Popen(
                [str(word) for word in argv],
                cwd=cwd,
                env={name: str(value) for name, value in {**os.environ, **(env or {})}.items()},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=_heed_signals,
            )

    def until(self, look, what):
        eventually(lambda: self._process.poll() is not None or look(), what)
        assert self._process.poll() is None, f"It ended before {what}:\n{self._log.read_text()}"

    def until_it_says(self, words):
        self.until(lambda: words in self._log.read_text(), f"it said {words!r}")

    def send(self, number):
        """Ctrl-C goes to the whole group, as from a terminal; the others to the process alone."""
        (os.killpg if number == signal.SIGINT else os.kill)(self._process.pid, number)

    def finish(self, timeout=300):
        ran = Ran(self._process.wait(timeout), self._log.read_text(), "")
        assert "Traceback (most recent call last)" not in ran.stdout, ran.stdout
        return ran

    def stop(self):
        if self._process.poll() is None:
            self._process.terminate()
            self._process.wait(300)

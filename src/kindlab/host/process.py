"""Runs a program under a time limit, and never leaves it or its children behind."""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import BinaryIO, Self

from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from kindlab.errors import EnvironmentFailure
from kindlab.host import orphans, signals

Argument = str | Path | int
_GRACE_SECONDS = 5


@dataclass(frozen=True)
class Finished:
    command: str
    status: int
    stdout: str
    stderr: str
    seconds: float

    def describe(self) -> str:
        output = "\n".join((self.stdout + self.stderr).strip().splitlines()[-30:])
        return f"`{self.command}` exited with status {self.status}:\n{output}"


class Process:
    """A running program in a process group of its own, so that all of it can be stopped."""

    def __init__(
        self,
        argv: Sequence[Argument],
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        reads: BinaryIO | None = None,
    ) -> None:
        words = [str(word) for word in argv]
        self.command = shlex.join([Path(words[0]).name, *words[1:]])
        self._started = time.monotonic()
        try:
            self._popen = subprocess.Popen(
                words,
                env=env,
                cwd=cwd,
                stdin=reads or subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            raise EnvironmentFailure(f"Cannot start {words[0]}: {error.strerror}.") from None
        orphans.guard(self._popen.pid)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.stop()

    @property
    def running(self) -> bool:
        return self._popen.poll() is None

    @property
    def is_read(self) -> bool:
        return all(pipe.closed for pipe in (self._popen.stdout, self._popen.stderr) if pipe)

    def finish(self, timeout: float, stdin: str = "") -> Finished:
        try:
            stdout, stderr = self._popen.communicate(stdin, timeout)
        except subprocess.TimeoutExpired as expired:
            self.stop()
            output = ((expired.stdout or b"") + (expired.stderr or b"")).decode(errors="replace")
            raise EnvironmentFailure(
                f"`{self.command}` did not end within {timeout:g} s and was stopped.",
                output.strip()[-2000:],
            ) from None
        seconds = time.monotonic() - self._started
        return Finished(self.command, self._popen.returncode, stdout, stderr, seconds)

    def send(self, signal_number: int) -> None:
        # macOS answers EPERM for a group of which only zombies remain.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._popen.pid, signal_number)

    def stop(self) -> None:
        pipes = [pipe for pipe in (self._popen.stdout, self._popen.stderr) if pipe]
        # Open pipes mean that it was not read to its end, so a child of it may live on.
        if self.running or not self.is_read:
            with signals.deferred():
                self._end_group()
        orphans.release(self._popen.pid)
        for pipe in (self._popen.stdin, *pipes):
            if pipe:
                with contextlib.suppress(BrokenPipeError):
                    pipe.close()

    def _end_group(self) -> None:
        """Gives every member time to tidy up: an engine's client may be half-way through a step."""
        self.send(signal.SIGTERM)
        Retrying(
            retry=retry_if_result(bool),
            stop=stop_after_delay(_GRACE_SECONDS),
            wait=wait_fixed(0.02),
            retry_error_callback=lambda _: self.send(signal.SIGKILL),
        )(self._group_lives)
        self._popen.wait()

    def _group_lives(self) -> bool:
        self._popen.poll()
        try:
            os.killpg(self._popen.pid, 0)
        except (ProcessLookupError, PermissionError):
            return False
        return True


def run(
    argv: Sequence[Argument],
    *,
    timeout: float,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    stdin: str | BinaryIO = "",
    check: bool = True,
) -> Finished:
    text, file = (stdin, None) if isinstance(stdin, str) else ("", stdin)
    with Process(argv, env=env, cwd=cwd, reads=file) as process:
        finished = process.finish(timeout, text)
    if check and finished.status != 0:
        raise EnvironmentFailure(finished.describe())
    return finished


def environment_without(*prefixes: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}

"""Runs a program under a time limit, and never leaves it or its children behind."""

import contextlib
import io
import os
import selectors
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
from kindlab.text.redaction import redacted

Argument = str | Path | int
OUTPUT_LIMIT = 16 << 20
_GRACE_SECONDS = 5
_TIME_TO_TIDY = 120
# For which output is still read once the program has ended, if a child of it holds the pipes.
_LINGER_SECONDS = 2
_CHUNK = 1 << 16


@dataclass(frozen=True)
class Finished:
    command: str
    status: int
    stdout: str
    stderr: str
    seconds: float

    def describe(self) -> str:
        output = "\n".join(redacted(self.stdout + self.stderr, 8000).strip().splitlines()[-30:])
        if self.status < 0:
            return f"`{self.command}` was killed by signal {-self.status}.\n{output}".strip()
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
        self.is_read = False
        self._started = time.monotonic()
        self._output = bytearray(), bytearray()
        try:
            self._popen = subprocess.Popen(
                words,
                env=env,
                cwd=cwd,
                stdin=reads or subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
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

    def finish(self, timeout: float, stdin: str = "") -> Finished:
        if problem := self._exchange(stdin.encode(errors="replace"), timeout):
            self.stop()
            said = _decoded(b"".join(self._output)).strip()
            raise EnvironmentFailure(
                f"`{self.command}` {problem} and was stopped.", redacted(said, 2000)
            )
        self.is_read = True
        seconds = time.monotonic() - self._started
        stdout, stderr = map(_decoded, self._output)
        return Finished(self.command, self._popen.returncode, stdout, stderr, seconds)

    def send(self, signal_number: int) -> None:
        # macOS answers EPERM for a group of which only zombies remain.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._popen.pid, signal_number)

    def stop(self, *, with_daemons: bool = False) -> None:
        """What a program that ended well has left running stays, unless `with_daemons`."""
        if with_daemons or not self.is_read:
            with signals.deferred():
                self._end_group()
        orphans.release(self._popen.pid)
        for pipe in (self._popen.stdin, self._popen.stdout, self._popen.stderr):
            if pipe:
                pipe.close()

    def _exchange(self, stdin: bytes, timeout: float) -> str:
        """`Popen.communicate`, with a limit on the output. Returns the limit it passed, if any."""
        deadline, unsent = time.monotonic() + timeout, memoryview(stdin)
        with selectors.DefaultSelector() as pipes:
            for pipe, kept in zip(
                (self._popen.stdout, self._popen.stderr), self._output, strict=True
            ):
                assert pipe
                pipes.register(pipe, selectors.EVENT_READ, kept)
            if (writing := self._popen.stdin) and not writing.closed:
                os.set_blocking(writing.fileno(), False)
                pipes.register(writing, selectors.EVENT_WRITE)
            while pipes.get_map() and (left := deadline - time.monotonic()) > 0:
                for ready, _ in pipes.select(min(left, 0.5)):
                    if ready.data is None:
                        unsent = _send(ready.fd, unsent)
                        if writing and not unsent:
                            pipes.unregister(writing)
                            writing.close()
                    elif chunk := os.read(ready.fd, _CHUNK):
                        ready.data.extend(chunk)
                    else:
                        pipes.unregister(ready.fileobj)
                if sum(map(len, self._output)) > OUTPUT_LIMIT:
                    return f"printed more than {OUTPUT_LIMIT >> 20} MB"
                if not self.running:
                    deadline = min(deadline, time.monotonic() + _LINGER_SECONDS)
        try:
            self._popen.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            return f"did not end within {timeout:g} s"
        return ""

    def _end_group(self) -> None:
        """Gives every member time to tidy up: an engine's client may be half-way through a step."""
        self.send(signal.SIGTERM)
        Retrying(
            retry=retry_if_result(bool),
            stop=stop_after_delay(_GRACE_SECONDS),
            wait=wait_fixed(0.02),
            retry_error_callback=lambda _: self.send(signal.SIGKILL),
        )(self.group_lives)
        self._popen.wait()

    def group_lives(self) -> bool:
        self._popen.poll()
        try:
            os.killpg(self._popen.pid, 0)
        except (ProcessLookupError, PermissionError):
            return False
        return True


def _send(pipe: int, unsent: memoryview) -> memoryview:
    try:
        return unsent[os.write(pipe, unsent[:_CHUNK]) :]
    except BrokenPipeError:  # it wants no more
        return unsent[:0]


def _decoded(output: bytes | bytearray) -> str:
    return io.TextIOWrapper(io.BytesIO(output), "utf-8", "replace").read()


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


def run_to_its_end(
    argv: Sequence[Argument],
    *,
    timeout: float,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> Finished:
    """For a program that has a cluster to delete. If interrupted, it gets the time for that."""
    with Process(argv, env=env, cwd=cwd) as process:
        try:
            return process.finish(timeout)
        except KeyboardInterrupt:
            process.send(signal.SIGTERM)
            process.finish(_TIME_TO_TIDY)
            raise


def environment_without(*prefixes: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}

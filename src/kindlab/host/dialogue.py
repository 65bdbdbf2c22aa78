"""A program that is spoken to while it runs."""

import os
import selectors
import time

from kindlab.errors import EnvironmentFailure
from kindlab.host.process import Process

_CHUNK = 1 << 16
_TO_SAY = 120  # seconds


class Dialogue(Process):
    def exchange(self, said: bytes, seconds: float) -> bytes:
        """Says all of it, and returns what has come by then, or else what comes first in time."""
        stdin, stdout, stderr = self._popen.stdin, self._popen.stdout, self._popen.stderr
        assert stdin
        assert stdout
        assert stderr
        os.set_blocking(stdin.fileno(), False)
        unsent, heard, began = memoryview(said), b"", time.monotonic()
        with selectors.DefaultSelector() as pipes:
            pipes.register(stdout, selectors.EVENT_READ)
            if unsent:
                pipes.register(stdin, selectors.EVENT_WRITE)
            while unsent or not heard:
                if (left := began + (_TO_SAY if unsent else seconds) - time.monotonic()) <= 0:
                    break
                for ready, _ in pipes.select(left):
                    if ready.fileobj is stdout:
                        heard += os.read(ready.fd, _CHUNK) or self._raise_ended()
                    elif not (unsent := unsent[self._write(ready.fd, unsent[:_CHUNK]) :]):
                        pipes.unregister(stdin)
        if unsent:
            raise EnvironmentFailure(f"`{self.command[:40]} ...` took no input for {_TO_SAY} s.")
        return heard

    def _write(self, pipe: int, chunk: memoryview) -> int:
        try:
            return os.write(pipe, chunk)
        except BrokenPipeError:
            return len(self._raise_ended())

    def _raise_ended(self) -> bytes:
        ended = self.finish(10)
        said = ended.stderr.strip()[-500:]
        raise EnvironmentFailure(
            f"`{self.command[:40]} ...` ended with status {ended.status}.", said
        )

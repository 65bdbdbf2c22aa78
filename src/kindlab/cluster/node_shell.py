"""A shell that stays open in a node, since each `exec` costs far more than a short script does."""

import time
from contextlib import suppress

from kindlab.errors import EnvironmentFailure
from kindlab.host.dialogue import Dialogue
from kindlab.host.engine import Engine

_END = "kindlab: end of the answer\n"
_ANSWER_SECONDS, _LEAVING_SECONDS = 30, 2


class NodeShell:
    def __init__(self, engine: Engine, node: str) -> None:
        self._command = [engine.name, "exec", "--interactive", node, "sh"]
        self._env = engine.env
        self._shell: Dialogue | None = None

    def __call__(self, script: str) -> str:
        """What the script prints. A shell that went with its node is replaced."""
        if not (self._shell and self._shell.running):
            self.close()
            self._shell = Dialogue(self._command, env=self._env)
        deadline = time.monotonic() + _ANSWER_SECONDS
        said = f"({script}) </dev/null 2>/dev/null; printf '{_END}'\n".encode()
        heard = self._shell.exchange(said, _ANSWER_SECONDS)
        while not heard.endswith(_END.encode()):
            if (left := deadline - time.monotonic()) <= 0:
                self.close()  # else a late answer would pass for the next one
                raise EnvironmentFailure(f"The node gave no answer in {_ANSWER_SECONDS} s.")
            heard += self._shell.exchange(b"", left)
        return heard.decode(errors="replace").removesuffix(_END)

    def close(self) -> None:
        shell, self._shell = self._shell, None
        if shell:
            with shell, suppress(EnvironmentFailure):
                if shell.running:
                    shell.finish(_LEAVING_SECONDS)

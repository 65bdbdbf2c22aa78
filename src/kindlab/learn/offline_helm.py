"""The real Helm for a check, with none of the learner's settings, plugins or clusters."""

import hashlib
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from kindlab.errors import EnvironmentFailure
from kindlab.host import process
from kindlab.learn.task import Blocked
from kindlab.supply.artifacts import Tool
from kindlab.text.plain import shortened
from kindlab.text.translation import tr

if TYPE_CHECKING:
    from kindlab.supply.supplier import Supplier

_LIMIT_SECONDS = 60
_SAVED_IN = re.compile(r"saved-[0-9a-f]{16}/")
# After its error, Helm may print advice, and Helm 3 with --debug prints a stack.
_ERROR = re.compile(r"^Error: (.*?)(?:\n\nUse --debug|\n\w+\.go:\d+: |\Z)", re.M | re.S)


@dataclass(frozen=True)
class Answer:
    stdout: str
    stderr: str
    refusal: str  # Helm's error on one line, or "" if it had none


@dataclass(frozen=True)
class OfflineHelm:
    """It runs the words that it is given, so the caller must screen those of a learner."""

    supplier: "Supplier"
    scratch: Path = field(compare=False)

    def fetch(self) -> Path:
        """For a task's preparation, which may download Helm where a check may not."""
        return self.supplier.helm.path

    @property
    def tool(self) -> Tool:
        try:
            return self.supplier.helm
        except EnvironmentFailure:
            raise Blocked(
                tr(
                    "Only Helm can judge this, and kindlab's cache does not hold it. To fetch it, "
                    "run `kindlab start` with this task's name."
                )
            ) from None

    def saved(self, name: str, content: bytes) -> str:
        """A path by which Helm finds that content. Other content gets another path."""
        path = Path(f"saved-{hashlib.sha256(content).hexdigest()[:16]}", name)
        (self._home / path.parent).mkdir(exist_ok=True)
        (self._home / path).write_bytes(content)
        return str(path)

    def ask(self, *words: str) -> Answer:
        """For a command that needs no network, such as `template`. The answer is remembered."""
        return _remembered(self, words)

    def run(self, *words: str, server: str = "") -> Answer:
        """`server` is the caller's own, on loopback. It is Helm's cluster, and also its proxy."""
        home = self._home
        env = {"HOME": str(home), "TMPDIR": str(home), "KUBECONFIG": str(home / "none")}
        if server:
            env |= dict.fromkeys(("HELM_KUBEAPISERVER", "HTTP_PROXY", "HTTPS_PROXY"), server)
        ran = process.run(
            [self.tool.path, *words], env=env, cwd=home, timeout=_LIMIT_SECONDS, check=False
        )
        if ran.status < 0:
            raise EnvironmentFailure(ran.describe())
        error = found[1] if (found := _ERROR.search(ran.stderr)) else ran.describe()
        refusal = shortened(_SAVED_IN.sub("", error), 400) if ran.status else ""
        return Answer(ran.stdout, ran.stderr, refusal)

    @property
    def _home(self) -> Path:
        (home := self.scratch / "offline-helm").mkdir(parents=True, exist_ok=True)
        return home


@lru_cache(256)
def _remembered(helm: OfflineHelm, words: tuple[str, ...]) -> Answer:
    return helm.run(*words)

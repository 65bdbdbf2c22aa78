"""What one experiment did and saw. Secrets are taken out as it comes in, while it is whole."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from kindlab.drive.footprint import Footprint
from kindlab.host.process import Finished
from kindlab.text.redaction import redacted, remember
from kindlab.text.secret_values import MARK

_OUTPUT_LIMIT = 4000
# Such a command prints a value with nothing around it that would mark it as a secret.
_READS_A_SECRET = re.compile(r"\bkubectl\b.*\bget\b.*\bsecrets?\b.*\.data\b")


@dataclass(frozen=True)
class Awaited:
    what: str  # a wait's words, or a command that must succeed
    since: float


@dataclass
class Evidence:
    transcript: list[dict[str, Any]] = field(default_factory=list)
    demo: list[dict[str, Any]] = field(default_factory=list)  # the steps for the author's sheet
    figures: list[dict[str, Any]] = field(default_factory=list)
    timelines: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)
    footprint: Footprint = field(default_factory=Footprint)
    awaited: Awaited | None = None
    has_held: bool = False  # it has waited for nothing to happen

    def command(self, finished: Finished, stdin: str = "") -> None:
        self.footprint.add(finished, stdin)
        stdout = finished.stdout
        if stdout and _READS_A_SECRET.search(finished.command):
            remember(stdout.strip(), self.secrets)
            stdout = MARK
        self.transcript.append(
            {
                "command": redacted(finished.command, known=self.secrets),
                "stdin": redacted(stdin, known=self.secrets),
                "status": finished.status,
                "stdout": redacted(stdout, _OUTPUT_LIMIT, self.secrets),
                "stderr": redacted(finished.stderr, _OUTPUT_LIMIT, self.secrets),
                "seconds": round(finished.seconds, 2),
            }
        )

    def equivalent(self, command: str, stdin: str = "") -> None:
        """A step that the harness took by other means, as the command that would take it."""
        self.command(Finished(command, 0, "", "", 0), stdin)

    def note(self, text: str) -> None:
        self.transcript.append({"note": str(text)})

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def figure(self, name: str, seen: object, *, lesson: object = None) -> None:
        """Records a figure that depends on the machine, and so is not asserted."""
        self.figures.append({"name": str(name), "seen": _plain(seen), "lesson": _plain(lesson)})

    @contextmanager
    def awaiting(self, what: str) -> Iterator[None]:
        """Tells whoever watches the experiment what holds it up. The outermost wait counts."""
        outer = self.awaited
        self.awaited = outer or Awaited(what, time.monotonic())
        try:
            yield
        finally:
            self.awaited = outer


def _plain(value: object) -> Any:
    """What JSON can hold, which NaN is not."""
    try:
        return json.loads(json.dumps(value, default=str), parse_constant=str)
    except (TypeError, ValueError):
        return repr(value)

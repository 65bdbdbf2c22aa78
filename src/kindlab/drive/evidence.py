"""What one experiment did and saw, as it goes into the report."""

from dataclasses import dataclass, field
from typing import Any

from kindlab.host.process import Finished

_OUTPUT_LIMIT = 4000


@dataclass
class Evidence:
    transcript: list[dict[str, Any]] = field(default_factory=list)
    figures: list[dict[str, Any]] = field(default_factory=list)
    timelines: list[dict[str, Any]] = field(default_factory=list)

    def command(self, finished: Finished, stdin: str = "") -> None:
        self.transcript.append(
            {
                "command": finished.command,
                "stdin": stdin,
                "status": finished.status,
                "stdout": _clipped(finished.stdout),
                "stderr": _clipped(finished.stderr),
                "seconds": round(finished.seconds, 2),
            }
        )

    def equivalent(self, command: str, stdin: str = "") -> None:
        """A step that the harness took by other means, as the command that would take it."""
        self.command(Finished(command, 0, "", "", 0), stdin)

    def note(self, text: str) -> None:
        self.transcript.append({"note": text})

    def figure(self, name: str, seen: object, *, lesson: object = None) -> None:
        """Records a figure that depends on the machine, and so is not asserted."""
        self.figures.append({"name": name, "seen": seen, "lesson": lesson})


def _clipped(text: str) -> str:
    if len(text) <= _OUTPUT_LIMIT:
        return text
    half = _OUTPUT_LIMIT // 2
    return f"{text[:half]}\n[... {len(text) - _OUTPUT_LIMIT} characters ...]\n{text[-half:]}"

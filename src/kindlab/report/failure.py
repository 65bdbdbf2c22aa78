"""A failed claim in words: the same sections for kindlab's own output and for pytest's."""

import re
from typing import Any

from kindlab.report.model import Result

_OUTPUT_LINES = 6
_LINE_WIDTH = 200
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def sections(result: Result) -> list[tuple[str, str]]:
    found = {
        "Claim": result.statement,
        "Control": result.control,
        "What happened": result.reason,
        "Expected": result.expected,
        "Seen": result.seen,
        "At": result.location,
        "Commands": "\n".join(map(_typed, result.transcript)),
        **{title.capitalize(): "\n".join(lines) for title, lines in result.diagnostics.items()},
        "Rerun": result.rerun,
    }
    return [(title, printable(text)) for title, text in found.items() if text]


def printable(text: str) -> str:
    """A cluster's text must not drive the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda found: repr(found[0])[1:-1], text)


def _typed(step: dict[str, Any]) -> str:
    """One step, such that the whole transcript can be pasted into a shell."""
    if "note" in step:
        return "\n".join(f"# {line}" for line in step["note"].splitlines())
    lines = [step["command"]]
    if stdin := step["stdin"]:
        end = "EOF"
        while end in stdin.splitlines():
            end += "_"
        lines = [f"{step['command']} <<'{end}'", stdin.rstrip("\n"), end]
    # JSON is there for the experiment to read, and stays in the report.
    stdout = "" if step["command"].endswith("-o json") else step["stdout"]
    output = (stdout + step["stderr"]).strip().splitlines()
    lines += [f"#   {line[:_LINE_WIDTH]}" for line in output[:_OUTPUT_LINES]]
    if len(output) > _OUTPUT_LINES:
        lines += ["#   ...", f"#   {output[-1][:_LINE_WIDTH]}"]
    if step["status"]:
        lines.append(f"#   exit status {step['status']}")
    return "\n".join(lines)

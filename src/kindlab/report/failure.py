"""A failed claim in words: the same sections for kindlab's own output and for pytest's."""

from typing import Any

from kindlab.claims.verdict import Status
from kindlab.report import passages, steps
from kindlab.report.model import Result
from kindlab.report.redaction import redacted
from kindlab.text.plain import printable, shortened

_OUTPUT_LINES = 6
_LINE_WIDTH = 200


def sections(result: Result) -> list[tuple[str, str]]:
    result = redacted(result)
    if result.steps:
        wrong = result.newly_stale or result.steps_with(Status.BLOCKED)
        told = [(steps.heading(result, step), steps.story(step)) for step in wrong]
        if known := [steps.heading(result, step) for step in result.steps if step.get("known")]:
            told.append(("Known, and so no failure", "\n".join(known)))
        return [*told, ("Rerun", printable(result.rerun))]
    found = {
        "Claim": result.statement,
        "Passage": passages.told(result),
        "Control": result.control,
        "What happened": result.reason,
        "Expected": result.expected,
        "Seen": result.seen,
        "Difference": result.diff,
        "At": result.location,
        "Commands": "\n".join(map(_typed, result.transcript)),
        **{title.capitalize(): "\n".join(lines) for title, lines in result.diagnostics.items()},
        "Folder": result.folder,
        "Rerun": result.rerun,
    }
    return [(title, printable(text)) for title, text in found.items() if text]


def with_input(command: str, stdin: str) -> str:
    if not stdin:
        return command
    end = "EOF"
    while end in stdin.splitlines():
        end += "_"
    return "\n".join([f"{command} <<'{end}'", stdin.rstrip("\n"), end])


def headline(result: Result, length: int = 200) -> str:
    """Why a claim is broken, blocked or an error, in one line."""
    text = result.reason or result.verdict
    if result.expected is not None:
        text = f"{shortened(text, length // 2)}: expected {result.expected}, seen {result.seen}"
    return shortened(text, length)


def _typed(step: dict[str, Any]) -> str:
    """One step, such that the whole transcript can be pasted into a shell."""
    if "note" in step:
        return "\n".join(f"# {line}" for line in step["note"].splitlines())
    lines = [with_input(step["command"], step["stdin"])]
    # JSON is there for the experiment to read, and stays in the report.
    stdout = "" if step["command"].endswith("-o json") else step["stdout"]
    output = (stdout + step["stderr"]).strip().splitlines()
    lines += [f"#   {line[:_LINE_WIDTH]}" for line in output[:_OUTPUT_LINES]]
    if len(output) > _OUTPUT_LINES:
        lines += ["#   ...", f"#   {output[-1][:_LINE_WIDTH]}"]
    if step["status"]:
        lines.append(f"#   exit status {step['status']}")
    return "\n".join(lines)

"""A page's steps in words, for the terminal, JUnit and GitHub alike."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from kindlab.claims.verdict import STALE, Status
from kindlab.report.model import Result
from kindlab.text.plain import printable, shortened

Step = dict[str, Any]


def place(result: Result, step: Step) -> str:
    return printable(f"{result.id}:{step['line']}")


def heading(result: Result, step: Step) -> str:
    return f"{place(result, step)}: {step['status']}: {shortened(step['command'], 120)}"


def summary(result: Result, step: Step) -> str:
    return f"{place(result, step)}: `{shortened(step['command'], 80)}`. {step.get('reason')}"


def story(step: Step) -> str:
    """What is wrong with it."""
    if not step.get("diff"):
        return printable(step.get("reason") or "")
    title = f"The page (-), from line {step.get('output_line')}, against the real output (+)"
    done = ", which has been written there" if step.get("updated") else ""
    return printable(f"{title}{done}:\n{step['diff']}")


def tally(result: Result) -> str:
    counts = Counter(step["status"] for step in result.steps)
    return ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])


def annotations(result: Result, file: str, *, is_failing: bool) -> Iterator[str]:
    """GitHub shows each beside its line. `file` is the page's path."""
    relative = os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE") or ".")
    for step in result.steps_with(*STALE):
        title = f"{step['status']}: {shortened(step['command'], 80)}"
        facts = {"file": relative, "line": str(step["line"]), "title": title}
        properties = ",".join(f"{key}={_escaped(value, ':,')}" for key, value in facts.items())
        yield f"::{'error' if is_failing else 'warning'} {properties}::{_escaped(story(step))}"


def _escaped(text: str, also: str = "") -> str:
    return re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", printable(text))

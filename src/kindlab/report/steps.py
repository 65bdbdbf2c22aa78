"""A page's steps in words, for the terminal, JUnit and GitHub alike."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from kindlab.claims.verdict import STALE, Status
from kindlab.report.model import Report, Result
from kindlab.text.plain import printable, shortened

Step = dict[str, Any]
NO_LONGER_KNOWN = "Known differences that no longer occur"
HOW_TO_DROP = "`kindlab run --record-known` drops them, when it is run on the same versions."
_KNOWN = {
    Status.DIFFERS: "Its output is known to differ from the page.",
    Status.FAILED: "It is known not to end as the page says.",
}


def place(result: Result, step: Step) -> str:
    return printable(f"{result.id}:{step['line']}")


def status(step: Step) -> str:
    return f"{step['status']}{' (known)' if step.get('known') else ''}"


def heading(result: Result, step: Step) -> str:
    return f"{place(result, step)}: {status(step)}: {shortened(step['command'], 120)}"


def summary(result: Result, step: Step) -> str:
    why = _KNOWN[step["status"]] if step.get("known") else step.get("reason")
    return f"{place(result, step)}: `{shortened(step['command'], 80)}`. {why}"


def story(step: Step) -> str:
    """What is wrong with it."""
    if not step.get("diff"):
        return printable(step.get("reason") or "")
    title = f"The page (-), from line {step.get('output_line')}, against the real output (+)"
    done = ", which has been written there" if step.get("updated") else ""
    return printable(f"{title}{done}:\n{step['diff']}")


def tally(result: Result) -> str:
    counts = Counter(map(status, result.steps))
    in_order = (f"{each}{known}" for each in Status for known in ("", " (known)"))
    return ", ".join(f"{counts[each]} {each}" for each in in_order if counts[each])


def no_longer_known(cells: Iterable[Report]) -> dict[tuple[str, str], list[str]]:
    """The cells in which each no longer occurs, by its page and command."""
    where: dict[tuple[str, str], dict[str, None]] = {}
    for cell in cells:
        for entry in cell.no_longer_known:
            where.setdefault((entry["page"], entry["command"]), {})[cell.label] = None
    return {entry: list(labels) for entry, labels in where.items()}


def annotations(result: Result, file: str, *, is_failing: bool) -> Iterator[str]:
    """GitHub shows each beside its line. `file` is the page's path."""
    relative = os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE") or ".")
    for step in result.steps_with(*STALE):
        level = "notice" if step.get("known") else "error" if is_failing else "warning"
        title = f"{status(step)}: {shortened(step['command'], 80)}"
        facts = {"file": relative, "line": str(step["line"]), "title": title}
        properties = ",".join(f"{key}={_escaped(value, ':,')}" for key, value in facts.items())
        yield f"::{level} {properties}::{_escaped(story(step))}"


def _escaped(text: str, also: str = "") -> str:
    return re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", printable(text))

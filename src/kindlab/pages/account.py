"""What is told of a page once it has run. Secrets are taken out here, before anything is kept."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from kindlab.claims.verdict import STALE, Status, Verdict
from kindlab.drive.evidence import Evidence
from kindlab.host.process import Finished
from kindlab.pages import difference, update
from kindlab.pages.plan.model import Action, Page
from kindlab.pages.run.outcome import Outcome
from kindlab.pages.update import Edit
from kindlab.text.redaction import redacted, remember
from kindlab.text.secret_values import MARK

# These print a secret with nothing around it that would mark it as one.
_PRINTS_A_SECRET = re.compile(
    r"\bsecrets?\b.*\b(?:data|base64)\b|\bcreate token\b|\bconfig view\b.*--raw"
    r"|\bopenssl (?:rand|genrsa|genpkey)|/dev/u?random|/run/secrets/.*token|\.kube/config",
    re.DOTALL,
)
_DEPRECATED = re.compile(r"^(?:Warning|Flag|Command|level=WARN)\b.*\bdeprecated\b.*", re.M | re.I)


@dataclass
class Account:
    steps: list[dict[str, Any]] = field(default_factory=list)  # as report.json has them
    edits: dict[int, list[Edit]] = field(default_factory=dict)  # by the index of their step
    evidence: Evidence = field(default_factory=Evidence)
    seconds: float = 0


def of(outcomes: Iterable[Outcome], nodes: Sequence[str] = ()) -> Account:
    told, outcomes = Account(), list(outcomes)
    secret_variables: set[str] = set()
    hidden = set()
    for outcome in outcomes:
        script = outcome.step.effects.script
        for secret in outcome.secrets:
            remember(secret, told.evidence.secrets)
        if _PRINTS_A_SECRET.search(outcome.typed) or script.expanded & secret_variables:
            secret_variables |= script.assigned
            only_confirms = any(tool.kind != "token" for tool in outcome.step.effects.changes)
            if outcome.has_worked and not only_confirms:
                hidden.add(outcome.step)
                remember(outcome.printed.text.strip(), told.evidence.secrets)
        _transcribe(outcome, told.evidence, is_secret=outcome.step in hidden)
    for number, outcome in enumerate(outcomes):
        told.steps.append(_described(outcome, told.evidence, is_secret=outcome.step in hidden))
        if outcome.is_stale:
            safe = None if outcome.step in hidden else _redactor(outcome, told.evidence)
            told.steps[-1] |= difference.of(outcome, safe, nodes)
        if outcome.status == Status.DIFFERS and outcome.comparison and outcome.step not in hidden:
            edits = update.edits_for(outcome.comparison)
            if edits and not _holds_a_secret(outcome, told.evidence):
                told.edits[number] = edits
    told.seconds = round(sum(outcome.seconds for outcome in outcomes), 2)
    return told


def of_unrun(page: Page) -> Account:
    unused = "No command of the page can be run."
    return of(
        Outcome(
            step,
            Status.BLOCKED if step.is_blocked else Status.SKIPPED,
            step.reason if step.action == Action.SKIP else unused,
        )
        for step in page.steps
    )


def verdict(steps: list[dict[str, Any]], *, only_warns: bool) -> Verdict:
    statuses = {step["status"] for step in steps}
    new = {step["status"] for step in steps if not step.get("known")}
    if Status.FAILED in new or (Status.DIFFERS in new and not only_warns):
        return Verdict.BROKEN
    if statuses.intersection(STALE):
        return Verdict.ERRATUM
    has_run = any(
        step["status"] in {Status.MATCHED, Status.RAN} and "file" not in step for step in steps
    )
    return Verdict.CONFIRMED if has_run and Status.BLOCKED not in statuses else Verdict.BLOCKED


def _transcribe(outcome: Outcome, evidence: Evidence, *, is_secret: bool) -> None:
    step, printed = outcome.step, outcome.printed
    if step.action == Action.WRITE:
        evidence.equivalent(f"cat >{step.command}", step.content)
    elif outcome.typed:
        text = MARK if is_secret else printed.text
        evidence.command(Finished(outcome.typed, printed.status, text, "", outcome.seconds))
        evidence.transcript[-1]["line"] = step.line
    for line in _DEPRECATED.findall(printed.text) if outcome.status == Status.RAN else []:
        evidence.warn(f"Line {step.line}: {line.strip()}")


def _described(outcome: Outcome, evidence: Evidence, *, is_secret: bool) -> dict[str, Any]:
    step = outcome.step
    described = {
        "line": step.line,
        "command": step.command,
        "status": str(outcome.status),
        "reason": outcome.reason or None,
    }
    if step.action == Action.WRITE:
        described["file"] = step.command
    if outcome.status == Status.DIFFERS and outcome.comparison:
        comparison = outcome.comparison
        described["diff"] = (
            f"+ {MARK}" if is_secret else comparison.diff(_redactor(outcome, evidence))
        )
        described["output_line"] = next(
            (line.number for line in comparison.missing), step.shown[0].number
        )
    return described


def _redactor(outcome: Outcome, evidence: Evidence) -> Callable[[str], str]:
    """A line of a Secret is known for one only in the whole of the output."""
    whole = redacted(outcome.printed.text, known=evidence.secrets)

    def safe(line: str) -> str:
        if line.strip() in whole:
            return line
        alone = redacted(line, known=evidence.secrets)
        is_its_own = line.strip() in outcome.printed.text
        return re.sub(r"\S+\s*$", MARK, line) if alone == line and is_its_own else alone

    return safe


def _holds_a_secret(outcome: Outcome, evidence: Evidence) -> bool:
    assert outcome.comparison
    safe = _redactor(outcome, evidence)
    return any(safe(row.text) != row.text for row in outcome.comparison.extra)

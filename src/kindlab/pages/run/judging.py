"""A step's status by what it printed and how it ended, before any cause is looked for."""

import re

from kindlab.claims.verdict import Status
from kindlab.pages.match import noise
from kindlab.pages.match.comparison import Comparison
from kindlab.pages.match.matcher import Matcher
from kindlab.pages.plan.model import Step
from kindlab.pages.read.session import looks_like_an_error
from kindlab.pages.run.outcome import Outcome
from kindlab.pages.run.terminal import Printed
from kindlab.text.plain import shortened

_RANDOM = re.compile(r"\$\{?RANDOM|/dev/u?random|\b(?:uuidgen|shuf|mktemp|openssl rand)\b")
_ASKING_PROGRAMS = {"grep", "egrep", "diff", "test", "which"}
_ASKING_VERBS = {"diff", "auth can-i"}


def judge(step: Step, printed: Printed, matcher: Matcher, earlier: list[str]) -> Outcome:
    """`earlier` has the outputs of the commands with which it may share the page's block."""
    comparison, remark = None, ""
    if step.shown:
        outputs = [*earlier, printed.text]
        comparison, remark = matcher(step, outputs, needs_last=bool(printed.status))
    status, reason = _status(step, printed, comparison)
    is_of_a_log = any(tool.verb == "logs" for tool in step.effects.tools)
    maker = matcher.context.typed if is_of_a_log else step.command
    if status == Status.DIFFERS and _RANDOM.search(maker):
        return Outcome(
            step, Status.RAN, "It prints something random, which is not compared.", printed
        )
    return Outcome(step, status, reason or remark, printed, comparison)


def _status(step: Step, printed: Printed, comparison: Comparison | None) -> tuple[Status, str]:
    has_failed = bool(printed.status) and not _only_answers_no(step, printed)
    shows_failure = step.must_fail or looks_like_an_error(step.shown_text)
    is_unexpected = has_failed and not (shows_failure or step.may_fail)
    if step.must_fail and not printed.status:
        return Status.FAILED, "It succeeded, and the page says that it fails."
    # An error could hide in what the page leaves out.
    if comparison and comparison.agrees and not (is_unexpected and comparison.has_gaps):
        return Status.MATCHED, ""
    if is_unexpected:
        return (
            Status.FAILED,
            f"It exited with status {printed.status}. {_complaint(printed)}".strip(),
        )
    if not comparison:
        return Status.RAN, "It failed, as the page says." if has_failed else ""
    if shows_failure and not (printed.status or looks_like_an_error(printed.text)):
        return Status.FAILED, "It succeeded, and the page shows a failure."
    return Status.DIFFERS, "Its output is not what the page shows."


def _only_answers_no(step: Step, printed: Printed) -> bool:
    """For some commands, status 1 is an answer and no failure."""
    verbs = {tool.verb for tool in step.effects.tools}
    inside = {word for tool in step.effects.tools for word in " ".join(tool.inner).split()}
    called = step.effects.programs | inside
    has_resolved = "nslookup" in called and "Name:" in printed.text
    asks = called & _ASKING_PROGRAMS or verbs & _ASKING_VERBS or has_resolved
    return bool(asks) and printed.status == 1 and not looks_like_an_error(_complaint(printed))


def _complaint(printed: Printed) -> str:
    lines = [line for line in printed.text.split("\n") if line.strip() and not noise.is_noise(line)]
    return shortened(next(filter(looks_like_an_error, lines), "".join(lines[-1:])), 400)

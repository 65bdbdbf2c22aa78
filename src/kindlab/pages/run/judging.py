"""A step's status by what it printed and how it ended, before any cause is looked for."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from kindlab.claims.verdict import Status
from kindlab.pages.match import noise, readings
from kindlab.pages.match.comparison import Comparison
from kindlab.pages.match.lines import Shown
from kindlab.pages.match.volatile import Context
from kindlab.pages.plan.feasibility import looks_like_an_error
from kindlab.pages.plan.model import Step
from kindlab.pages.run.outcome import Outcome
from kindlab.pages.run.terminal import Printed
from kindlab.text.plain import shortened

_REMOVED = re.compile(r'^pod "[^"]+" deleted.*\n?', re.MULTILINE)


@dataclass(frozen=True)
class Judge:
    context: Context
    strangers: Collection[str]  # the names of other people's objects, whose rows are left out

    def __call__(self, step: Step, printed: Printed, earlier: list[str]) -> Outcome:
        """`earlier` has the outputs of the commands with which it may share the page's block."""
        has_failed = bool(printed.status) and not _only_answers_no(step, printed)
        shows_failure = step.must_fail or looks_like_an_error(step.shown_text)
        comparison, remark = (
            self._closest(step, printed.text, earlier) if step.shown else (None, "")
        )

        def outcome(status: Status, reason: str = "") -> Outcome:
            return Outcome(step, status, reason, printed, comparison)

        if step.must_fail and not printed.status:
            return outcome(Status.FAILED, "It succeeded, and the page says that it fails.")
        is_unexpected = has_failed and not (shows_failure or step.may_fail)
        if comparison and comparison.agrees and not (is_unexpected and _has_gaps(comparison)):
            return outcome(Status.MATCHED, remark)
        if is_unexpected:
            return outcome(
                Status.FAILED,
                f"It exited with status {printed.status}. {_complaint(printed)}".strip(),
            )
        if not comparison:
            return outcome(Status.RAN, "It failed, as the page says." if has_failed else "")
        if shows_failure and not (printed.status or looks_like_an_error(printed.text)):
            return outcome(Status.FAILED, "It succeeded, and the page shows a failure.")
        return outcome(Status.DIFFERS, "It printed something else than the page shows.")

    def _closest(self, step: Step, output: str, earlier: list[str]) -> tuple[Comparison, str]:
        tools = step.effects.tools
        is_table = any(
            tool.verb in {"get", "events"} and set(tool.values("--output")) <= {"wide"}
            for tool in tools
        )
        asks_for_port = bool(re.search(r"(?i)node_?port", step.command))
        context = replace(self.context, is_listing=is_table, asks_for_port=asks_for_port)
        strictest = []
        for text in _sharings([*earlier, output]):
            text = self._as_the_page_would_show(step, text)
            for number, (lines, remark) in enumerate(readings.of(step, text)):
                comparison = Comparison(lines, text, context)
                if comparison.agrees or _lists_the_same_files(step, lines, text):
                    return Comparison(
                        lines, text if comparison.agrees else step.shown_text, context
                    ), remark
                strictest += [comparison] * (not number)
        return min(strictest, key=lambda it: len(it.missing) + len(it.extra)), ""

    def _as_the_page_would_show(self, step: Step, text: str) -> str:
        if "--rm" in step.command and " deleted" not in step.shown_text:
            text = _REMOVED.sub("", text)
        if not any(tool.verb in {"get", "list", "ls"} for tool in step.effects.tools):
            return text
        lines = text.split("\n")
        kept = [line for line in lines if not self._is_a_strangers(line)]
        if (
            len(kept) < len(lines)
            and len(" ".join(kept[1:]).split()) == 0
            and "No resources" in step.shown_text
        ):
            return step.shown_text
        return "\n".join(kept)

    def _is_a_strangers(self, row: str) -> bool:
        return (
            "  " in row.strip()
            and row[0] != " "
            and row.split()[0].rpartition("/")[2] in self.strangers
        )


def _sharings(outputs: list[str]) -> Iterator[str]:
    """One block after several commands may show the output of any run of them."""
    yield outputs[-1]
    for end in range(len(outputs), 0, -1):
        for start in range(end - (end == len(outputs))):
            yield "\n".join(outputs[start:end])


def _lists_the_same_files(step: Step, lines: list[Shown], text: str) -> bool:
    """`ls` fills its columns by the terminal's width, and sorts by the locale."""
    is_ls = re.search(r"(?:^|-- )ls(?: -[aAF1]+)?(?: [^\s|-]\S*)*$", step.command)
    return bool(is_ls) and sorted(text.split()) == sorted(" ".join(it.text for it in lines).split())


def _only_answers_no(step: Step, printed: Printed) -> bool:
    """For these, status 1 is an answer and no failure."""
    effects = step.effects
    asks = effects.programs & {"grep", "egrep", "diff", "test", "which"} or any(
        tool.verb in {"diff", "auth can-i"} for tool in effects.tools
    )
    return bool(asks) and printed.status == 1 and not looks_like_an_error(printed.text)


def _has_gaps(comparison: Comparison) -> bool:
    """In which an error could hide."""
    return any(line.is_gap for line in comparison.shown)


def _complaint(printed: Printed) -> str:
    lines = [line for line in printed.text.split("\n") if line.strip() and not noise.is_noise(line)]
    return shortened(next(filter(looks_like_an_error, lines), "".join(lines[-1:])), 400)

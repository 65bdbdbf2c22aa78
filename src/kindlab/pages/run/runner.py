"""Takes a page's steps in order, with a reader's patience, and gives each its status."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import durationpy

from kindlab.claims.verdict import Status
from kindlab.pages.match.matcher import Matcher
from kindlab.pages.plan.model import Action, Page, Step
from kindlab.pages.run import repeats
from kindlab.pages.run.causes import WRONG_IN_ITSELF, Causes
from kindlab.pages.run.filling import Filler, Unresolved
from kindlab.pages.run.judging import judge
from kindlab.pages.run.lacks import Lacks
from kindlab.pages.run.outcome import Outcome
from kindlab.pages.run.pacing import Pacer
from kindlab.pages.run.patience import Patience
from kindlab.pages.run.terminal import Printed, Terminal

_STEP_SECONDS, _LONGEST_WAIT = 60, 300
_SETTLE_SECONDS, _FIRST_LOOK_SECONDS = 60, 3
_HOPELESS_SECONDS = 6
_PAUSE = 0.3
_NEVER_ENDS = "The rollout has come to a standstill, so the command would never end."


@dataclass
class Runner:
    terminal: Terminal
    pacer: Pacer
    filler: Filler
    matcher: Matcher
    lacks: Lacks
    before_typing: Callable[[], None]
    _causes: Causes = field(default_factory=Causes)
    _servers: dict[str, str] = field(default_factory=dict)  # jobs, by their local port

    def run(self, page: Page) -> list[Outcome]:
        self._page, self._patience = page, Patience(self.pacer)
        self._outcomes: dict[Step, Outcome] = {}
        self._watching: dict[Step, tuple[str, str]] = {}  # with the command as typed, and its job
        for step in page.steps:
            self._note(self._take(step))
        for step, (typed, job) in self._watching.items():
            self._note(self._explained(self._follow(step, typed, job, is_last_chance=True)))
            self.terminal.stop(job)
        self._causes.name_page(page.id)
        return list(self._outcomes.values())

    def _note(self, outcome: Outcome) -> None:
        self._outcomes[outcome.step] = outcome
        self._causes.note(outcome)
        self.filler.learn(outcome)

    def _take(self, step: Step) -> Outcome:
        if step.action == Action.SKIP:
            return Outcome(step, Status.BLOCKED if step.is_blocked else Status.SKIPPED, step.reason)
        if step.action == Action.WRITE:
            return self._write(step)
        effects, began = step.effects, time.monotonic()
        if effects.uses_cluster:
            seconds = _FIRST_LOOK_SECONDS if effects.only_reads and step.shown else _SETTLE_SECONDS
            self.pacer.settle(seconds, for_traffic=effects.looks_inside)
        try:
            if effects.is_endless or effects.script.in_background:
                outcome = self._start(step)
            else:
                outcome = self._repeat(step) if effects.only_reads else self._once(step)
        except Unresolved as problem:
            outcome = Outcome(step, Status.SKIPPED, str(problem))
            cause = self._causes.behind(outcome) if "none that fit" in outcome.reason else ""
            return Outcome(step, Status.BLOCKED, cause) if cause else outcome
        outcome.seconds = time.monotonic() - began
        return outcome if step in self._watching else self._explained(outcome)

    def _write(self, step: Step) -> Outcome:
        is_used_as_named = any(
            step.command in each.command for each in self._page.steps if not each.is_block
        )
        printed = self.terminal.write(step.command, step.content, may_search=not is_used_as_named)
        if printed.status:
            return Outcome(
                step, Status.BLOCKED, f"The file cannot be written. {printed.text.strip()}"
            )
        return Outcome(step, Status.RAN, "The block was written to this file.")

    def _once(self, step: Step) -> Outcome:
        outcome = self._attempt(step)
        if found := repeats.in_the_way(outcome, self._causes):
            kind, name, line = found
            self.terminal.run(repeats.deletion(outcome, kind, name), self._stopper(step))
            outcome = self._attempt(step)
            outcome.reason = (
                f"{outcome.reason} The {kind} {name} of line {line} was deleted first.".strip()
            )
        if step.effects.uses_cluster:
            self.pacer.note_write()
            self._patience.note_write(outcome)
        return outcome

    def _repeat(self, step: Step) -> Outcome:
        with self._patience.for_step(step) as lasts:
            while (outcome := self._attempt(step)).is_stale and step.effects.uses_cluster:
                self.pacer.look()
                if not lasts(outcome, bool(self._cause(outcome))):
                    break
                time.sleep(_PAUSE)
        return outcome

    def _attempt(self, step: Step) -> Outcome:
        typed = self.filler.filled(step, self._page)
        self.before_typing()
        printed = self.terminal.run(typed, self._stopper(step))
        outcome = self._judged(step, typed, printed)
        if not printed.stopped_for:
            return outcome
        if printed.stopped_for == _NEVER_ENDS and _expects_a_standstill(step, self._page):
            outcome.status, outcome.reason = (
                Status.RAN,
                "It was stopped, as a reader would stop it.",
            )
        else:
            is_its_fault = printed.stopped_for == _NEVER_ENDS or step.time_limit
            outcome.status = Status.FAILED if is_its_fault else Status.BLOCKED
            outcome.reason = printed.stopped_for
        return outcome

    def _stopper(self, step: Step) -> Callable[[], str]:
        began, limit, effects = time.monotonic(), _time_limit(step), step.effects
        is_open_ended = any(
            t.verb == "rollout status" and not t.has("--timeout") for t in effects.tools
        )

        def reason_to_stop() -> str:
            if (spent := time.monotonic() - began) > limit:
                return f"It did not end within {limit:g} s. A time-limit comment gives it longer."
            if not effects.awaits_pods or spent < 2 or step.time_limit:
                return ""
            self.pacer.look()
            if min(spent, self.pacer.quiet_for) < _HOPELESS_SECONDS:
                return ""
            lack = self.lacks.shortage(step, self.pacer.pods)
            if lack and lack.is_all_that_is_left:
                return lack.reason
            return _NEVER_ENDS if is_open_ended and self.pacer.has_stuck_pods else ""

        return reason_to_stop

    def _start(self, step: Step) -> Outcome:
        typed, effects = self.filler.filled(step, self._page), step.effects
        port = "".join(re.findall(r"[ =](\d{2,5})\b", typed)[:1]) if effects.serves else None
        if port is not None and port in self._servers:
            self.terminal.stop(self._servers.pop(port))
        job = self.terminal.start(typed, is_in_background=effects.script.in_background)
        outcome = self._follow(step, typed, job, is_last_chance=port is not None)
        if effects.script.in_background:
            self.pacer.note_write()
        elif port is not None:
            self._servers[port] = job
        elif outcome.is_stale and outcome.printed.is_running:
            self._watching[step] = typed, job  # what it waits for may come with a later step
        else:
            self.terminal.stop(job)
        return outcome

    def _follow(self, step: Step, typed: str, job: str, *, is_last_chance: bool) -> Outcome:
        began = time.monotonic()
        with self._patience.for_step(step) as lasts:
            while True:
                time.sleep(_PAUSE)
                printed, spent = self.terminal.look_at(job), time.monotonic() - began
                outcome = self._judged(step, typed, printed)
                has_begun = printed.text.strip() or spent > (10 if step.effects.serves else 2)
                self.pacer.look()
                if not printed.is_running or (
                    has_begun and spent > 2 * _PAUSE and not outcome.is_stale
                ):
                    return outcome
                if has_begun and outcome.is_stale:
                    is_explained = not is_last_chance or bool(self._cause(outcome))
                    if not lasts(outcome, is_explained):
                        return outcome

    def _judged(self, step: Step, typed: str, printed: Printed) -> Outcome:
        index = self._page.steps.index(step)
        before = self._page.steps[index - step.shares_output : index]
        outcome = judge(
            step, printed, self.matcher, [self._outcomes[it].printed.text for it in before]
        )
        outcome.typed = typed
        return outcome

    def _cause(self, outcome: Outcome) -> str:
        return self.lacks.behind(outcome, self.pacer.pods) or self._causes.behind(outcome)

    def _explained(self, outcome: Outcome) -> Outcome:
        lack = self.lacks.image_of(outcome.step)
        if lack and not WRONG_IN_ITSELF.search(outcome.printed.text):
            outcome.status, outcome.reason = Status.BLOCKED, lack
        elif outcome.is_stale:
            self.pacer.look()
            if outcome.status == Status.FAILED and (
                why := repeats.why_not_meant(outcome, self._causes)
            ):
                outcome.status, outcome.reason = Status.SKIPPED, why
            elif cause := self._cause(outcome):
                outcome.status, outcome.reason = Status.BLOCKED, cause
        return outcome


def _time_limit(step: Step) -> float:
    usual = _STEP_SECONDS * (2 if step.effects.awaits_pods else 1)
    return step.time_limit or usual + min(sum(_own_waits(step)), _LONGEST_WAIT)


def _own_waits(step: Step) -> Iterator[float]:
    for given in re.findall(
        r"(?:--timeout[= ]|(?<!-- )\bsleep )((?:\d+[hms]?)+)", step.command.partition("<<")[0]
    ):
        yield durationpy.from_str(given + "s" * given[-1].isdigit()).total_seconds()


def _expects_a_standstill(step: Step, page: Page) -> bool:
    is_meant = step.shown or step.may_fail or page.missing_images
    return bool(is_meant) and "successfully" not in step.shown_text

"""Types one command as a reader would: after a pause, and again if it only reads."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import durationpy

from kindlab.claims.verdict import Status
from kindlab.pages.match.matcher import Matcher
from kindlab.pages.plan.model import Page, Step
from kindlab.pages.run import repeats
from kindlab.pages.run.causes import Causes
from kindlab.pages.run.charts import Charts
from kindlab.pages.run.filling import Filler
from kindlab.pages.run.judging import judge
from kindlab.pages.run.lacks import Lacks
from kindlab.pages.run.outcome import Outcome
from kindlab.pages.run.pacing import Pacer
from kindlab.pages.run.patience import Patience
from kindlab.pages.run.terminal import Printed, Terminal

PAUSE = 0.3
_STEP_SECONDS, _LONGEST_WAIT = 60, 300
_SETTLE_SECONDS, _FIRST_LOOK_SECONDS = 60, 3
_HOPELESS_SECONDS = 6
_OWN_WAIT = re.compile(r"(?:--timeout[= ]|(?<!-- )\bsleep )((?:\d+[hms])+|\d+)")
_NEVER_ENDS = "The rollout has come to a standstill, so the command would never end."


@dataclass(frozen=True)
class Session:
    """What lasts through all the pages of a sequence."""

    terminal: Terminal
    pacer: Pacer
    filler: Filler
    matcher: Matcher
    lacks: Lacks
    charts: Charts
    before_typing: Callable[[], None]
    causes: Causes = field(default_factory=Causes)
    servers: dict[str, str] = field(default_factory=dict)  # jobs, by their local port

    def cause_of(self, outcome: Outcome) -> str:
        """One outside the step itself, if there is any."""
        self.pacer.look()
        return self.lacks.behind(outcome, self.pacer.pods) or self.causes.behind(outcome)


class Typist:
    def __init__(self, session: Session, page: Page) -> None:
        self.patience = Patience(session.pacer)
        self._session, self._page = session, page
        self._outputs: dict[Step, str] = {}

    def pause_before(self, step: Step) -> None:
        """What will be repeated can be tried soon, and so catch a pod that never gets ready."""
        effects = step.effects
        if effects.uses_cluster:
            is_repeated = effects.only_reads and step.shown
            for_traffic = effects.awaits_traffic if is_repeated else effects.looks_inside
            seconds = _FIRST_LOOK_SECONDS if is_repeated else _SETTLE_SECONDS
            self._session.pacer.settle(seconds, for_traffic=for_traffic)

    def once(self, step: Step) -> Outcome:
        session, outcome = self._session, self._attempt(step)
        if found := repeats.in_the_way(outcome, session.causes):
            kind, name, line = found
            session.terminal.run(repeats.deletion(outcome, kind, name), self._stopper(step))
            outcome = self._attempt(step)
            told = f"The {kind} {name} of line {line} was deleted first."
            outcome.reason = f"{outcome.reason} {told}".strip()
        if step.effects.uses_cluster:
            session.pacer.note_write()
            self.patience.note_write(outcome)
        return outcome

    def repeatedly(self, step: Step) -> Outcome:
        with self.patience.for_step(step) as lasts:
            while (outcome := self._attempt(step)).is_stale and step.effects.uses_cluster:
                if not lasts(outcome, bool(self._session.cause_of(outcome))):
                    break
                time.sleep(PAUSE)
        return outcome

    def filled(self, step: Step) -> str:
        self._session.before_typing()
        filled = self._session.filler.filled(step, self._page)
        return self._session.charts.with_real_versions(filled, step)

    def judged(self, step: Step, typed: str, printed: Printed) -> Outcome:
        index = self._page.steps.index(step)
        sharing = self._page.steps[index - step.shares_output : index]
        earlier = [self._outputs.get(each, "") for each in sharing]
        shown = self._session.charts.as_shown_here(step)
        outcome = judge(shown, printed, self._session.matcher, earlier)
        outcome.step, outcome.typed, self._outputs[step] = step, typed, printed.text
        return outcome

    def _attempt(self, step: Step) -> Outcome:
        typed = self.filled(step)
        printed = self._session.terminal.run(typed, self._stopper(step))
        outcome = self.judged(step, typed, printed)
        if printed.stopped_for:
            outcome.status, outcome.reason = self._once_stopped(step, printed.stopped_for)
        return outcome

    def _once_stopped(self, step: Step, why: str) -> tuple[Status, str]:
        if why != _NEVER_ENDS:
            return Status.FAILED if step.time_limit else Status.BLOCKED, why
        is_meant = step.shown or step.may_fail or self._page.missing_images
        if is_meant and "successfully" not in step.shown_text:
            return Status.RAN, "It was stopped, as a reader would stop it."
        return Status.FAILED, why

    def _stopper(self, step: Step) -> Callable[[], str]:
        began, limit, pacer = time.monotonic(), _time_limit(step), self._session.pacer
        rollouts = [tool for tool in step.effects.tools if tool.verb == "rollout status"]
        is_open_ended = any(not tool.has("--timeout") for tool in rollouts)
        deletes_a_volume = any(
            tool.verb == "delete" and tool.kind.startswith(("pv", "persistentvolume"))
            for tool in step.effects.tools
        )

        def reason_to_stop() -> str:
            if (spent := time.monotonic() - began) > limit:
                return f"It did not end within {limit:g} s. A time-limit comment gives it longer."
            if not (step.effects.awaits_pods or deletes_a_volume) or spent < 2 or step.time_limit:
                return ""
            pacer.look()
            if min(spent, pacer.quiet_for) < _HOPELESS_SECONDS:
                return ""
            if deletes_a_volume:
                return "The volume is still in use, so the command would never end."
            lack = self._session.lacks.shortage(step, pacer.pods)
            if lack and lack.is_all_that_is_left:
                return lack.reason
            return _NEVER_ENDS if is_open_ended and pacer.has_stuck_pods else ""

        return reason_to_stop


def _time_limit(step: Step) -> float:
    given = _OWN_WAIT.findall(step.command.partition("<<")[0])
    own = sum(
        durationpy.from_str(it + "s" * it.isdigit()).total_seconds() for it in given if len(it) < 9
    )
    usual = _STEP_SECONDS * (2 if step.effects.awaits_pods else 1)
    return step.time_limit or usual + min(own, _LONGEST_WAIT)

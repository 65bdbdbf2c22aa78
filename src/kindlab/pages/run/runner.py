"""Takes a page's steps in order, and holds against it only what no other cause explains."""

import re
import time

from kindlab.claims.verdict import Status
from kindlab.pages.plan.model import Action, Page, Step
from kindlab.pages.run import repeats
from kindlab.pages.run.causes import WRONG_IN_ITSELF
from kindlab.pages.run.filling import Unresolved
from kindlab.pages.run.following import Follower
from kindlab.pages.run.outcome import Outcome
from kindlab.pages.run.typist import Session, Typist

# The API server would say the same if the image were there.
_REFUSED = re.compile(r"no matches for kind|is invalid:|strict decoding error|error validating")


class Runner:
    def __init__(self, session: Session, page: Page) -> None:
        self._session, self._page = session, page
        self._typist = Typist(session, page)
        self._follower = Follower(session, self._typist)
        self._outcomes: dict[Step, Outcome] = {}

    def run(self) -> list[Outcome]:
        for step in self._page.steps:
            self._note(self._take(step))
        for outcome in self._follower.finish():
            self._note(self._explained(outcome))
        self._session.causes.name_page(self._page.id)
        return list(self._outcomes.values())

    def _note(self, outcome: Outcome) -> None:
        if outcome.typed and (outcome.is_stale or outcome.step.effects.looks_inside):
            outcome.secrets = self._session.pacer.secrets()
        self._outcomes[outcome.step] = outcome
        self._session.causes.note(outcome)
        self._session.charts.note(outcome.step)
        self._session.filler.learn(outcome)

    def _take(self, step: Step) -> Outcome:
        if step.action == Action.SKIP:
            return Outcome(step, Status.BLOCKED if step.is_blocked else Status.SKIPPED, step.reason)
        if step.action == Action.WRITE:
            return self._write(step)
        if unmet := self._session.charts.lack_of(step) or self._session.causes.before(step):
            return Outcome(step, Status.BLOCKED, unmet)
        began = time.monotonic()
        try:
            outcome = self._type(step)
        except Unresolved as problem:
            outcome = Outcome(step, Status.SKIPPED, str(problem))
            cause = problem.finds_nothing and self._session.causes.behind(outcome)
            return Outcome(step, Status.BLOCKED, cause) if cause else outcome
        outcome.seconds = time.monotonic() - began
        return outcome if step in self._follower.undecided else self._explained(outcome)

    def _type(self, step: Step) -> Outcome:
        self._typist.pause_before(step)
        if step.effects.is_endless or step.effects.script.in_background:
            return self._follower.start(step)
        return self._typist.repeatedly(step) if step.effects.only_reads else self._typist.once(step)

    def _write(self, step: Step) -> Outcome:
        commands = (each.command for each in self._page.steps if not each.is_block)
        may_search = not any(step.command in command for command in commands)
        printed = self._session.terminal.write(step.command, step.content, may_search=may_search)
        if printed.status:
            reason = f"The file cannot be written. {printed.text.strip()}"
            return Outcome(step, Status.BLOCKED, reason)
        return Outcome(step, Status.RAN, "The block was written to this file.")

    def _explained(self, outcome: Outcome) -> Outcome:
        session, has_failed = self._session, outcome.status == Status.FAILED
        lack = session.lacks.image_of(outcome.step)
        said = outcome.printed.text
        if lack and not (WRONG_IN_ITSELF.search(said) or (has_failed and _REFUSED.search(said))):
            outcome.status, outcome.reason = Status.BLOCKED, lack
        elif has_failed and (why := repeats.why_not_meant(outcome, session.causes)):
            outcome.status, outcome.reason = Status.SKIPPED, why
        elif outcome.is_stale and (cause := session.cause_of(outcome)):
            outcome.status, outcome.reason = Status.BLOCKED, cause
        elif has_failed and (name := session.causes.never_made(outcome)):
            outcome.reason += (
                f"\nNothing on the page makes {name}. If the page before does, say so."
            )
        session.charts.explain(outcome)
        return outcome

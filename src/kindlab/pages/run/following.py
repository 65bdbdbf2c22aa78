"""Commands that go on until they are stopped: watches, logs, port-forwards and those with an &."""

import re
import time
from collections.abc import Iterator

from kindlab.pages.plan.model import Step
from kindlab.pages.run.outcome import Outcome
from kindlab.pages.run.typist import PAUSE, Session, Typist

_FIRST_WORDS_SECONDS, _TO_LISTEN_SECONDS = 2, 10


class Follower:
    def __init__(self, session: Session, typist: Typist) -> None:
        self.undecided: dict[Step, tuple[str, str]] = {}  # with the command as typed, and its job
        self._session, self._typist = session, typist

    def start(self, step: Step) -> Outcome:
        typed, effects = self._typist.filled(step), step.effects
        terminal, servers = self._session.terminal, self._session.servers
        port = "".join(re.findall(r"[ =](\d{2,5})\b", typed)[:1])
        if effects.serves and port in servers:
            terminal.stop(servers.pop(port))
        job = terminal.start(typed, is_in_background=effects.script.in_background)
        outcome = self._follow(step, typed, job, is_last_chance=effects.serves)
        if effects.script.in_background:
            self._session.pacer.note_write()
        elif effects.serves:
            servers[port] = job
        elif outcome.is_stale and outcome.printed.is_running and not outcome.has_other_header:
            self.undecided[step] = typed, job  # what it waits for may come with a later step
        else:
            terminal.stop(job)
        return outcome

    def finish(self) -> Iterator[Outcome]:
        for step, (typed, job) in self.undecided.items():
            yield self._follow(step, typed, job, is_last_chance=True)
            self._session.terminal.stop(job)

    def _follow(self, step: Step, typed: str, job: str, *, is_last_chance: bool) -> Outcome:
        began = time.monotonic()
        silence = _TO_LISTEN_SECONDS if step.effects.serves else _FIRST_WORDS_SECONDS
        with self._typist.patience.for_step(step) as lasts:
            while True:
                time.sleep(PAUSE)
                printed, spent = self._session.terminal.look_at(job), time.monotonic() - began
                outcome = self._typist.judged(step, typed, printed)
                # Its first words may be an error, just before it ends.
                has_begun = spent > (2 * PAUSE if printed.text.strip() else silence)
                if not printed.is_running or (has_begun and not outcome.is_stale):
                    return outcome
                is_explained = self._session.cause_of(outcome) or not is_last_chance
                if has_begun and not lasts(outcome, bool(is_explained)):
                    return outcome

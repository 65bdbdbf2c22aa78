"""`kindlab check --watch` at a terminal: one screen about one task, with keys."""

from kindlab.cli.common import console, say
from kindlab.cli.learn import wording
from kindlab.cli.learn.screen import DOWN, UP, Screen, full_screen
from kindlab.cli.learn.start import set_up
from kindlab.learn import hints
from kindlab.learn.coach import Outcome
from kindlab.learn.task import Task
from kindlab.learn.tracker import Tracker
from kindlab.text.translation import tr

PAUSE_SECONDS = 1


class Watch:
    """Tasks that were named are all checked, until all pass. Otherwise only the current one is."""

    def __init__(self, tracker: Tracker, named: list[Task], outcomes: list[Outcome]) -> None:
        self._tracker, self._coach, self._named = tracker, tracker.coach, named
        self._outcomes = {outcome.id: outcome for outcome in outcomes}
        self._task = named[0] if named else tracker.current()
        self._lab = self._coach.tasks(self._task.lab)
        self._recorded: str | None = None  # the record's current task, when last seen
        self._told: dict[str, str | None] = {}
        self._hint = self._scrolled = 0
        self._follow()

    def run(self) -> int:
        """Returns the exit status. Setting a task up may ask and print, so it leaves the screen."""
        while True:
            with full_screen(console) as screen:
                key = self._until_key(screen)
            if key == "n":
                self._move_on()
            if key not in {"n", "s"} or self._is_over():
                break
            self._tracker.turn_to(self._task)
            self._told |= set_up(self._coach, [self._task], yes=False)
            self._check()
        outcomes = [self._outcomes[task.id] for task in self._named or [self._task]]
        wording.show_outcomes(self._tracker.record, outcomes, [] if self._named else self._lab)
        if not self._named:
            say(tr("To go on: {command}", command=self._coach.command("next")))
        return int(any(outcome.status != "passed" for outcome in outcomes))

    def _until_key(self, screen: Screen) -> str | None:
        while not self._is_over():
            self._scrolled = screen.draw(self._head(), self._body(), self._foot(), self._scrolled)
            key = screen.key(PAUSE_SECONDS)
            if key in {"n", "s", "q"}:
                return key
            if key == "h":
                self._give_hint()
            elif key in {UP, DOWN}:
                self._scrolled += 1 if key == DOWN else -1
            elif key is None:
                self._check()
        return None

    def _is_over(self) -> bool:
        if self._named:
            return all(self._passes(task) for task in self._named)
        record = self._tracker.record
        return self._passes(self._task) and all(record.is_done(task.id) for task in self._lab)

    def _passes(self, task: Task) -> bool:
        return self._outcomes[task.id].status == "passed"

    def _check(self) -> None:
        for task in self._named or [self._task]:
            self._outcomes[task.id] = self._tracker.check(task)
        self._follow()

    def _follow(self) -> None:
        """Goes where `next` went in another terminal, and past a named task that passes."""
        record = self._tracker.record
        if record.current != self._recorded:
            self._recorded = record.current
            among = self._named or [self._tracker.current()]
            self._turn_to(next((it for it in among if it.id == record.current), self._task))
        if self._named and self._passes(self._task):
            failing = [task for task in self._named if not self._passes(task)]
            self._turn_to(min(failing, key=lambda it: record.is_done(it.id), default=self._task))

    def _move_on(self) -> None:
        self._tracker.turn_to(self._task)
        if (task := self._tracker.next(self._lab, skip=True)) is not None:
            if task.id not in {each.id for each in self._named}:
                self._named = []
            self._turn_to(task)

    def _turn_to(self, task: Task) -> None:
        if task.id == self._task.id:
            return
        if task.lab != self._task.lab:
            self._lab = self._coach.tasks(task.lab)
        self._task, self._hint, self._scrolled = task, 0, 0
        self._outcomes[task.id] = self._tracker.check(task)

    def _give_hint(self) -> None:
        """After the last comes the first again."""
        if total := len(self._task.hints):
            level = hints.next_level(self._task, self._coach.folder, self._coach.settings)
            self._hint = self._hint % total + 1 if self._hint else min(level, total)
            self._scrolled = 0

    def _head(self) -> list[wording.Paragraph]:
        record, ids = self._tracker.record, [task.id for task in self._lab]
        marks = "".join(
            ">" if it == self._task.id else "#" if record.is_done(it) else "." for it in ids
        )
        outcome = self._outcomes[self._task.id]
        status = f"{wording.status_label(outcome.status).plain}{wording.history(record, outcome)}"
        return [
            (f"{self._task.lab}  {wording.tally(record, ids)}  [{marks}]", "dim"),
            (wording.heading(self._task), "bold"),
            (status, wording.STYLES[outcome.status]),
        ]

    def _body(self) -> list[wording.Paragraph]:
        """What changes comes first, so that a long brief never pushes it out of view."""
        if self._passes(self._task):
            return [(tr("Press n for the next task."), "")]
        body = [(self._outcomes[self._task.id].message, "")]
        if self._hint:
            body.insert(0, (wording.hint_text(self._coach, self._task, self._hint), "cyan"))
        return body + wording.statement(self._coach, self._task, self._told.get(self._task.id))

    def _foot(self) -> str:
        return tr("h hint   n next task   s set up   ↑↓ scroll   q quit")

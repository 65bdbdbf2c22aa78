"""Keeps a learner's record as they go, and knows from it which task comes next."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from kindlab.claims import ids
from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.host import progress
from kindlab.learn import record
from kindlab.learn.coach import Coach, Outcome
from kindlab.learn.record import Record
from kindlab.learn.task import Solution, Task
from kindlab.text.translation import tr


@dataclass
class Tracker:
    coach: Coach
    _unsaved: Record | None = field(default=None, init=False)  # if the file cannot be used

    @property
    def record(self) -> Record:
        """Read each time, since another terminal may have changed it."""
        if not self._unsaved:
            try:
                return record.read(self.coach.folder.path)
            except UsageError as error:
                self._unsaved = _do_without(str(error), Record())
        return self._unsaved

    def check(self, task: Task) -> Outcome:
        outcome = self.coach.check(task)
        if outcome.status == "passed" and not self.record.is_done(task.id):
            self._change(Record.note_pass, task)
        return outcome

    def is_done(self, task: Task) -> bool:
        """By the record, or else as things stand. Without its cluster it is not."""
        with suppress(EnvironmentFailure):
            return self.record.is_done(task.id) or self.check(task).status == "passed"
        return False

    def turn_to(self, task: Task) -> None:
        self._change(Record.note_start, task)

    def current(self) -> Task:
        """The task that was last started, or else the one with which `next` would begin."""
        return self._last_started() or next(self._in_turn(None), None) or self.coach.tasks()[0]

    def current_lab(self) -> list[Task]:
        return self.coach.tasks(self.current().lab)

    def next(self, among: list[Task] | None = None, skip: bool = False) -> Task | None:
        """The current task until it is done, then the first after it that is not."""
        undone = (task for task in self._in_turn(among, skip) if not self.is_done(task))
        return next(undone, None)

    @contextmanager
    def solving(self, task: Task, solution: Solution) -> Iterator[None]:
        """A solution may do other tasks on the same files or namespace, which are marked too."""

        def is_touched(other: Task) -> bool:
            if other.namespace:
                is_there = self.coach.namespace_of(other) == self.coach.namespace_of(task)
                return is_there and bool(solution.commands)
            return bool(solution.files) and not other.questions

        lab = self.coach.tasks(task.lab)
        others = [it for it in lab if it.id != task.id and is_touched(it) and not self.is_done(it)]
        self._change(Record.note_solve, task)
        yield
        for other in others:
            if self.coach.check(other).status == "passed":
                self._change(Record.note_solve, other)
                self.check(other)

    def _last_started(self) -> Task | None:
        if current := self.record.current:
            with suppress(UsageError):  # it may be of another course, or renamed
                lab = self.coach.tasks(ids.lab_of(current))
                return next((task for task in lab if task.id == current), None)
        return None

    def _in_turn(self, among: list[Task] | None, skip: bool = False) -> Iterator[Task]:
        """Those not recorded as done: the current lab's from the current task on, then others."""
        known, last = self.record, self._last_started()
        own = among or (self.coach.tasks(last.lab) if last else [])
        place = next((n + skip for n, task in enumerate(own) if task.id == known.current), 0)
        yield from (it for it in [*own[place:], *own[:place]] if not known.is_done(it.id))
        if not among:
            rest = [it for it in self.coach.tasks() if not last or it.lab != last.lab]
            begun = {it.lab for it in rest if known.is_done(it.id)}
            translated = self.coach.language.translators
            rest.sort(key=lambda it: (it.lab not in begun, it.folder not in translated))
            yield from (it for it in rest if not known.is_done(it.id))

    def _change(self, note: Callable[[Record, str], None], task: Task) -> None:
        known = self.record
        if not self._unsaved:
            try:
                with record.changing(self.coach.folder.path) as stored:
                    note(stored, task.id)
                return
            except OSError as error:
                cause = tr("Your progress cannot be saved: {cause}", cause=error)
                self._unsaved = _do_without(cause, known)
        note(self._unsaved, task.id)


def _do_without(cause: str, known: Record) -> Record:
    progress.say(cause)
    return known

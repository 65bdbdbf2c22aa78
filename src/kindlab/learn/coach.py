"""Checks, starts, solves and finishes tasks for one learner: their folder and their cluster."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from kindlab.drive.api import ApiRefusal
from kindlab.drive.failures import Absent, Mismatch
from kindlab.errors import EnvironmentFailure, KindlabError, UsageError
from kindlab.host import progress
from kindlab.learn import answers, loading, scenes
from kindlab.learn.connection import Connection
from kindlab.learn.folder import Folder
from kindlab.learn.task import Blocked, Solution, Task, Unsolved
from kindlab.learn.work import Work
from kindlab.learn.workshop import Workshop
from kindlab.settings import Settings

if TYPE_CHECKING:
    from kindlab.supply.supplier import Supplier


@dataclass(frozen=True)
class Outcome:
    id: str
    status: Literal["passed", "failed", "blocked"]
    message: str


@dataclass
class Coach:
    labs: Path
    folder: Folder
    settings: Settings
    connect: Callable[[], Connection]
    namespace: str | None = None  # instead of the lesson's
    flags: Sequence[str] = ()  # with which the learner's next command finds the same work

    @cached_property
    def connection(self) -> Connection:
        return self.connect()

    def namespace_of(self, task: Task) -> str:
        base = self.namespace or task.namespace or ""
        return f"{base}-{task.name}"[:63].rstrip("-") if task.make_scene else base

    def command(self, verb: str, *words: str) -> str:
        return shlex.join(["kindlab", verb, *words, *self.flags])

    def words(self, task: Task, text: str) -> str:
        return text.replace("{namespace}", self.namespace_of(task))

    def check(self, task: Task) -> Outcome:
        """Reads only. A cluster that fails raises, since that says nothing about the work."""
        with self._explained():
            try:
                task.check(self._work(task, offline=True))
            except Unsolved as unsolved:
                return Outcome(task.id, "failed", str(unsolved))
            except Blocked as blocked:
                return Outcome(task.id, "blocked", str(blocked))
            except Absent as absent:
                look = f"`{self.command('hint', task.id)}`"
                return Outcome(task.id, "failed", str(Unsolved(task.title, str(absent), look)))
        return Outcome(task.id, "passed", task.title)

    def is_started(self, task: Task) -> bool:
        with self._explained():
            return self._facts(task) is not None

    def start(self, task: Task) -> None:
        if (build := task.make_scene) and not self.is_started(task):
            with self._explained(), progress.step(f"Setting the scene for {task.id}"):
                workshop = self._workshop(task, facts={})
                scenes.make(workshop.api, task.id, lambda: build(workshop))
        if task.questions and not answers.lay_out(task, self.folder):
            progress.say(f"Your {answers.FILE} was left as it is. Add this to it:")
            progress.say(answers.section_text(task, {}))

    def solution(self, task: Task, *, to_apply: bool = True) -> Solution:
        if not task.solve:
            raise UsageError(
                f"{task.id} has no solution.", f"Try `{self.command('hint', task.id)}`."
            )
        with self._explained():
            return task.solve(replace(self._workshop(task), may_hand_over=to_apply))

    def apply(self, task: Task, solution: Solution) -> None:
        renamed = {}
        for name, text in solution.files.items():
            renamed[name] = self.folder.add(name, text).name
            beside = "" if Path(renamed[name]).stem == Path(name).stem else f", beside your {name}"
            progress.say(f"Wrote {renamed[name]}{beside}")
        if solution.answers and not answers.lay_out(task, self.folder, solution.answers):
            progress.say(f"Your own answers in {answers.FILE} were left as they are.")
        with self._explained():
            for command in solution.commands:
                shell = replace(self._workshop(task).shell, folder=self.folder.path)
                with progress.step(command):
                    shell.run([renamed.get(word, word) for word in shlex.split(command)])

    def finish(self, task: Task) -> list[str] | None:
        with self._explained():
            return scenes.remove(self.connection.api.within(self.namespace_of(task)))

    def _facts(self, task: Task) -> dict[str, str] | None:
        if not task.make_scene:
            return {}
        return scenes.facts(self.connection.reader.within(self.namespace_of(task)))

    def _work(self, task: Task, offline: bool, facts: dict[str, str] | None = None) -> Work:
        if facts is None and (facts := self._facts(task)) is None:
            raise Blocked(f"It has no scene yet. Run: {self.command('start', task.id)}")
        settings = replace(self.settings, offline=True) if offline else self.settings
        reader, supplier = (lambda: self.connection.reader), (lambda: _supplier(settings))
        return Work(task, self.folder, self.namespace_of(task), facts, reader, supplier)

    def _workshop(self, task: Task, facts: dict[str, str] | None = None) -> Workshop:
        connection = self.connection if task.namespace else None
        manifests = self.labs.parent / "manifests" / task.folder.name
        work = self._work(task, offline=False, facts=facts)
        return Workshop(**vars(work), connection=connection, manifests=manifests)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ApiRefusal as refusal:
            raise self.connection.explained(refusal) from None
        except (Mismatch, Absent) as failure:
            raise EnvironmentFailure(
                f"In the context {self.connection.context}: {failure}"
            ) from None
        except (Blocked, Unsolved) as obstacle:
            raise UsageError(str(obstacle)) from None
        except KindlabError:
            raise
        except Exception as slip:
            if isinstance(slip, OSError) or not (place := loading.place_of(slip, self.labs)):
                raise
            raise KindlabError(
                f"The lab failed at {place}: {type(slip).__name__}: {slip}",
                "That says nothing about your work. Please tell the course's maintainers.",
            ) from None


@cache
def _supplier(settings: Settings) -> "Supplier":
    from kindlab.supply.supplier import Supplier  # most checks can spare its imports

    return Supplier(settings)

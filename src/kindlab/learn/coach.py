"""Checks, starts, solves and finishes tasks for one learner: their folder and their cluster."""

import shlex
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from kindlab.drive.api import ApiRefusal
from kindlab.drive.failures import Absent, Mismatch
from kindlab.errors import EnvironmentFailure, KindlabError, UsageError
from kindlab.host import progress
from kindlab.learn import answer_sheet, loading, scenes
from kindlab.learn.connection import Connection
from kindlab.learn.folder import ANSWERS, Folder
from kindlab.learn.languages import Language
from kindlab.learn.task import Blocked, Solution, Task, Unproven, Unsolved, find
from kindlab.learn.work import Work
from kindlab.learn.workshop import Workshop
from kindlab.settings import Settings
from kindlab.text.translation import filled, tr

if TYPE_CHECKING:
    from kindlab.supply.supplier import Supplier


@dataclass(frozen=True)
class Outcome:
    id: str
    status: Literal["passed", "failed", "blocked"]
    message: str
    can_be_solved: bool = True


@dataclass
class Coach:
    labs: Path
    folder: Folder
    settings: Settings
    connect: Callable[[], Connection]
    namespace: str | None = None  # instead of the lesson's
    flags: Sequence[str] = ()  # with which the learner's next command finds the same work
    language: Language = field(default_factory=Language)
    _tasks: dict[str, list[Task]] = field(default_factory=dict, init=False)

    def tasks(self, lab: str = "") -> list[Task]:
        """Of that lab, or of all. They are kept, since finding them imports the labs anew."""
        if lab not in self._tasks:
            self._tasks[lab] = find(self.labs, [lab] if lab else [])
        return self._tasks[lab]

    @cached_property
    def connection(self) -> Connection:
        return self.connect()

    def namespace_of(self, task: Task) -> str:
        """A scene has one of its own, which a learner may well give as --namespace."""
        base = self.namespace or task.namespace or ""
        if not task.make_scene or (self.namespace or "").endswith(f"-{task.name}"):
            return base
        return f"{base}-{task.name}"[:63].rstrip("-")

    def command(self, verb: str, *words: str) -> str:
        return shlex.join(["kindlab", verb, *words, *self.flags])

    def words(self, task: Task, text: str) -> str:
        return filled(text, {"namespace": self.namespace_of(task)})

    def check(self, task: Task) -> Outcome:
        """Reads only. A cluster that fails raises, since that says nothing about the work."""
        with self._explained():
            try:
                task.check(self._work(task, offline=True))
            except Unsolved as unsolved:
                return Outcome(task.id, "failed", str(unsolved))
            except Blocked as blocked:
                # A file can be written, even if nothing can judge it.
                can_be_solved = isinstance(blocked, Unproven) or not task.namespace
                return Outcome(task.id, "blocked", str(blocked), can_be_solved)
            except Absent as absent:
                look = f"`{self.command('hint', task.id)}`"
                return Outcome(task.id, "failed", str(Unsolved(task.title, str(absent), look)))
        return Outcome(task.id, "passed", task.title)

    def is_started(self, task: Task) -> bool:
        with self._explained():
            return self._facts(task) is not None

    def start(self, task: Task) -> str | None:
        """Returns what the task's preparation has to tell."""
        if (build := task.make_scene) and not self.is_started(task):
            with self._explained(), progress.step(tr("Setting the scene for {task}", task=task.id)):
                workshop = self._workshop(task, facts={})
                scenes.make(workshop.api, task.id, lambda: build(workshop))
        if task.questions and not answer_sheet.lay_out(task, self.folder):
            progress.say(tr("Your {file} was left as it is. Add this to it:", file=ANSWERS))
            progress.say(answer_sheet.section_text(task, {}))
        with self._explained():
            at_home = self._workshop(task, facts={}, in_cluster=False)
            for name in task.files:
                at_home.hand_over(name)
            return task.prepare(at_home) if task.prepare else None

    def solution(self, task: Task, *, to_apply: bool = True) -> Solution:
        if not task.solve:
            raise UsageError(
                tr("{task} has no solution.", task=task.id),
                tr("Try `{command}`.", command=self.command("hint", task.id)),
            )
        with self._explained():
            return task.solve(replace(self._workshop(task), may_hand_over=to_apply))

    def apply(self, task: Task, solution: Solution) -> None:
        renamed = {}
        for name, text in solution.files.items():
            renamed[name] = self.folder.add(name, text).name
            if Path(renamed[name]).stem == Path(name).stem:
                progress.say(tr("Wrote {file}", file=renamed[name]))
            else:
                progress.say(tr("Wrote {file}, beside your {own}", file=renamed[name], own=name))
        if solution.answers and not answer_sheet.lay_out(task, self.folder, solution.answers):
            progress.say(tr("Your own answers in {file} were left as they are.", file=ANSWERS))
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
            start = self.command("start", task.id)
            raise Blocked(tr("It has no scene yet. Run: {command}", command=start))
        settings = self.settings
        if offline:
            settings = replace(settings, offline=True, why_offline="a check downloads nothing")
        reader, supplier = (lambda: self.connection.reader), (lambda: _supplier(settings))
        namespace, scratch = self.namespace_of(task), Path(self._scratch.name)
        return Work(task, self.folder, namespace, facts, reader, supplier, scratch, self.command)

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="kindlab-")

    def close(self) -> None:
        self._scratch.cleanup()

    def _workshop(
        self, task: Task, facts: dict[str, str] | None = None, in_cluster: bool = True
    ) -> Workshop:
        connection = self.connection if task.namespace and in_cluster else None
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
                tr(
                    "In the context {context}: {failure}",
                    context=self.connection.context,
                    failure=failure,
                )
            ) from None
        except (Blocked, Unsolved) as obstacle:
            raise UsageError(str(obstacle)) from None
        except KindlabError:
            raise
        except Exception as slip:
            if isinstance(slip, OSError) or not (place := loading.place_of(slip, self.labs)):
                raise
            raise KindlabError(
                tr(
                    "The lab failed at {place}: {error}",
                    place=place,
                    error=f"{type(slip).__name__}: {slip}",
                ),
                tr("That says nothing about your work. Please tell the course's maintainers."),
            ) from None


@cache
def _supplier(settings: Settings) -> "Supplier":
    from kindlab.supply.supplier import Supplier  # most checks can spare its imports

    return Supplier(settings)

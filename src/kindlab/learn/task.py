"""A task: its words, its check, its solution and, if it mends something, its scene."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kindlab.claims import catalogue
from kindlab.errors import UsageError

if TYPE_CHECKING:
    from kindlab.learn.work import Work
    from kindlab.learn.workshop import Workshop

Check = Callable[["Work"], None]
Scene = Callable[["Workshop"], Mapping[str, str] | None]
Solver = Callable[["Workshop"], "Solution"]


class Unsolved(Exception):
    """The work is not done yet."""

    def __init__(self, expected: str, found: str, look: str) -> None:
        super().__init__(f"Expected: {expected}\nFound: {found}\nNext: {look}")
        self.expected = expected
        self.found = found
        self.look = look


class Blocked(Exception):
    """The work cannot be judged yet. The message says what to do first."""


def expect(holds: object, expected: str, *, found: str, look: str) -> None:
    if not holds:
        raise Unsolved(expected, found, look)


@dataclass(frozen=True)
class Solution:
    why: str
    commands: Sequence[str] = ()  # of kubectl or helm, with no pipes; run in the learner's folder
    files: Mapping[str, str] = field(default_factory=dict)
    answers: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Task:
    id: str
    title: str
    brief: str
    hints: Sequence[str]
    namespace: str | None
    questions: Mapping[str, str]
    check: Check
    make_scene: Scene | None = None
    solve: Solver | None = None

    @property
    def lab(self) -> str:
        return self.id.partition("/")[0]

    @property
    def name(self) -> str:
        return self.id.partition("/")[2]

    def scene(self, function: Scene) -> Scene:
        """Marks what `start` runs. The facts that it returns come back as `work.facts`."""
        self.make_scene = function
        return function

    def solution(self, function: Solver) -> Solver:
        """Marks what works out the solution. It only reads: `solve` shows, asks, then applies."""
        self.solve = function
        return function


def task(
    title: str,
    *,
    brief: str,
    hints: Sequence[str],
    namespace: str | None = None,
    questions: Mapping[str, str] | None = None,
) -> Callable[[Check], Task]:
    """Makes a function the check of a task, whose id is its lab's folder and its name.

    `namespace` is the lesson's, and None if the task needs no cluster. A task with a scene gets
    a namespace of its own, named after that one. `{namespace}` in the brief and hints is filled in.
    """

    def make(check: Check) -> Task:
        lab = Path(inspect.getfile(check)).parent.name
        task_id = f"{lab}/{check.__name__}".replace("_", "-")
        return Task(
            task_id, title, inspect.cleandoc(brief), hints, namespace, questions or {}, check
        )

    return make


def find(labs: Path, wanted: Collection[str]) -> list[Task]:
    """The tasks of the given labs and ids, in the order of their lessons, or all of them."""
    modules = catalogue.modules(labs, "*/tasks*.py").values()
    found = {t.id: t for module in modules for t in vars(module).values() if isinstance(t, Task)}
    if not found:
        raise UsageError(f"{labs} holds no tasks.", "They belong in LAB/tasks.py under it.")
    chosen = catalogue.matching(found, wanted, "task", "`kindlab tasks` shows them all.")
    return [found[task_id] for task_id in chosen]

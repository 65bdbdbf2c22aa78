"""A task: its words, its check, its solution and, if it mends something, its scene."""

import inspect
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kindlab.claims import ids
from kindlab.errors import UsageError
from kindlab.learn import loading
from kindlab.text.translation import tr

if TYPE_CHECKING:
    from kindlab.learn.work import Work
    from kindlab.learn.workshop import Workshop

Check = Callable[["Work"], None]
Scene = Callable[["Workshop"], Mapping[str, str] | None]
Preparation = Callable[["Workshop"], str | None]
Solver = Callable[["Workshop"], "Solution"]
# Under this name a module lists its tasks, even one whose name a later one has taken.
_DECLARED = "__kindlab_tasks__"


class Unsolved(Exception):
    """The work is not done yet."""

    def __init__(self, expected: str, found: str, look: str) -> None:
        super().__init__(expected, found, look)
        self.expected = expected
        self.found = found
        self.look = look

    def __str__(self) -> str:
        return tr("Expected: {expected}\nFound: {found}\nNext: {look}", **vars(self))


class Unreadable(Unsolved):
    """An answer or a file cannot be read, which does not make it wrong."""

    def __init__(self, found: str, accepted: str, look: str = "") -> None:
        super().__init__(accepted, found, look)

    def __str__(self) -> str:
        said = tr("I could not read this: {found}\nAccepted: {expected}", **vars(self))
        return "\n".join([said, tr("Next: {look}", look=self.look)]) if self.look else said


class Blocked(Exception):
    """The work cannot be judged yet. The message says what to do first."""


class Unproven(Blocked):
    """The evidence of the work has gone. Doing it again, as `solve` can, brings it back."""


def expect(holds: object, expected: str, *, found: str, look: str) -> None:
    """Raises `Unsolved` unless it holds. `look` says what to look at next."""
    if not holds:
        raise Unsolved(expected, found, look)


@dataclass(frozen=True)
class Solution:
    """What `solve` shows and applies. Commands have no pipes, and name their namespace."""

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
    prepare: Preparation | None = None
    files: Sequence[str] = ()
    errata: Mapping[str, str] = field(default_factory=dict)

    @property
    def lab(self) -> str:
        return ids.lab_of(self.id)

    @property
    def name(self) -> str:
        return ids.name_of(self.id)

    @property
    def folder(self) -> Path:
        """Its lab's, whose name may have underscores where the id has hyphens."""
        return loading.lab_folder(self.check)

    def scene(self, function: Scene) -> Scene:
        """Marks what `start` runs. The facts that it returns come back as `work.facts`."""
        self.make_scene = function
        return function

    def preparation(self, function: Preparation) -> Preparation:
        """Marks what each `start` runs to fill the learner's folder. Its text is shown to them."""
        self.prepare = function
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
    files: Sequence[str] = (),
    errata: Mapping[str, str] | None = None,
) -> Callable[[Check], Task]:
    """Makes a function the check of a task, whose id is its lab's folder and its name.

    `namespace` is the lesson's, and None if the task needs no cluster. A task with a scene gets
    a namespace of its own, named after that one. `{namespace}` in the brief and hints is filled in.
    `files` are the lab's manifests that `start` hands over. `errata` has, by the name of its
    claim, what to tell of each error of the lesson that the learner is about to meet.
    """

    def make(check: Check) -> Task:
        made = Task(
            ids.made_of(loading.lab_folder(check), check.__name__),
            tr(title),
            tr(_unwrapped(brief)),
            [tr(hint) for hint in hints],
            namespace,
            {key: tr(question) for key, question in (questions or {}).items()},
            check,
            files=files,
            errata={name: tr(told) for name, told in (errata or {}).items()},
        )
        check.__globals__.setdefault(_DECLARED, []).append(made)
        return made

    return make


def find(labs: Path, wanted: Collection[str]) -> list[Task]:
    """The tasks of the given labs and ids, in the order of their lessons, or all of them."""
    only = {ids.lab_of(name) for name in wanted}
    found: dict[str, Task] = {}
    modules = loading.modules(labs, only)
    for module in modules.ordered:
        for each in vars(module).get(_DECLARED, []):
            if (other := found.setdefault(each.id, each)) is not each:
                raise UsageError(
                    f"{_at(each)}: {_at(other)} is the task {each.id} too.", "Rename one."
                )
        found |= {t.id: t for t in vars(module).values() if isinstance(t, Task)}
    for helper in modules.helpers:
        for each in vars(helper).get(_DECLARED, []):
            if found.get(each.id) is not each:
                raise UsageError(
                    f"{_at(each)}: the task {each.id} has no place in its lab's order.",
                    "Add its module to ORDER in tasks/__init__.py.",
                )
    if not found:
        raise UsageError(
            f"{labs} holds no tasks.",
            "They belong in LAB/tasks.py or a package LAB/tasks/ under it.",
        )
    ids.check_known(wanted, found, "task", "`kindlab tasks` shows them all.")
    return [each for each in found.values() if not wanted or ids.is_among(each.id, wanted)]


def _unwrapped(brief: str) -> str:
    """Its lines joined, for the terminal to wrap. Indented lines and lists keep theirs."""
    return re.sub(r"(?m)^(\S.*)\n(?![\s*-]\s|\s|\d+\. )", r"\1 ", inspect.cleandoc(brief))


def _at(declared: Task) -> str:
    code = inspect.unwrap(declared.check).__code__
    return f"{code.co_filename}:{code.co_firstlineno}"

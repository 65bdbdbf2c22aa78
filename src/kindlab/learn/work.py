"""What a check may look at: the learner's files and answers, and their cluster, read-only."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from kindlab.drive import releases
from kindlab.drive.api import Api
from kindlab.drive.objects import Fields
from kindlab.learn import answers, yaml_file
from kindlab.learn.folder import Folder
from kindlab.learn.task import Task, Unsolved

if TYPE_CHECKING:
    from kindlab.supply.supplier import Supplier


@dataclass
class Work:
    task: Task
    folder: Folder
    namespace: str
    facts: Mapping[str, str]  # what the task's scene returned
    _reader: Callable[[], Api]
    _supplier: Callable[[], "Supplier"]

    @cached_property
    def api(self) -> Api:
        return self._reader().within(self.namespace)

    @cached_property
    def answers(self) -> yaml_file.Mapping:
        return answers.of(self.task, self.folder)

    @property
    def supplier(self) -> "Supplier":
        """The pins and the cache. For a check it is offline."""
        return self._supplier()

    @property
    def start_again(self) -> str:
        """Advice for a learner who has spoilt the task's scene."""
        return f"Start again: `kindlab finish {self.task.id}`, then `kindlab start {self.task.id}`."

    def get(self, kind: str, name: str, look: str = "") -> Fields:
        """An object that the task calls for."""
        if (found := self.api.find(kind, name)) is None:
            raise Unsolved(
                f"the {kind} {name} in the namespace {self.namespace}",
                "none",
                look or f"`kubectl get {kind} -A` shows whether it went to another namespace.",
            )
        return found

    def release(self, name: str) -> list[Fields]:
        """The stored revisions of a Helm release that the task calls for, oldest first."""
        if not (revisions := releases.revisions(self.api, name)):
            raise Unsolved(
                f"the release {name} in the namespace {self.namespace}",
                "none",
                "`helm list -A` shows whether it went to another namespace.",
            )
        return revisions

"""What a check may look at: the learner's files and answers, and their cluster, read-only."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from kindlab.drive import releases
from kindlab.drive.api import Api
from kindlab.drive.objects import Fields
from kindlab.learn import answers, yaml_file
from kindlab.learn.folder import Folder
from kindlab.learn.task import Task, Unsolved

if TYPE_CHECKING:
    from kindlab.supply.artifacts import Chart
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
    def helm_setting(self) -> str:
        """The Helm that the learner asked for, such as "3" or "3.19.0", or "" if they did not."""
        return (self.supplier.settings.helm or "").removeprefix("v")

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

    def revisions(self, name: str) -> list[Fields]:
        """The stored revisions of a Helm release, oldest first, or none if it is missing."""
        return releases.revisions(self.api, name)

    def release(self, name: str) -> list[Fields]:
        """The stored revisions of a Helm release that the task calls for, oldest first."""
        if not (revisions := self.revisions(name)):
            raise Unsolved(
                f"the release {name} in the namespace {self.namespace}",
                "none",
                "`helm list -A` shows whether it went to another namespace.",
            )
        return revisions

    def chart(self, name: str) -> "Chart":
        """A pinned chart, or what stands in for it. A check never downloads it."""
        return self.supplier.chart(name)

    def chart_overrides(self, name: str) -> tuple[str, ...]:
        """Helm arguments that the image loaded for that chart calls for."""
        return self.supplier.chart_overrides(name)

    def bundle(self, name: str) -> list[Path]:
        """A pinned set of files, such as CRDs."""
        return self.supplier.bundle(name)

    def pinned_chart_version(self, name: str) -> str:
        return self.supplier.pins.charts[name].version

    def pinned_bundle_version(self, name: str) -> str:
        return self.supplier.pins.bundles[name].version

"""A page's plan, as plain data."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from kindlab.course.schema import ChartPin
from kindlab.pages.plan.effects import Effects, effects_of
from kindlab.pages.read.page_file import PageFile
from kindlab.pages.read.session import Line


class Action(StrEnum):
    RUN = "run"
    WRITE = "write"
    SKIP = "skip"


@dataclass(eq=False)
class Step:
    line: int
    command: str  # for a file, its path
    action: Action = Action.RUN
    reason: str = ""
    is_blocked: bool = False  # skipped for what this machine lacks, and not for what it is
    is_block: bool = False  # a whole block, such as a part of a file, and no command
    shown: list[Line] = field(default_factory=list)
    shares_output: int = 0  # with this many commands before it, in one later block
    content: str = ""  # of the file that it writes
    reads: str = ""  # the text of the files that it reads, as far as the plan knows them
    changes: set[str] = field(default_factory=set)  # the names of objects, files and variables
    is_opaque: bool = False  # it may change things that it does not name
    images: list[str] = field(default_factory=list)
    may_fail: bool = False  # the prose says so
    must_fail: bool = False
    time_limit: int | None = None
    is_alternative: bool = False
    exercise: int = 0  # the folded solution that it stands in

    @property
    def effects(self) -> Effects:
        return effects_of("" if self.is_block else self.command)

    @property
    def shown_text(self) -> str:
        return "\n".join(line.text for line in self.shown)

    def skip(self, reason: str, *, is_blocked: bool = False) -> None:
        if self.action != Action.SKIP:
            self.action, self.reason, self.is_blocked = Action.SKIP, reason, is_blocked


@dataclass(eq=False)
class Page:
    file: PageFile
    title: str = ""
    steps: list[Step] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    after: "Page | None" = None
    copies: dict[str, Path] = field(default_factory=dict)  # by their paths from the page's folder
    addresses: dict[str, Path] = field(default_factory=dict)  # those that [urls] maps
    charts: dict[str, ChartPin] = field(default_factory=dict)  # that its terminal can serve
    missing_images: set[str] = field(default_factory=set)  # which it means to be

    @property
    def id(self) -> str:
        return self.file.id

    @property
    def sequence(self) -> list["Page"]:
        """The pages that it continues, and itself."""
        return [*(self.after.sequence if self.after else []), self]

    @property
    def images(self) -> list[str]:
        found = (image for step in self.steps if step.action == Action.RUN for image in step.images)
        return sorted(set(found) - self.missing_images)

    @property
    def texts(self) -> list[str]:
        """Of its files and heredocs."""
        return [it for s in self.steps for it in (s.content, s.reads, *s.effects.script.heredocs)]

    @property
    def has_commands(self) -> bool:
        return any(not step.is_block for step in self.steps)

    def calls_any_of(self, programs: Collection[str]) -> bool:
        return any(not step.effects.programs.isdisjoint(programs) for step in self.steps)

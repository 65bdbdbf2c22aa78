"""The lessons that are at hand, which may be none."""

import os
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

from kindlab.claims.ids import PAGE_SUFFIXES
from kindlab.course.course import load
from kindlab.errors import UsageError
from kindlab.lessons.text import LessonText, Passage
from kindlab.pages.library import Library
from kindlab.pages.plan.neighbours import files_under
from kindlab.resources import BUILT_IN_COURSE
from kindlab.settings import Settings

_SUFFIXES = (".txt", ".text", *PAGE_SUFFIXES)
_MOST_FILES = 2000


class Lessons:
    def __init__(self, root: Path, paths: Iterable[Path]) -> None:
        self.root = root
        self._unread = paths
        self._texts: dict[str, LessonText] = {}

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """Those of --lessons, or of kindlab.toml's `lessons`, or else the course's own pages."""
        course = load(settings.course)
        if given := settings.lessons or course.own.says.lessons:
            return cls(Path(given), files_under(Path(given)) if Path(given).is_dir() else [])
        return cls(
            course.root, [] if settings.course == BUILT_IN_COURSE else Library(course).listed
        )

    @cached_property
    def paths(self) -> dict[str, Path]:
        texts = (path for path in self._unread if path.name.lower().endswith(_SUFFIXES))
        if len(found := list(islice(texts, _MOST_FILES + 1))) > _MOST_FILES:
            cause = f"{self.root} holds more than {_MOST_FILES} text files."
            raise UsageError(cause, "Name the folder of the lessons alone.")
        return {os.path.relpath(path, self.root): path for path in sorted(found)}

    def require(self) -> Self:
        if not self.paths:
            raise UsageError(
                f"No lesson is at hand: there is no {', '.join(_SUFFIXES)} file to read as one.",
                'Give their folder with --lessons DIR, or as lessons = "DIR" in kindlab.toml.',
            )
        return self

    def text(self, name: str) -> LessonText:
        if name not in self._texts:
            self._texts[name] = LessonText.read(self.paths[name], name)
        return self._texts[name]

    def find(self, fingerprint: str, file: str, line: int, *, may_move: bool) -> Passage | None:
        """In that file, as near to that line as can be, or else in another."""
        others = [name for name in self.paths if name != file and may_move]
        for name in [file, *others] if file in self.paths else others:
            if found := self.text(name).find(fingerprint):
                return min(found, key=lambda passage: abs(passage.line - line))
        return None

    def has_twin(self, passage: Passage) -> bool:
        others = (name for name in self.paths if name != passage.file)
        return any(self.text(name).find(passage.fingerprint) for name in others)

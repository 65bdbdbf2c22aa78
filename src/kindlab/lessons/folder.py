"""The lessons that are at hand, which may be none."""

import os
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

from kindlab.claims.ids import PAGE_SUFFIXES
from kindlab.course.course import Course, load
from kindlab.errors import UsageError
from kindlab.lessons.text import LessonText, Passage
from kindlab.pages.library import Library
from kindlab.pages.plan.neighbours import files_under
from kindlab.resources import BUILT_IN_COURSE
from kindlab.settings import Settings

SUFFIXES = (".txt", ".text", *PAGE_SUFFIXES)
_MOST_FILES = 2000


class Lessons:
    """Those of --lessons, or of kindlab.toml's `lessons`, or else the course's own pages."""

    def __init__(self, settings: Settings) -> None:
        """Nothing is read until a passage is looked for."""
        self._settings = settings
        self._texts: dict[str, LessonText] = {}

    @property
    def root(self) -> Path:
        return self._folder or self._course.root

    @cached_property
    def paths(self) -> dict[str, Path]:
        """By their names, which are their paths from the root."""
        texts = (path for path in self._files() if path.name.lower().endswith(SUFFIXES))
        if len(found := list(islice(texts, _MOST_FILES + 1))) > _MOST_FILES:
            cause = f"{self.root} holds more than {_MOST_FILES} text files."
            raise UsageError(cause, "Name the folder of the lessons alone.")
        return {os.path.relpath(path, self.root): path for path in sorted(found)}

    def require(self) -> Self:
        if not self.paths:
            raise UsageError(
                f"No lesson is at hand: there is no {', '.join(SUFFIXES)} file to read as one.",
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

    @cached_property
    def _course(self) -> Course:
        return load(self._settings.course)

    @property
    def _folder(self) -> Path | None:
        given = self._settings.lessons or self._course.own.says.lessons
        return Path(given).resolve() if given else None

    def _files(self) -> Iterable[Path]:
        if self._folder:
            return files_under(self._folder) if self._folder.is_dir() else []
        # The built-in course's pages only follow its lessons.
        return [] if self._settings.course == BUILT_IN_COURSE else Library(self._course).listed

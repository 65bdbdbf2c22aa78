"""Chooses the files that are copied for a page: those beside it, and those that it names."""

import os
import re
from collections.abc import Iterable, Iterator
from os.path import normpath
from pathlib import Path

from kindlab.errors import UsageError
from kindlab.pages.plan import arguments
from kindlab.pages.plan.effects import Effects
from kindlab.pages.plan.folder import Folder
from kindlab.pages.plan.model import Page
from kindlab.pages.read.page_file import SUFFIXES, PageFile

MOST_FILES, MOST_BYTES = 2000, 50 << 20
_SMALL = 1 << 20
_PATH = re.compile(r"[\w.*][\w./*+@-]{0,200}")
_KUSTOMIZE_BASE = re.compile(r"^ *- +(\.\./[\w./-]*\w)/?\s*$", re.MULTILINE)

Download = tuple[Path, int]  # with its size


class Neighbours:
    def __init__(self, page: Page, folder: Folder) -> None:
        self._page, self._folder = page, folder
        self._working = "."  # as far as `cd` can be followed
        self._sought: set[str] = set()
        self._bytes = 0

    def add_downloads(self, found: Iterable[Download]) -> None:
        for path, size in found:
            self._copy(path.name, path, size)

    def add_named_by(self, effects: Effects) -> None:
        for call in effects.script.calls:
            words = [word.rpartition("=")[2] for word in call.words]
            if call.program in {"kubectl", "helm"}:  # an object may be named like a folder
                words = [*arguments.of(call).files, *(word for word in words if "/" in word)]
            elif call.program != "cd":  # as in `jq .`
                words = [word for word in words if word.strip("./")]
            for word in words if call.program != "mkdir" else ():
                if _PATH.fullmatch(word) and (call.program != "cd" or word.strip("./")):
                    self._add(self._place(word))
            if call.program == "cd":
                self._working = self._place(call.words[-1])

    def has(self, name: str) -> bool:
        return bool(self._copies_at(self._place(name)))

    def text_of(self, name: str) -> str:
        places, texts = [self._place(name)], []
        for place in places:  # which grows by the bases of a kustomization
            texts.append(text_of(self._copies_at(place)))
            for base in {normpath(f"{place}/{it}") for it in _KUSTOMIZE_BASE.findall(texts[-1])}:
                if base not in places:
                    self._add(base)
                    places.append(base)
        return "\n---\n".join(texts)

    def _place(self, name: str) -> str:
        """A pattern stands for its folder."""
        return normpath(f"{self._working}/{re.sub(r'[^/]*[*].*', '', name)}")

    def _copies_at(self, place: str) -> list[Path]:
        copies = self._page.copies.items()
        return [path for at, path in copies if place == "." or f"{at}/".startswith(f"{place}/")]

    def _add(self, place: str) -> None:
        """Pages also give paths from the root of their repository."""
        if place.partition("/")[0] in self._folder.made - {".", ".."}:
            return  # what lies there already is the lesson's solution
        if place in self._sought:
            return
        self._sought.add(place)
        for base in self._page.file.folders_upwards:
            if self._page.file.may_read(source := Path(normpath(base / place))):
                for path in files_under(source):
                    at = normpath(place / path.relative_to(source))
                    if at not in self._page.copies and _is_file(path, self._page.file):
                        self._copy(at, path, path.stat().st_size)
                return

    def _copy(self, place: str, path: Path, size: int) -> None:
        if place in self._page.copies:
            return
        self._page.copies[place] = path
        self._bytes += size
        if len(self._page.copies) > MOST_FILES or self._bytes > MOST_BYTES:
            raise UsageError(
                f"The files that {self._page.id} names or has beside it pass the limit of "
                f"{MOST_FILES} files and {MOST_BYTES >> 20} MB, at {place}.",
                "Give the page a folder of its own, with only what it uses.",
            )


def downloads(file: PageFile, targets: Iterable[str]) -> list[Download]:
    """The small files among these, which a reader saves into the folder where they work."""
    paths = (file.path.parent / target for target in targets if not target.endswith(SUFFIXES))
    found = ((path, path.stat().st_size) for path in paths if _is_file(path, file))
    return [(path, size) for path, size in found if size < _SMALL]


def files_beside(file: PageFile) -> list[Download]:
    return downloads(file, sorted(os.listdir(file.path.parent)))  # noqa: PTH208 (names suffice)


def _is_file(path: Path, file: PageFile) -> bool:
    return file.may_read(path) and path.is_file() and os.access(path, os.R_OK)


def files_under(source: Path) -> Iterator[Path]:
    """Itself, if it is a file. Links to folders are not followed."""
    if source.is_file():
        yield source
    for folder, folders, names in os.walk(source):
        folders[:] = sorted(name for name in folders if not is_passed_over(name))
        yield from (Path(folder, name) for name in sorted(names))


def is_passed_over(folder: str) -> bool:
    return folder.startswith(".") or folder == "node_modules"


def text_of(files: Iterable[Path]) -> str:
    """Of the manifests and scripts among them."""
    wanted = (file for file in files if file.suffix in {".yaml", ".yml", ".json", ".sh"})
    small = (file for file in wanted if file.is_file() and file.stat().st_size < _SMALL)
    return "\n---\n".join(file.read_text("utf-8-sig", "replace") for file in small)

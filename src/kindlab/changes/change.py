"""The files that have changed, looked up by any path that leads to them, links included."""

import os
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

from kindlab.changes.git import Repository
from kindlab.course.toml_file import Table, TomlFile
from kindlab.pages.plan.neighbours import is_passed_over

LONGEST_PATH = 250  # a longer word of a command or a program is taken for something else
_MOST_LINKS = 8  # in a row, which also ends a circle of them


class Change:
    def __init__(self, ref: str, folder: Path) -> None:
        """Of the repository around that folder, since its history parted from that of `ref`."""
        self._repository = Repository.around(folder)
        self.base = self._repository.merge_base(ref)
        self._under: dict[Path, list[Path]] = defaultdict(list)
        self._files = set(changed := self._repository.changed_since(self.base))
        for file in changed:
            for parent in file.parents:
                self._under[parent].append(file)
        self._followed = cache(self._follow)
        self._at = cache(lambda path: list(self._find(path, _MOST_LINKS)))
        self._text_at = cache(self._repository.text_at)

    def at(self, *paths: Path | str) -> list[Path]:
        """The changed files that are at those paths or under them, spelled as those paths are."""
        return [file for path in paths for file in self._at(Path(os.path.normpath(path)))]

    def why(self, files: Iterable[Path]) -> str:
        """Names the first of these changed files, if there is one."""
        for file in files:
            what = "has changed" if os.path.lexists(file) else "has gone"
            return f"{os.path.relpath(file, self._repository.top)} {what}"
        return ""

    def is_only_of(self, files: set[Path]) -> bool:
        return self._files <= files

    def can_tell(self, file: Path) -> bool:
        real = file.resolve()
        is_within = real.is_relative_to(self._repository.top)
        return is_within and self._ignored.isdisjoint([real, *real.parents])

    def text_before(self, file: Path) -> str:
        """Empty if it was not there."""
        return self._text_at(self.base, self._followed(file)[0])

    def table_before(self, file: TomlFile) -> Table | None:
        """None if the file is new, or was not TOML."""
        if not self.at(file.path):
            return file.table
        return self.table_at_base(file.path) if self.text_before(file.path) else None

    def table_at_base(self, file: Path) -> Table | None:
        """Empty if it was not there, and None if it was not TOML."""
        try:
            return tomllib.loads(self.text_before(file))
        except (ValueError, RecursionError):
            return None

    @cached_property
    def _ignored(self) -> set[Path]:
        return self._repository.ignored()

    def _find(self, path: Path, links_left: int) -> Iterator[Path]:
        real, has_changed = self._followed(path)
        yield from (path / file.relative_to(real) for file in self._under.get(real, ()))
        if has_changed:
            yield path
        for link in _links_out_of(real) if links_left else ():
            yield from self._find(path / link.relative_to(real), links_left - 1)

    def _follow(self, path: Path, links_left: int = _MOST_LINKS) -> tuple[Path, bool]:
        """Where it leads, and whether that has changed, or a link or a submodule on the way."""
        if path == path.parent:
            return path, False
        folder, has_changed = self._followed(path.parent, links_left)
        real = Path(os.path.normpath(folder / path.name))
        has_changed |= real in self._files
        if links_left and os.path.islink(real):  # noqa: PTH114 (which never raises)
            real, has_target_changed = self._followed(folder / real.readlink(), links_left - 1)
            has_changed |= has_target_changed
        return real, has_changed


def differing(old: object, new: object) -> set[str]:
    """The keys under which two tables differ. What is no table counts as an empty one."""
    before, now = (table if isinstance(table, dict) else {} for table in (old, new))
    return {key for key in before.keys() | now.keys() if before.get(key) != now.get(key)}


def _links_out_of(folder: Path) -> Iterator[Path]:
    """Less those back to a folder above, which would bring in the whole repository."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not is_passed_over(name)]
        for link in filter(Path.is_symlink, (Path(parent, name) for name in (*folders, *files))):
            if not link.is_relative_to(os.path.realpath(link)):
                yield link

"""A page on disk, and the limits of what it may draw on."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kindlab.claims import ids
from kindlab.errors import UsageError
from kindlab.resources import COURSE_FILE

SUFFIXES = ids.PAGE_SUFFIXES
MOST_BYTES = 512 << 10
_HIDDEN_BUT_HARMLESS = {".helmignore"}


@dataclass(frozen=True)
class PageFile:
    path: Path
    id: str

    @cached_property
    def content(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                content = file.read(MOST_BYTES + 1)
        except OSError as error:
            raise UsageError(f"Cannot read the page {self.id}: {error.strerror}.") from None
        if len(content) > MOST_BYTES:
            cause = f"The page {self.id} is larger than the limit of {MOST_BYTES >> 10} KB."
            raise UsageError(cause, "Split it into several pages.")
        if b"\0" in content:
            raise UsageError(f"The page {self.id} is not UTF-8 text.", "Save it as UTF-8.")
        return content

    @cached_property
    def text(self) -> str:
        return self.content.decode("utf-8-sig", "replace")

    @cached_property
    def root(self) -> Path:
        """Its course or repository, or else its own folder. Nothing outside is ever read for it."""
        marked = (
            folder
            for folder in self.path.parents
            if os.path.exists(folder / COURSE_FILE)  # noqa: PTH110 (which never raises)
            or (os.path.exists(folder / ".git") and folder != Path.home())  # noqa: PTH110
        )
        return next(marked, self.path.parent)

    @cached_property
    def folders_upwards(self) -> list[Path]:
        return list(self.path.parents[: len(self.path.parts) - len(self.root.parts)])

    def may_read(self, path: Path) -> bool:
        """Hidden files are left out, since that is where credentials are kept."""
        if not os.path.exists(path):  # noqa: PTH110
            return False
        real, root = Path(os.path.realpath(path)).parts, self._real_root.parts
        within = set(real[len(root) :]) - _HIDDEN_BUT_HARMLESS
        return real[: len(root)] == root and not any(part.startswith(".") for part in within)

    @cached_property
    def _real_root(self) -> Path:
        return self.root.resolve()

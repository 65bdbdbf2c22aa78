"""The per-user cache. An entry is built aside and renamed into place, so it is whole or absent.

Its size is noted too, so that one that a power cut or a disk cleaner has cut down is built anew.
"""

import hashlib
import json
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kindlab.errors import EnvironmentFailure
from kindlab.host import locks


class Cache:
    def __init__(self, root: Path) -> None:
        self.root = root

    def entry(self, name: str, build: Callable[[Path], object]) -> Path:
        """The entry's path. If it is missing, `build` makes it at the path that it is given."""
        path = self.root / name
        if not self._is_whole(name):
            with self.scratch(name) as scratch:
                if not self._is_whole(name):
                    if path.exists():
                        path.rename(scratch / "damaged")
                    build(built := scratch / path.name)
                    self.write(f"sizes/{name}", str(_size(built)))
                    path.parent.mkdir(parents=True, exist_ok=True)
                    built.rename(path)
        return path

    def _is_whole(self, name: str) -> bool:
        path, noted = self.root / name, self.read(f"sizes/{name}")
        try:
            return path.exists() and (not noted or noted == str(_size(path)))
        except FileNotFoundError:  # another run is replacing it
            return False

    def read(self, name: str) -> str:
        """What `write` stored, or nothing."""
        try:
            return (self.root / name).read_text(errors="replace")
        except OSError:
            return ""

    def write(self, name: str, text: str) -> None:
        with self.scratch(name) as scratch:
            (scratch / "text").write_text(text)
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / "text").replace(self.root / name)

    @contextmanager
    def scratch(self, purpose: str) -> Iterator[Path]:
        """An empty folder, locked against other runs and gone afterwards."""
        folder = self.root / "scratch" / fingerprint(purpose)
        with self.writing(), locks.held(self.lock_file(folder.name), purpose):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def own_scratch(self) -> Iterator[Path]:
        """A scratch folder that no other run will ask for, so that its lock can go with it."""
        purpose = secrets.token_hex(8)
        try:
            with self.scratch(purpose) as folder:
                (folder / "probe").write_text("A full disk says so here, before any work is begun.")
                yield folder
        finally:
            with suppress(OSError):
                self.lock_file(fingerprint(purpose)).unlink()

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise  # the reader of the output has gone, which is no fault of the cache's
        except OSError as error:
            raise EnvironmentFailure(
                f"Cannot write to the cache in {self.root}: {error.strerror or error}.",
                "Make room there, or point KINDLAB_CACHE at a writable folder.",
            ) from None

    def lock_file(self, name: str) -> Path:
        return self.root / "locks" / name

    def sweep(self) -> list[Path]:
        """Removes the scratch folders of runs that were killed."""
        removed = []
        for folder in sorted(self.root.glob("scratch/*")):
            with locks.held_if_free(self.lock_file(folder.name)) as abandoned:
                if abandoned and folder.exists():
                    shutil.rmtree(folder)
                    removed.append(folder)
        return removed


def _size(entry: Path) -> int:
    files = entry.rglob("*") if entry.is_dir() else [entry]
    return sum(file.stat().st_size for file in files if file.is_file())


def fingerprint(*parts: object) -> str:
    """A short name that changes whenever one of the parts does."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:12]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

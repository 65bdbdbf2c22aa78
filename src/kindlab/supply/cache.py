"""The per-user cache. An entry is built aside and renamed into place, so it is whole or absent.

Its size is noted too, so that one that a power cut or a disk cleaner has cut down is built anew.
So is a program that has changed in any way.
"""

import errno
import hashlib
import json
import os
import secrets
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kindlab.errors import EnvironmentFailure
from kindlab.host import file_facts, files, locks


class Cache:
    def __init__(self, root: Path) -> None:
        self.root = root

    def entry(self, name: str, build: Callable[[Path], object], program: str = "") -> Path:
        """The entry's path. If it is missing, `build` makes it at the path that it is given.

        `program` is the path of one within it, or "." for itself, whose content is checked too.
        """
        path = self.root / name
        if not self._is_whole(name, program):
            with self.scratch(name) as scratch:
                if not self._is_whole(name, program):
                    self._build(name, build, program, scratch)
        return path

    def _build(self, name: str, build: Callable[[Path], object], program: str, to: Path) -> None:
        path = self.root / name
        try:
            build(built := to / path.name)
        except EnvironmentFailure:
            # Earlier releases noted no checksum, and their download may be out of reach by now.
            if program and self._is_whole(name, "") and not self.read(_note_of(name, program)):
                return
            raise
        self.write(f"sizes/{name}", str(_size(built)))
        if program:
            self.write(_note_of(name, program), _checksum(built / program))
        if path.exists():
            path.rename(to / "damaged")
        path.parent.mkdir(parents=True, exist_ok=True)
        built.rename(path)

    def _is_whole(self, name: str, program: str) -> bool:
        path, noted = self.root / name, self.read(f"sizes/{name}")
        try:
            if program:  # which is then all that counts
                return self.read(_note_of(name, program)) == self._checksum_of(path / program)
            return path.exists() and (not noted or noted == str(_size(path)))
        except FileNotFoundError:  # another run is replacing it
            return False

    def _checksum_of(self, program: Path) -> str:
        return self.fact_of(program, "checksum", lambda: _checksum(program))

    def fact_of(self, file: Path, name: str, find_out: Callable[[], str]) -> str:
        """It is found out anew only if the file may have changed."""
        return file_facts.remembered(file, self.root / "facts" / fingerprint(file, name), find_out)

    def read(self, name: str) -> str:
        """What `write` stored, or nothing."""
        try:
            return (self.root / name).read_text(errors="replace")
        except OSError:
            return ""

    def write(self, name: str, text: str) -> None:
        with self.writing():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            files.replace(self.root / name, text)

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
        except OSError as error:
            if not self._is_at_fault(error):
                raise
            raise EnvironmentFailure(
                f"Cannot write to the cache in {self.root}: {error.strerror or error}.",
                "Make room there, or point KINDLAB_CACHE at a writable folder.",
            ) from None

    def _is_at_fault(self, error: OSError) -> bool:
        if not isinstance(error.filename, str | Path):  # as when an open file is written to
            return error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EFBIG}
        path = Path(error.filename)
        return path.is_relative_to(self.root) or path in self.root.parents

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
    within = entry.rglob("*") if entry.is_dir() else [entry]
    return sum(file.stat().st_size for file in within if file.is_file())


def _note_of(name: str, program: str) -> str:
    """Beside the entry, so that a cache that borrows the folder has the note too."""
    return f"{name}.checksum-{fingerprint(program)}"


def _checksum(program: Path) -> str:
    """Against damage, not forgery, and quick enough for every start."""
    if not (program.is_file() and os.access(program, os.X_OK)):
        return "no program"
    checksum = 0
    with program.open("rb") as file:
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return str(checksum)


def fingerprint(*parts: object) -> str:
    """A short name that changes whenever one of the parts does."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:12]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_sha256(path: Path) -> str:
    """Of a file, or of the names and contents of the files in a folder."""
    if not path.is_dir():
        return sha256_of(path)
    within = [f for f in path.rglob("*") if f.is_file() and ".git" not in f.relative_to(path).parts]
    listing = sorted(f"{sha256_of(file)} {file.relative_to(path)}" for file in within)
    return hashlib.sha256("\n".join(listing).encode(errors="replace")).hexdigest()

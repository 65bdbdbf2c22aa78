"""One image layer, filled from a Debian root file system and from files on disk.

The root file system stays a tar file throughout, so that no step needs root to keep its owners.
"""

import copy
import posixpath
import tarfile
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO

from kindlab.errors import EnvironmentFailure

_LIBRARIES = "usr/lib/x86_64-linux-gnu"
_MERGED_INTO_USR = ("bin", "lib", "lib64", "sbin")
_Opener = Callable[[], IO[bytes]]


class Layer:
    def __init__(self, debian: tarfile.TarFile) -> None:
        self._debian = debian
        self._offered = {_key(member.name): member for member in debian if _key(member.name)}
        self._members: dict[str, tuple[tarfile.TarInfo, _Opener | None]] = {}
        for name in _MERGED_INTO_USR:
            self.add_link(name, f"usr/{name}")
        self.add_folder("tmp", 0o1777)

    def add_all_of_debian(self, except_for: Iterable[str]) -> None:
        patterns = [_key(pattern) for pattern in except_for]
        for path in self._offered:
            if not any(fnmatchcase(path, pattern) for pattern in patterns):
                self._copy(path)

    def add_from_debian(self, pattern: str) -> None:
        """The matching files, with their links' targets and their libraries."""
        paths = [path for path in self._offered if fnmatchcase(path, _key(pattern))]
        if not paths:
            raise EnvironmentFailure(f"Debian's packages no longer hold {pattern}.")
        for path in paths:
            if path in self._members:
                continue
            member, opener = self._copy(path)
            if member.issym():
                target = posixpath.join(posixpath.dirname(path), member.linkname)
                self.add_from_debian(_merged(target))
            elif opener:
                self._add_libraries(opener)

    def add_program(self, path: str, source: Path) -> None:
        self.add_file(path, source, 0o755)
        self._add_libraries(lambda: source.open("rb"))

    def add_file(self, path: str, source: Path, mode: int = 0o644) -> None:
        member = self._new(path, tarfile.REGTYPE, mode, lambda: source.open("rb"))
        member.size = source.stat().st_size

    def add_link(self, path: str, target: str) -> None:
        self._new(path, tarfile.SYMTYPE, 0o777).linkname = target

    def add_link_unless_taken(self, path: str, target: str) -> None:
        if _key(path) not in self._members:
            self.add_link(path, target)

    def add_folder(self, path: str, mode: int = 0o755) -> None:
        self._new(path, tarfile.DIRTYPE, mode)

    def write(self, to: Path) -> None:
        for path in list(self._members):
            for parent in map(str, PurePosixPath(path).parents[:-1]):
                if parent not in self._members:
                    self.add_folder(parent)
        with tarfile.TarFile(to, "w", copybufsize=1 << 20) as layer:
            for _, (member, opener) in sorted(self._members.items()):
                if opener:
                    with opener() as content:
                        layer.addfile(member, content)
                else:
                    layer.addfile(member)

    def _new(
        self, path: str, kind: bytes, mode: int, opener: _Opener | None = None
    ) -> tarfile.TarInfo:
        member = tarfile.TarInfo(_key(path))
        member.type, member.mode = kind, mode
        self._members[member.name] = (member, opener)
        return member

    def _copy(self, path: str) -> tuple[tarfile.TarInfo, _Opener | None]:
        original = self._offered[path]
        if original.islnk():  # a copy, since the other name may be left out
            original = self._offered[_key(original.linkname)]
        member = copy.copy(original)
        member.name, member.pax_headers = path, {}

        def opener() -> IO[bytes]:
            content = self._debian.extractfile(original)
            assert content is not None
            return content

        self._members[path] = (member, opener if member.isreg() else None)
        return self._members[path]

    def _add_libraries(self, opener: _Opener) -> None:
        with opener() as content:
            needed = list(_needed_by(content))
        for path in needed:
            self.add_from_debian(path)


def _needed_by(content: IO[bytes]) -> Iterator[str]:
    # Imported late: only a cold cache on Linux needs it.
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile
    from elftools.elf.segments import InterpSegment

    if content.read(4) != b"\x7fELF":
        return
    program = ELFFile(content)
    program.header["e_shoff"] = 0  # the loader ignores sections, and conda's patching garbles some
    for segment in program.iter_segments():
        if isinstance(segment, InterpSegment):
            yield _merged(segment.get_interp_name())
        elif isinstance(segment, DynamicSegment):
            for tag in segment.iter_tags("DT_NEEDED"):
                yield f"{_LIBRARIES}/{tag.needed}"  # type: ignore[attr-defined]


def _key(path: str) -> str:
    return posixpath.normpath("/" + path.lstrip("/")).lstrip("/")


def _merged(path: str) -> str:
    return f"usr/{_key(path)}" if _key(path).partition("/")[0] in _MERGED_INTO_USR else _key(path)

"""What an experiment has typed and what its files say, which tells the objects that are its own."""

import re
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_MOST_BYTES = 20 << 20
_TAKES_ALL_FILES = re.compile(
    r"(?:-[fk]|--filename|--kustomize|install \S+)[ =][./*]+(?:\s|$|ya?ml)"
)


@dataclass(frozen=True)
class Traces:
    typed: list[str]
    root: Path  # which holds its working folder and its home

    def spell_out(self, kind: str, name: str) -> bool:
        creates = re.compile(rf"\bcreate (?:-\S+ )*[\w.-]+ (?:-\S+ )*{re.escape(name)}(?!\S)")
        return any(map(creates.search, self.typed)) or defines(self._texts, kind, name)

    def mention(self, word: str) -> bool:
        return any(word in text for text in self._texts)

    def install(self, release: str, namespace: str) -> bool:
        commands = (re.split(r"[\s=]+", text) for text in self.typed)
        return any(
            {"helm", release, namespace} <= set(words)
            and {"install", "--install", "-i"} & set(words)
            for words in commands
        )

    @cached_property
    def _texts(self) -> list[str]:
        """A lab's claims all start with the same files, so only those that it names count."""
        typed = "\n".join(self.typed)
        takes_all = _TAKES_ALL_FILES.search(typed)
        named = [entry for entry in self.root.glob("work/*") if takes_all or entry.name in typed]
        own = [self.root / "home", self.root / "empty"]  # the second is its demo's
        files = (text for entry in [*named, *own] for text in texts_in(entry))
        return [*self.typed, *files]


def defines(texts: Iterable[str], kind: str, name: str) -> bool:
    keys = [
        rf"""\b{key}["']?:\s*["']?{re.escape(it)}(?![\w.:-])"""
        for key, it in [("kind", kind), ("name", name)]
    ]
    return any(name in text and all(re.search(key, text) for key in keys) for text in texts)


def texts_in(entry: Path) -> Iterator[str]:
    """With what is in charts' archives. Another experiment may be removing them meanwhile."""
    with suppress(OSError):
        for file in entry.rglob("*") if entry.is_dir() else [entry]:
            with suppress(OSError, tarfile.TarError, EOFError, zlib.error):
                if file.is_file() and file.stat().st_size < _MOST_BYTES:
                    yield from (content.decode(errors="replace") for content in _contents(file))


def _contents(file: Path) -> Iterator[bytes]:
    if not (content := file.read_bytes()).startswith(b"\x1f\x8b"):
        yield content
        return
    with tarfile.open(file) as archive:
        for member in archive:
            if member.size < _MOST_BYTES and (
                stream := member.isfile() and archive.extractfile(member)
            ):
                yield stream.read()

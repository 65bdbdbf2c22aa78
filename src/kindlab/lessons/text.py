"""One lesson, in which a passage is found by its fingerprint.

A fingerprint leaves out all white space, so that it survives rewrapping even in a language without
spaces. It matches only from the start of a sentence or a line to the end of one, so that a flag
added to a command counts as a change.
"""

import hashlib
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from kindlab.claims.ids import PAGE_SUFFIXES
from kindlab.errors import UsageError
from kindlab.lessons import prose
from kindlab.pages.read import markdown
from kindlab.pages.read.page_file import MOST_BYTES
from kindlab.text.plain import shortened, some_of

FINGERPRINT = r"[1-9]\d{0,6}:[0-9a-f]{16}"
_VISIBLE = re.compile(r"[^\s\u00ad\u200b\ufeff]")
_SENTENCE_END = re.compile(
    r"""[.!?\u2026]["')\]\u00bb\u201d*_`]*(?=\s|$)|[\u3002\uff01\uff1f][\u300d\uff09)]*|\u2022"""
)
_QUOTATION_MARKS = re.compile(r"^(?:[ \t]*>)+", re.MULTILINE)
_MARKER = re.compile(rf"\s*{prose.MARKER}")


@dataclass(frozen=True)
class Passage:
    file: str
    line: int
    text: str

    @property
    def fingerprint(self) -> str:
        return fingerprint_of(self.text)


def fingerprint_of(text: str) -> str:
    return _fingerprint(_bare(text))


@dataclass(frozen=True)
class LessonText:
    name: str
    source: str

    @classmethod
    def read(cls, path: Path, name: str) -> Self:
        try:
            if path.stat().st_size > MOST_BYTES:
                cause = f"The lesson {path} is larger than the limit of {MOST_BYTES >> 10} KB."
                raise UsageError(cause, "Split it into several files.")
            text = path.read_text("utf-8-sig")
        except OSError as error:
            raise UsageError(f"Cannot read the lesson {path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            raise UsageError(f"The lesson {path} is not UTF-8 text.", "Save it as UTF-8.")
        return cls(name, unicodedata.normalize("NFC", text))

    @cached_property
    def blocks(self) -> list[markdown.Block] | None:
        """None for plain text."""
        if not self.name.lower().endswith(PAGE_SUFFIXES):
            return None
        body = markdown.split_front_matter(self.source)[1]
        return markdown.blocks(body, is_mdx=self.name.endswith(".mdx"))

    @cached_property
    def wrapped(self) -> frozenset[int]:
        """The numbers of the lines whose sentence may go on in the next."""
        if self.blocks is None:
            return frozenset(prose.wrapped(self.source.split("\n")))
        return frozenset(
            number
            for block in self.blocks
            if isinstance(block, markdown.Prose) and not block.text.startswith("|")
            for number in range(block.line, block.line + block.text.count("\n"))
        )

    def find(self, fingerprint: str) -> list[Passage]:
        length, limits = int(fingerprint.partition(":")[0]), self._possible_limits
        return [
            self._passage(start, start + length)
            for start in sorted(start for start in limits if start + length in limits)
            if _fingerprint(self._letters[start : start + length]) == fingerprint
        ]

    def on_lines(self, first: int, last: int) -> Passage:
        starts = [*self._line_starts, len(self._text)]
        if not 1 <= first <= last < len(starts):
            raise UsageError(f"{self.name} has no lines {first} to {last}.", "Check the numbers.")
        start, end = self._offset(starts[first - 1]), self._offset(starts[last])
        if start == end:
            raise UsageError(f"{self.name}:{first} is empty.", "Check the numbers.")
        return self._sentences(start, end)

    def with_words(self, words: str) -> list[Passage]:
        """The sentences that hold these words, or that go from "these ... to those"."""
        first, _, last = map(_bare, words.partition(" ... "))
        if _bare(words) in self._letters or not last:
            first, last = _bare(words), ""
        found = []
        for match in re.finditer(re.escape(first), self._letters) if first else ():
            if (end := self._letters.find(last, match.end())) >= 0:
                found.append(self._sentences(match.start(), end + len(last)))
        return list(dict.fromkeys(found))

    def check_unique(self, passage: Passage) -> None:
        if len(twins := self.find(passage.fingerprint)) > 1:
            lines = some_of([str(twin.line) for twin in twins])
            raise UsageError(
                f'"{shortened(passage.text, 60)}" stands on lines {lines} of {self.name}, so a '
                "change to one would go unnoticed.",
                "Take in a neighbouring line or sentence.",
            )

    def _sentences(self, start: int, end: int) -> Passage:
        limits = self._sentence_limits
        start, end = limits[bisect_right(limits, start) - 1], limits[bisect_left(limits, end)]
        # Moving a list's item may change its number.
        marker = _MARKER.match(self._text, self._places[start])
        after = self._offset(marker.end()) if marker else start
        return self._passage(after if after < end else start, end)

    def _passage(self, start: int, end: int) -> Passage:
        first, last = self._places[start], self._places[end - 1]
        line = bisect_right(self._line_starts, first)
        text, *others = self._text[first : last + 1].split("\n")
        for number, other in enumerate(others, line):
            text += f" {other.strip()}" if number in self.wrapped else f"\n{other}"
        return Passage(self.name, line, text)

    @cached_property
    def _text(self) -> str:
        return self.source if self.blocks is None else _QUOTATION_MARKS.sub("", self.source)

    @cached_property
    def _places(self) -> list[int]:
        """Where each of the letters stands in the text."""
        return [found.start() for found in _VISIBLE.finditer(self._text)]

    @cached_property
    def _letters(self) -> str:
        return "".join(_VISIBLE.findall(self._text))

    def _offset(self, place: int) -> int:
        return bisect_left(self._places, place)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n(?=.)", self._text, re.DOTALL))]

    @cached_property
    def _sentence_limits(self) -> list[int]:
        return sorted(self._limits(self.wrapped))

    @cached_property
    def _possible_limits(self) -> frozenset[int]:
        """Every line's end counts, since a guess at wrapping must never make a change."""
        return frozenset(self._limits(frozenset()))

    def _limits(self, wrapped: frozenset[int]) -> Iterator[int]:
        text = self._text
        places = [len(text), *(found.end() for found in _SENTENCE_END.finditer(text))]
        places += [
            start
            for before, start in enumerate(self._line_starts)
            if before not in wrapped and not text.endswith("\\\n", 0, start)
        ]
        places += [found.end() for place in places if (found := _MARKER.match(text, place))]
        return iter({self._offset(place) for place in places})


def _bare(text: str) -> str:
    return "".join(_VISIBLE.findall(unicodedata.normalize("NFC", text)))


def _fingerprint(letters: str) -> str:
    return f"{len(letters)}:{hashlib.sha256(letters.encode(errors='replace')).hexdigest()[:16]}"

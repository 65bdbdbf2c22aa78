"""One line of a page against one line of real output."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import inf

from kindlab.pages.match import alignment
from kindlab.pages.match.volatile import Row, Word, words_of

_DOTS = r"(?:\.{3,}|…)"
_GAP = re.compile(
    rf"(?:#|//)? *(?:[\[(<] *)?{_DOTS}(?: *[\])>])?,?|\. \. \."
    rf"|[#\[(<.… -]+[\w ]*\b(?:snip(?:ped)?|omitted|truncated|trimmed)\b[\w ]*[\])>.… -]*",
    re.IGNORECASE,
)
_ANY_WORD = re.compile(r"<(?!(?:none|pending|unset|nil)>)[\w. /-]+>|[xX]{3,}")
_REMARK = re.compile(r"\s+(?:<[-=]{2,}|<- |←|#\s).*")


@dataclass(frozen=True)
class Shown:
    text: str
    number: int = 0  # 0 for a gap that the page only implies

    @cached_property
    def is_gap(self) -> bool:
        return bool(_GAP.fullmatch(self.text.strip()))

    @cached_property
    def words(self) -> list[Word]:
        return words_of(self.text)

    @cached_property
    def without_remark(self) -> list[Word]:
        """Less what the author has written beside it."""
        return words_of(_REMARK.sub("", self.text))

    def matches(self, row: Row) -> bool:
        return _fit(self.words, row) or (
            self.without_remark != self.words and _fit(self.without_remark, row)
        )

    def distance(self, row: Row) -> float:
        """Only to choose which lines a diff sets against each other. No verdict rests on it."""
        if self.matches(row):
            return 0
        words = self.without_remark
        same = sum(any(is_same(word, real) for real in row.words) for word in words)
        share = same / max(len(words), len(row.words))
        begins_alike = words and is_same(words[0], row.words[0])
        return 1.5 - share if begins_alike or share >= 0.5 else inf

    def volatile_parts(self, row: Row) -> Iterator[tuple[str, str, str]]:
        """The kind of each, with the page's word and the real one."""
        for word, real in zip(self.without_remark, row.words, strict=False):
            if real.parts and (found := real.pattern.fullmatch(word.text)):
                for part, theirs in zip(real.parts, found.groups(), strict=True):
                    stem = re.split(r"[^\w.-]", real.text[: part.start])[-1]
                    yield part.kind, stem + theirs, stem + real.text[part.start : part.end]

    def rewritten(self, row: Row) -> str:
        """Such that it matches, with all of the author's that still does."""
        words = self.without_remark
        pairs = alignment.aligned(
            [_is_gap(word) for word in words],
            len(row.words),
            lambda i, j: 0 if is_same(words[i], row.words[j]) else 1.5,
        )
        changes = {
            (i, j): _updated(words[i], row.words[j])
            for i, j in pairs
            if i is not None and j is not None
        }
        if len(changes) == len(row.words) == len(words):
            return _replaced(self.text, [(words[i], text) for (i, _), text in changes.items()])
        indent = self.text[: words[0].start]
        if any(map(_is_gap, words)):
            kept = (
                "..." if j is None else row.words[j].text if i is None else changes[i, j]
                for i, j in pairs
                if j is not None or (i is not None and _is_gap(words[i]))
            )
            return indent + " ".join(kept)
        text = _replaced(row.text, [(row.words[j], text) for (_, j), text in changes.items()])
        return indent + text.strip() + self.text[words[-1].end :]


def is_same(word: Word, real: Word) -> bool:
    if word.text == real.text or (real.parts and real.pattern.fullmatch(word.text)):
        return True
    if _ANY_WORD.fullmatch(word.text):
        return "<" not in real.text or real.text in {"<none>", "<pending>"}
    pieces = re.split(_DOTS, word.text)
    return len(pieces) == 2 and any(pieces) and _is_cut_from(pieces[0], pieces[1], real)


def _is_cut_from(head: str, tail: str, real: Word) -> bool:
    fixed_head = real.text[: real.parts[0].start] if real.parts else None
    begins = real.text.startswith(head) or (fixed_head is not None and head.startswith(fixed_head))
    return begins and real.text.endswith(tail)


def _is_gap(word: Word) -> bool:
    return word.text in {"...", "…", "[...]", "(...)"}


def _fit(words: list[Word], row: Row) -> bool:
    gaps = [_is_gap(word) for word in words]
    if words and re.search(rf".{_DOTS}$", words[-1].text):  # the line was cut short there
        gaps.append(True)
    if not any(gaps):
        return len(words) == len(row.words) and all(map(is_same, words, row.words))
    return alignment.fits(gaps, len(row.words), lambda i, j: is_same(words[i], row.words[j]))


def _updated(word: Word, real: Word) -> str:
    return word.text if is_same(word, real) else real.text


def _replaced(line: str, changes: list[tuple[Word, str]]) -> str:
    """The columns after each change stay where they are, as far as there is room."""
    for word, text in reversed(changes):
        rest = line[word.end :]
        if rest.startswith("  ") and rest.strip():
            width = len(word.text) + len(rest) - len(rest.lstrip(" "))
            text, rest = text.ljust(max(width, len(text) + 2)), rest.lstrip(" ")
        line = line[: word.start] + text + rest
    return line

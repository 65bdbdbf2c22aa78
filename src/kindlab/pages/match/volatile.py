"""Cuts a line into words, and marks in each the parts that differ from one run to the next.

The real output decides what is volatile, since it is well formed. The page's word need only be of
the same kind, since authors retype names and times by hand.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

_DAY, _MONTH = (
    "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)",
    "(?:J[au][nl]|Feb|Ma[ry]|A[pu][rg]|Sep|Oct|Nov|Dec)",
)
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
_ZONE = r"(?:Z| ?[+-]\d\d:?\d\d)?(?: (?:UTC|GMT|[A-Z]{1,3}T|[+-]\d{2,4})\b)?"
_TIME = "|".join(
    [
        rf"(?:{_DAY},? )?\d\d?[ /]{_MONTH}[ /]\d{{4}}[ :]{_CLOCK}{_ZONE}",
        rf"{_DAY} {_MONTH} +\d\d? {_CLOCK}{_ZONE} \d{{4}}",
        rf"\d{{4}}[-/]\d\d[-/]\d\d[T ]{_CLOCK}{_ZONE}",
        rf"\b[IWEF]\d{{4}} {_CLOCK} +\d+",  # Kubernetes' own log lines, with a process id
        rf"\b{_MONTH} +\d\d? \d\d:\d\d(?::\d\d)?",
        rf"(?<![\d:]){_CLOCK}(?![\d:])",
    ]
)
AGE = r"(?:\d+(?:\.\d+)?(?:ms|[ydhms]))+"
_ADDRESS = r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\w)"
_UID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_DRAWN = "[bcdfghjklmnpqrstvwxz24-9]"  # Kubernetes leaves out vowels, so as to spell no word
_END = r"(?![\w-])"
# Random letters as an author makes them up: with a digit, without a vowel, or from the alphabet.
_MADE_UP = (
    r"(?:(?=[a-z]*\d)[a-z0-9]{3,10}|[b-df-hj-np-tv-z]{3,10}|(?:abc|def|ghi|fgh|klm|uvw)[a-z]*)"
)
NODE_PORT = r"3(?:[01]\d{3}|2[0-7]\d\d)"


@dataclass(frozen=True)
class Kind:
    name: str
    real: str  # how the tools print it
    shown: str  # what may stand for it on a page


KINDS = {
    kind.name: kind
    for kind in (
        Kind("time", _TIME, _TIME),
        Kind("uid", _UID, r"[0-9a-z]{8}(?:-[0-9a-z]{4}){3}-[0-9a-z]{12}"),
        Kind("token", r"eyJ[\w-]{8,}\.[\w.-]+", r"eyJ[\w.-]+"),
        Kind("digest", r"(?:(?<=sha256:)|(?<=://))[0-9a-f]{64}", r"[0-9a-f]{12,64}"),
        Kind("server", rf"(?<=https://){_ADDRESS}:6443", r"[\w.-]+(?::\d+)?"),
        Kind("address", rf"(?!127\.0\.0\.1\b|0\.0\.0\.0){_ADDRESS}", r"\d+(?:\.(?:\d+|x+)){3}"),
        Kind("port", rf"(?<=\d:)[3-6]\d{{4}}\b|\b{NODE_PORT}(?=/(?:TCP|UDP))", r"[3-6][\dx]{4}"),
        Kind("path", r"/home/reader[\w./-]*", r"[~/][\w./~-]*"),
        Kind(
            "serial",
            rf"(?<=[a-z0-9]-)(?:\d{{8}}|1\d{{9}})(?:-{_DRAWN}{{5}})?{_END}",
            r"\d+(?:-\w{5})?",
        ),
        Kind(
            "suffixes", rf"(?<=\w-){_DRAWN}{{6,10}}-{_DRAWN}{{5}}{_END}", f"{_MADE_UP}-{_MADE_UP}"
        ),
        Kind("suffix", rf"(?:(?<=\w-)(?!https|smtps)|(?<=hash=)){_DRAWN}{{5,10}}{_END}", _MADE_UP),
        Kind(
            "duration",
            rf"(?:(?<=\bin )|(?<=\bfor )|(?<=time=)|(?<=\()){AGE}\b|[\d.]+(?= ms\b)",
            rf"{AGE}|[\d.]+",
        ),
    )
}
NAMES = {"serial", "suffixes", "suffix"}
# These are known by their place alone.
_PLACED = {
    "age": rf"{AGE}|<(?:invalid|unknown)>",
    "number": r'"?\d+"?,?',
    "hash": r'"?\w+"?,?',
    "word": r"\S+",
    "node": r"[\w.-]+",
    "restarts": r"[1-9]\d*",
    "pull": "ErrImagePull|ImagePullBackOff",  # a pod goes back and forth between these
}
_AFTER_KEY = {
    re.compile(key): kind
    for key, kind in {
        r"resourceVersion|nodePort|healthCheckNodePort": "number",
        r"pod-template-hash|controller-revision-hash": "hash",
        r"ETag|containerID": "word",
    }.items()
}
_ANY = re.compile("|".join(f"(?P<{kind.name}>{kind.real})" for kind in KINDS.values()))
_WORD = re.compile(rf"(?:{_TIME}|\S)+")
# How often and how lately something happened, which kubectl adds only once it has.
_ASIDE = re.compile(rf"\((?:x\d+ over {AGE}|{AGE} ago|{AGE} including waiting)\)")
_HEADER = re.compile(r"\s*(?:[A-Z][A-Z()/%-]*(?:\s+|$)){2,}$|\s*Type +Reason +Age ")
_AGE_COLUMN = re.compile(r"\b(?:AGE|Age|(?:LAST|FIRST) SEEN|LAST SCHEDULE|DURATION)\b")
_EVENT = re.compile(r"\s*(?:\S+\s+)?(?:Normal|Warning)\s+\w+\s")
_CRASHING = re.compile(r"\s(?:CrashLoopBackOff|Error)\s+(?=[1-9])")


@dataclass(frozen=True)
class Part:
    kind: str
    start: int  # in its word
    end: int


@dataclass(frozen=True)
class Word:
    text: str
    start: int  # in its line
    parts: tuple[Part, ...] = ()

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def steady(self) -> str:
        """With a * for each volatile part, so that it is the same on every run."""
        text = self.text
        for part in reversed(self.parts):
            text = f"{text[: part.start]}*{text[part.end :]}"
        return text

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Of the page's words that say the same. It has a group for each part."""
        pieces, reached = [], 0
        for part in self.parts:
            shown = _PLACED.get(part.kind) or KINDS[part.kind].shown
            own = re.escape(self.text[part.start : part.end])
            pieces += [re.escape(self.text[reached : part.start]), f"({shown}|<[^<>]+>|{own})"]
            reached = part.end
        return re.compile("".join([*pieces, re.escape(self.text[reached:])]))


@dataclass(frozen=True)
class Row:
    text: str
    words: tuple[Word, ...]

    @property
    def is_in_any_order(self) -> bool:
        is_generated = any(
            part.kind in NAMES | {"uid"} for word in self.words[:2] for part in word.parts
        )
        return (is_generated and ":" not in self.words[0].text) or bool(_EVENT.match(self.text))


@dataclass(frozen=True)
class Context:
    """What the output alone does not tell."""

    is_listing: bool = False  # a table of kubectl's, whose header may have been cut off
    asks_for_port: bool = False
    nodes: tuple[str, ...] = ()
    typed: str = ""  # what the page itself has given is never volatile


def words_of(line: str) -> list[Word]:
    line = _ASIDE.sub(lambda found: " " * len(found[0]), line)
    return [Word(found[0], found.start()) for found in _WORD.finditer(line)]


def is_header(line: str) -> bool:
    return bool(_HEADER.match(line))


def rows_of(lines: Iterable[str], context: Context) -> Iterator[Row]:
    header = ""
    for line in lines:
        header = line if is_header(line) else header if line.strip() else ""
        if words := words_of(line):
            marked = (_marked(word, words, line, header, context) for word in words)
            yield Row(line, tuple(marked))


def _marked(word: Word, words: list[Word], line: str, header: str, context: Context) -> Word:
    if kind := _kind_by_place(word, words, line, header, context):
        return Word(word.text, word.start, (Part(kind, 0, len(word.text)),))
    for node in context.nodes:
        if (at := word.text.find(node)) >= 0:
            rest = _parts(line, word, word.start + at + len(node), context)
            return Word(word.text, word.start, (Part("node", at, at + len(node)), *rest))
    return Word(word.text, word.start, tuple(_parts(line, word, word.start, context)))


def _parts(line: str, word: Word, start: int, context: Context) -> Iterator[Part]:
    for found in _ANY.finditer(line, start, word.end + len(" ms")):
        assert found.lastgroup
        is_given = re.search(rf"(?<![\w.]){re.escape(found[0])}(?![\w.])", context.typed)
        if found.end() <= word.end and not is_given:
            yield Part(found.lastgroup, found.start() - word.start, found.end() - word.start)


def _kind_by_place(word: Word, words: list[Word], line: str, header: str, context: Context) -> str:
    if re.fullmatch(_PLACED["age"], word.text):
        if _EVENT.match(line) and word in words[:3]:
            return "age"
        titles = list(re.finditer(r"\S+(?: \S+)*", header))
        if context.is_listing and not titles:
            return "age"
        # A row that a watch adds is not in line with the header, but AGE is then the last.
        title = next((it for it in reversed(titles) if it.start() <= word.start), None)
        titles_over = [title, titles[-1] if titles and word is words[-1] else None]
        return "age" if any(it and _AGE_COLUMN.search(it[0]) for it in titles_over) else ""
    if re.fullmatch(NODE_PORT, port := word.text.strip('",')) and port in context.typed:
        return ""
    if re.fullmatch(_PLACED["pull"], word.text):
        return "pull"
    if context.asks_for_port and re.fullmatch(NODE_PORT, word.text):
        return "number"
    if (crashing := _CRASHING.search(line)) and crashing.end() == word.start:
        return "restarts"
    key = words[-2].text if word is words[-1] and len(words) > 1 else ""
    is_key = key.endswith(":")
    return next(
        (kind for it, kind in _AFTER_KEY.items() if is_key and it.fullmatch(key.strip('":'))), ""
    )

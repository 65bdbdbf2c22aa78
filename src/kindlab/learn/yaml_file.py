"""Reads a learner's YAML as Helm and kubectl do, however their editor saved it.

Beyond what `go_yaml` does, it keeps lines and spellings, sets limits, and explains each refusal.
"""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import yaml

from kindlab.drive import go_yaml
from kindlab.drive.objects import Fields
from kindlab.learn.task import Unreadable
from kindlab.text.translation import tr

SIZE_LIMIT = 1 << 20
_NODE_LIMIT = 200_000
_DEPTH_LIMIT = 100
_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
LINE_BREAK = re.compile(r"\r\n?|\n")
_FALSE_SPACE = "[\u00a0\u2007\u200b\u202f\u3000]"
# Between two words it is only text. Anywhere else it stands for a space that YAML needs.
_MISLEADING_SPACE = re.compile(rf"(^|[-:, ]){_FALSE_SPACE}|{_FALSE_SPACE}($|[-:# ])")


class Mapping(Fields):
    """A mapping that remembers the line of each key, and how each plain value was spelled."""

    lines: dict[str, int]
    spellings: dict[str, str]


@dataclass(frozen=True)
class YamlFile:
    """A learner's file. `repeated` has each key that a mapping has twice, with its lines."""

    path: Path
    text: str
    documents: list[Any]
    mark: bytes = b""  # the byte order mark that it was saved with
    repeated: Sequence[tuple[str, int, int]] = ()

    def encoded(self, text: str) -> bytes:
        """Other text, as this file's editor would have saved it."""
        return self.mark + text.encode(_ENCODINGS.get(self.mark, "utf-8"))


def read(path: Path) -> YamlFile:
    file = decoded(path)
    builder = _Builder(file.text, path)
    return replace(file, documents=_built(builder, file.text, path), repeated=builder.repeated)


def decoded(path: Path) -> YamlFile:
    """Its text alone, which need not be YAML."""
    try:
        with path.open("rb") as file:
            raw = file.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise _unreadable(path, None, str(error.strerror), tr("Check the file's rights.")) from None
    if len(raw) > SIZE_LIMIT:
        raise _unreadable(
            path, None, tr("it is larger than 1 MiB"), tr("Keep only what the task needs.")
        )
    mark = next((mark for mark in _ENCODINGS if raw.startswith(mark)), b"")
    try:
        text = raw[len(mark) :].decode(_ENCODINGS.get(mark, "utf-8"))
    except UnicodeDecodeError as error:
        line = raw[: error.start].count(b"\n") + 1
        raise _unreadable(path, line, tr("it is not in UTF-8"), tr("Save it as UTF-8.")) from None
    return YamlFile(path, text, [], mark)


def parse(text: str, path: Path) -> list[Any]:
    return _built(_Builder(text, path), text, path)


def located(path: Path, line: int | None, what: str) -> str:
    if line:
        return tr("{file}, line {line}: {what}", file=path.name, line=line, what=what)
    return f"{path.name}: {what}"


def _built(builder: "_Builder", text: str, path: Path) -> list[Any]:
    try:
        return builder.documents()
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text, path) from None
    except yaml.YAMLError:
        stray = re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", text)
        line = len(LINE_BREAK.split(text[: stray.start()])) if stray else None
        cause = tr("it holds a control character")
        raise _unreadable(path, line, cause, tr("Save it as UTF-8.")) from None


@dataclass(frozen=True)
class _Node:
    value: Any
    size: int = 1  # with its aliases expanded
    height: int = 1
    spelling: str | None = None
    is_merge_key: bool = False


class _Builder:
    """Builds from events, since PyYAML's composer refuses a reused anchor and counts nothing."""

    def __init__(self, text: str, path: Path) -> None:
        self._text, self._path = text, path
        self._events: Iterator[Any] = go_yaml.events_of(text)
        self._anchors: dict[str, _Node] = {}
        self._total = 0
        self.repeated: list[tuple[str, int, int]] = []

    def documents(self) -> list[Any]:
        roots = (self._node(e, 0) for e in self._events if isinstance(e, yaml.NodeEvent))
        return [root.value for root in roots if root.value is not None]

    def _node(self, event: Any, depth: int) -> _Node:
        line, before = event.start_mark.line + 1, self._total
        if isinstance(event, yaml.AliasEvent):
            if not (node := self._anchors.get(event.anchor or "")):
                cause = tr("no anchor comes before the alias *{alias}", alias=event.anchor)
                fix = tr("Define it, or put the text in quotes.")
                raise _unreadable(self._path, line, cause, fix)
            self._count(node.size, depth + node.height, line)
            return node
        if isinstance(event, yaml.ScalarEvent):
            node = self._scalar(event, line)
            self._count(node.size, depth, line)
        else:
            self._count(1, depth, line)
            if event.anchor:  # an alias to it from within has no end
                self._anchors[event.anchor] = _Node(None, _NODE_LIMIT)
            inner = takewhile(lambda e: not isinstance(e, yaml.CollectionEndEvent), self._events)
            items = [(e.start_mark.line + 1, self._node(e, depth + 1)) for e in inner]
            is_list = isinstance(event, yaml.SequenceStartEvent)
            value = [item.value for _, item in items] if is_list else self._mapping(items)
            height = 1 + max((item.height for _, item in items), default=0)
            node = _Node(value, self._total - before, height)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _count(self, size: int, depth: int, line: int) -> None:
        self._total += size
        if self._total > _NODE_LIMIT or depth > _DEPTH_LIMIT:
            cause = tr("its aliases or its nesting expand beyond reason")
            raise _unreadable(self._path, line, cause, tr("Write the values out plainly."))

    def _scalar(self, event: Any, line: int) -> _Node:
        text, is_plain = event.value, not event.style and not event.tag
        if is_plain and _MISLEADING_SPACE.search(text):
            lines = LINE_BREAK.split(self._text)
            raise _false_space(self._path, _line_with_false_space(lines, line) or line)
        value = go_yaml.scalar(event)
        return _Node(value, 1 + len(text) // 64, 1, text, is_plain and text == "<<")

    def _mapping(self, items: list[tuple[int, _Node]]) -> Mapping:
        """Of two equal keys the last counts, even if a merge brings it."""
        entries: dict[str, tuple[Any, int, str | None]] = {}
        own: dict[str, int] = {}
        for (line, key), (_, node) in zip(items[::2], items[1::2], strict=True):
            if key.spelling is None:
                fix = tr("Put {{...}} in quotes.")
                raise _unreadable(self._path, line, tr("a key is not text"), fix)
            if not key.is_merge_key:
                if (name := go_yaml.as_key(key.value)) in own:
                    self.repeated.append((name, own[name], line))
                own[name], entries[name] = line, (node.value, line, node.spelling)
                continue
            for other in reversed(node.value) if isinstance(node.value, list) else [node.value]:
                if not isinstance(other, Mapping):
                    cause = tr("<< must merge a mapping")
                    raise _unreadable(self._path, line, cause, tr("Check the alias."))
                entries |= {
                    k: (v, other.lines[k], other.spellings.get(k)) for k, v in other.items()
                }
        mapping = Mapping({key: value for key, (value, _, _) in entries.items()})
        mapping.lines = {key: line for key, (_, line, _) in entries.items()}
        mapping.spellings = {key: text for key, (_, _, text) in entries.items() if text is not None}
        return mapping


def _explained(error: yaml.MarkedYAMLError, text: str, path: Path) -> Unreadable:
    """Invisible characters cause errors that the parser can only describe by their effect."""
    number = error.problem_mark.line + 1 if error.problem_mark else 1
    lines = LINE_BREAK.split(text)
    if culprit := _line_with_false_space(lines[:number], 1):
        return _false_space(path, culprit)
    line = "".join(lines[number - 1 : number])
    if re.match(r" *\t", line):
        return _unreadable(path, number, tr("it is indented with a tab"), tr("Indent with spaces."))
    if line.startswith("```"):
        return _unreadable(
            path, number, tr("it is a Markdown fence"), tr("Delete each line of ```.")
        )
    began = error.context_mark.line + 1 if error.context_mark else number
    context = f", {error.context} from line {began}" if error.context and began != number else ""
    fix = tr("Check the indentation, the colons and the quotes there.")
    return _unreadable(path, min(number, len(lines)), f"{error.problem}{context}", fix)


def _line_with_false_space(lines: list[str], first: int) -> int | None:
    for number, line in enumerate(lines[first - 1 :], start=first):
        bare = re.sub(r"""(^|\s)#.*|"[^"]*"|'[^']*'""", "", line, flags=re.A)
        if _MISLEADING_SPACE.search(bare):
            return number
    return None


def _false_space(path: Path, line: int) -> Unreadable:
    cause = tr("it holds a non-breaking space, as text pasted from a web page often does")
    fix = tr("Delete the spaces on that line and type them again.")
    return _unreadable(path, line, cause, fix)


def _unreadable(path: Path, line: int | None, cause: str, fix: str) -> Unreadable:
    return Unreadable(located(path, line, cause), tr("YAML that Helm and kubectl can read"), fix)

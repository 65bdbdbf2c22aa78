"""Reads a learner's YAML as Helm and kubectl do, however their editor saved it.

Both use go-yaml, a port of libyaml, whose plain scalars differ from PyYAML's: `y` is true, `1e3` is
a number, and `1:30` and dates are text. Both then go through JSON, so every key is a string.
"""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from kindlab.drive.objects import Fields
from kindlab.learn.task import Unsolved

SIZE_LIMIT = 1 << 20
_NODE_LIMIT = 200_000
_DEPTH_LIMIT = 100
_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_FALSE_SPACES = re.compile("[\u00a0\u2007\u200b\u202f\u3000]")
_BOOLEANS = {
    spelling: value
    for words, value in ((("y", "yes", "true", "on"), True), (("n", "no", "false", "off"), False))
    for word in words
    for spelling in (word, word.capitalize(), word.upper())
}
_FLOAT = re.compile(r"[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?")
_INTEGER = re.compile(r"[-+]?(0[xX][\da-fA-F]+|0[oO]?[0-7]+|0[bB][01]+|0|[1-9]\d*)")
_PLAIN = "plain"


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    def resolve(self, kind: type, value: str, implicit: tuple[bool, bool]) -> str:
        is_plain = kind is yaml.ScalarNode and implicit[0]
        return _PLAIN if is_plain else str(super().resolve(kind, value, implicit))


class Mapping(Fields):
    """A mapping that remembers the line of each key, and how each plain value was spelled."""

    lines: dict[str, int]
    spellings: dict[str, str]


@dataclass(frozen=True)
class YamlFile:
    path: Path
    text: str
    documents: list[Any]
    mark: bytes = b""  # the byte order mark that it was saved with

    def encoded(self, text: str) -> bytes:
        """Other text, as this file's editor would have saved it."""
        return self.mark + text.encode(_ENCODINGS.get(self.mark, "utf-8"))


def read(path: Path) -> YamlFile:
    try:
        with path.open("rb") as file:
            raw = file.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise _unreadable(path, None, str(error.strerror), "Check the file's rights.") from None
    if len(raw) > SIZE_LIMIT:
        raise _unreadable(path, None, "it is larger than 1 MiB", "Keep only what the task needs.")
    mark = next((mark for mark in _ENCODINGS if raw.startswith(mark)), b"")
    try:
        text = raw[len(mark) :].decode(_ENCODINGS.get(mark, "utf-8"))
    except UnicodeDecodeError as error:
        line = raw[: error.start].count(b"\n") + 1
        raise _unreadable(path, line, "it is not in UTF-8", "Save it as UTF-8.") from None
    return YamlFile(path, text, parse(text, path), mark)


def parse(text: str, path: Path) -> list[Any]:
    try:
        _screen(text, path)
        return values(text, path)
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text, path) from None
    except yaml.YAMLError:
        stray = re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", text)
        line = text.count("\n", 0, stray.start()) + 1 if stray else None
        raise _unreadable(path, line, "it holds a control character", "Save it as UTF-8.") from None


def values(text: str, path: Path) -> list[Any]:
    """Without the screening, for text that Helm has already accepted."""
    found = [_value(node, path) for node in yaml.compose_all(text, _Loader)]
    return [value for value in found if value is not None]


def _screen(text: str, path: Path) -> None:
    """Counts what the aliases would expand to, before anything is built."""
    sizes: dict[str, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    total = 0
    for event in yaml.parse(text, _Loader):
        line = event.start_mark.line + 1 if event.start_mark else None
        if isinstance(event, yaml.AliasEvent):
            is_circular = any(anchor == event.anchor for anchor, _ in open_nodes)
            total += _NODE_LIMIT if is_circular else sizes.get(event.anchor or "", 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_nodes.pop()
            sizes[anchor or ""] = total - before
        elif isinstance(event, yaml.ScalarEvent):
            total += 1
            if not event.style and (space := _FALSE_SPACES.search(text, *_span(event))):
                raise _false_space(path, text.count("\n", 0, space.start()) + 1)
        if total > _NODE_LIMIT or len(open_nodes) > _DEPTH_LIMIT:
            cause = "its aliases or its nesting expand beyond reason"
            raise _unreadable(path, line, cause, "Write the values out plainly.")


def _span(event: Any) -> tuple[int, int]:
    return event.start_mark.index, event.end_mark.index


def _value(node: yaml.Node, path: Path) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, path) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, path)
    is_text = node.tag != _PLAIN and not node.tag.endswith(("int", "float", "bool", "null"))
    return node.value if is_text else _scalar(node.value)


def _mapping(node: yaml.MappingNode, path: Path) -> Mapping:
    mapping = Mapping()
    mapping.lines, mapping.spellings = {}, {}
    for key_node, value_node in node.value:
        line, value = key_node.start_mark.line + 1, _value(value_node, path)
        if not isinstance(key_node, yaml.ScalarNode):
            raise _unreadable(path, line, "a key is not text", "Put {{...}} in quotes.")
        if (key_node.tag, key_node.value) == (_PLAIN, "<<"):
            for merged in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(merged, Mapping):
                    raise _unreadable(path, line, "<< must merge a mapping", "Check the alias.")
                mapping |= merged
                mapping.lines |= merged.lines
                mapping.spellings |= merged.spellings
            continue
        key = _value(key_node, path)
        key = str(key).lower() if isinstance(key, bool) else str(key)
        mapping[key], mapping.lines[key] = value, line  # of two equal keys, the last counts
        if isinstance(value_node, yaml.ScalarNode):
            mapping.spellings[key] = value_node.value
    return mapping


def _scalar(text: str) -> Any:
    if text in {"", "~", "null", "Null", "NULL"}:
        return None
    if text in _BOOLEANS:
        return _BOOLEANS[text]
    digits = text if text.startswith("_") else text.replace("_", "")
    if _INTEGER.fullmatch(digits) and len(digits) < 21:
        return int(digits, 8 if re.fullmatch(r"[-+]?0\d+", digits) else 0)
    return float(digits) if _FLOAT.fullmatch(digits) else text


def _explained(error: yaml.MarkedYAMLError, text: str, path: Path) -> Unsolved:
    """Invisible characters cause errors that the parser can only describe by their effect."""
    number = error.problem_mark.line + 1 if error.problem_mark else 1
    lines = text.split("\n")
    for index, line in enumerate(lines[:number], start=1):
        if _FALSE_SPACES.search(re.sub(r"""(^|\s)#.*|"[^"]*"|'[^']*'""", "", line, flags=re.A)):
            return _false_space(path, index)
    if re.match(r" *\t", "".join(lines[number - 1 : number])):
        return _unreadable(path, number, "it is indented with a tab", "Indent with spaces.")
    began = error.context_mark.line + 1 if error.context_mark else number
    context = f", {error.context} from line {began}" if error.context and began != number else ""
    fix = "Check the indentation, the colons and the quotes there."
    return _unreadable(path, min(number, len(lines)), f"{error.problem}{context}", fix)


def _false_space(path: Path, line: int) -> Unsolved:
    cause = "it holds a non-breaking space, as text pasted from a web page often does"
    return _unreadable(path, line, cause, "Delete the spaces on that line and type them again.")


def _unreadable(path: Path, line: int | None, cause: str, fix: str) -> Unsolved:
    where = f"{path.name}, line {line}" if line else path.name
    return Unsolved("YAML that Helm and kubectl can read", f"{where}: {cause}", fix)

"""Finds secrets by their place in YAML or JSON, wherever in a text that stands.

A command's output is seldom one clean document: it has prose around it, or is a diff, or is cut.
So the parser starts anew after each error, and what it had read until then still counts.
"""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import yaml

MARK = "[redacted]"
NAME = (
    r"(?:token|password|passwd|passphrase|secret[-_]?(?:access[-_]?)?key|client[-_]?secret"
    r"|api[-_]?key|private[-_]?key|(?:key|certificate|authority)-data|tls\.key|\.dockerconfigjson"
    r"|(?-i:_(?:SECRET|PASS|PWD)))"
)
# automountServiceAccountToken: false, and a token that is a variable or a template, hide nothing.
HARMLESS = rf"(?:true|false|null|None)\b|\$[({{A-Z_]|\{{[{{\s}}]|{re.escape(MARK)}"

_WORTH_PARSING = ("token", "pass", "pwd", "secret", "stringdata", "credential", "opaque", "key")
_SECRET_KEY = re.compile(rf"(?:^\S*{NAME}|password)$", re.IGNORECASE)
_SECRET_VARIABLE = re.compile(rf"(?:{NAME}|secret$|credential)(?!.*(?:file|path|name)$)", re.I)
_HARMLESS = re.compile(rf"$|{HARMLESS}")
_SECRET_TYPE = re.compile(r"Opaque$|(?:bootstrap\.)?kubernetes\.io/|helm\.sh/release")
_UNREADABLE = re.compile(
    r"[^\t\n -~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd\U00010000-\U0010ffff]"
    r"|(?<=\\u)[dD](?=[89a-fA-F])"  # YAML knows no surrogates, which JSON may escape
)
_DIFF_MARKER = re.compile(r"^[-+]", re.MULTILINE)
_INLINE_OBJECT = re.compile(r"""\{\s*["']?[\w.-]+["']?:""")
_DEEPEST = 100
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class Scalar:
    start: int
    end: int
    value: str
    key: str = ""


@dataclass
class _Collection:
    is_mapping: bool
    children: list["Scalar | _Collection"] = field(default_factory=list)

    def entries(self) -> Iterator[tuple[str, "Scalar | _Collection"]]:
        pairs = zip(self.children[::2], self.children[1::2], strict=False)
        return ((k.value, v) for k, v in pairs if self.is_mapping and isinstance(k, Scalar))

    def scalars(self) -> list[Scalar]:
        return [
            Scalar(v.start, v.end, v.value, k) for k, v in self.entries() if isinstance(v, Scalar)
        ]


def find(text: str, *, is_about_a_secret: bool = False, depth: int = 3) -> list[Scalar]:
    """In the order of the text. `is_about_a_secret` stands in for the `kind` that a patch lacks."""
    if ":" not in text or not any(map(text.lower().__contains__, _WORTH_PARSING)):
        return []
    # Every replacement keeps the length, so that places hold for the text itself.
    readable = _UNREADABLE.sub(lambda odd: " " if odd[0] == "\r" else "0", text)
    if re.search(r"^@@ .* @@", readable, re.MULTILINE):
        readable = _DIFF_MARKER.sub(" ", readable)
    found = set()
    for node in _nodes(readable):
        if isinstance(node, _Collection):
            found |= set(_in_mapping(node, is_about_a_secret))
        elif depth and text[node.start : node.start + 1] in "\"'|>":
            found |= set(_in_quoted_document(node, text, depth - 1))
    return sorted(found, key=lambda scalar: (scalar.start, -scalar.end))


def _in_mapping(mapping: _Collection, is_about_a_secret: bool) -> Iterator[Scalar]:
    scalars = mapping.scalars()
    fields = {scalar.key: scalar.value for scalar in scalars}
    is_variable = _SECRET_VARIABLE.search(fields.get("name", ""))
    for scalar in scalars:
        is_named = _SECRET_KEY.search(scalar.key) or (is_variable and scalar.key == "value")
        if is_named and not _HARMLESS.match(scalar.value):
            yield scalar
    is_secret = fields.get("kind") == "Secret" or _SECRET_TYPE.match(fields.get("type", ""))
    for key, data in mapping.entries():
        has_secrets = key == "data" and (is_secret or (is_about_a_secret and "kind" not in fields))
        if isinstance(data, _Collection) and (has_secrets or key.endswith("stringData")):
            yield from (each for each in data.scalars() if each.value not in {"", MARK})


def _in_quoted_document(scalar: Scalar, text: str, depth: int) -> Iterator[Scalar]:
    """Such as kubectl's last-applied annotation, a ConfigMap's file, or Python's repr of a text."""
    for inner in find(scalar.value.replace("\\n", "\n"), depth=depth):
        written = re.compile(re.escape(inner.value)).finditer(text, scalar.start, scalar.end)
        places = [place.span() for place in written] or [(scalar.start, scalar.end)]
        yield from (Scalar(start, end, inner.value, inner.key) for start, end in places)


def _nodes(text: str) -> list[Scalar | _Collection]:
    stream, nodes = io.StringIO(text), list[Scalar | _Collection]()
    start = 0
    while start < len(text):
        reached = _read(stream, start, nodes)
        next_line = text.find("\n", start) + 1 or len(text)
        start = (
            reached if reached >= len(text) else max(text.rfind("\n", 0, reached) + 1, next_line)
        )
    start = 0
    while found := _INLINE_OBJECT.search(text, start):  # in the middle of a line of other text
        start = max(_read(stream, found.start(), nodes, only_one=True), found.end())
    return nodes


def _read(
    stream: io.StringIO, start: int, nodes: list[Scalar | _Collection], only_one: bool = False
) -> int:
    """Adds the nodes that stand from `start` on, and returns how far it got."""
    stream.seek(start)
    reached, unclosed = start, list[_Collection]()
    with suppress(yaml.YAMLError):
        for event in yaml.parse(stream, _Loader):
            assert event.start_mark
            assert event.end_mark
            begins, reached = start + event.start_mark.index, start + event.end_mark.index
            if isinstance(event, yaml.CollectionEndEvent):
                unclosed.pop()
                if only_one and not unclosed:
                    break
            elif isinstance(event, yaml.NodeEvent):
                node: Scalar | _Collection = Scalar(begins, reached, getattr(event, "value", ""))
                if isinstance(event, yaml.CollectionStartEvent):
                    node = _Collection(isinstance(event, yaml.MappingStartEvent))
                nodes.append(node)
                for parent in unclosed[-1:]:
                    parent.children.append(node)
                unclosed += [node] if isinstance(node, _Collection) else []
                if len(unclosed) > _DEEPEST:
                    break
    return reached

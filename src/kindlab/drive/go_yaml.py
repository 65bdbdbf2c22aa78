"""Reads one YAML document as go-yaml does for Helm and kubectl.

Its plain scalars differ from PyYAML's: `y` is true, `1e3` is a number, and `1:30` and dates are
text. The result then goes through JSON, so every key is a string.
"""

import base64
import re
from collections.abc import Iterator
from itertools import takewhile
from math import isfinite
from typing import Any

import yaml

from kindlab.drive.objects import Fields

_BOOLEANS = {
    spelling: value
    for words, value in ((("y", "yes", "true", "on"), True), (("n", "no", "false", "off"), False))
    for word in words
    for spelling in (word, word.capitalize(), word.upper())
}
_FLOAT = re.compile(r"[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?", re.A)
_INTEGER = re.compile(r"[-+]?(0[xX][\da-fA-F]+|0[oO]?[0-7]+|0[bB][01]+|0|[1-9]\d{,19})", re.A)
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null")}
_Parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def first_document(text: str) -> Any:
    """Whatever follows that document is not read, and so cannot be an error."""
    events = events_of(text)
    root = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
    return _value(root, events, {}) if root else None


def events_of(text: str) -> Iterator[Any]:
    return iter(yaml.parse(text, _Parser))


def _typed(text: str) -> Any:
    """The value of a scalar that has no quotes."""
    if text in {"", "~", "null", "Null", "NULL"}:
        return None
    if text in _BOOLEANS:
        return _BOOLEANS[text]
    digits = text if text.startswith(("_", "._")) else text.replace("_", "")
    if _INTEGER.fullmatch(digits):
        integer = int(digits, 8 if re.fullmatch(r"[-+]?0\d+", digits) else 0)
        if -(2**63) <= integer < 2**64:
            return integer
    return float(digits) if _FLOAT.fullmatch(digits) and isfinite(float(digits)) else text


def as_key(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _value(event: Any, events: Iterator[Any], anchors: dict[str, Any]) -> Any:
    """Built from events, since PyYAML's composer refuses an anchor that is defined twice."""
    if isinstance(event, yaml.AliasEvent):
        if event.anchor not in anchors:
            raise yaml.YAMLError("an alias has no anchor")
        return anchors[event.anchor]
    if isinstance(event, yaml.ScalarEvent):
        value = scalar(event)
    else:
        inner = takewhile(lambda each: not isinstance(each, yaml.CollectionEndEvent), events)
        items = [_value(each, events, anchors) for each in inner]
        value = items if isinstance(event, yaml.SequenceStartEvent) else _mapping(items)
    if event.anchor:
        anchors[event.anchor] = value
    return value


def scalar(event: Any) -> Any:
    if event.tag == "tag:yaml.org,2002:binary":
        return base64.b64decode(event.value).decode(errors="replace")
    is_plain = not event.style and not event.tag
    return _typed(event.value) if is_plain or event.tag in _TYPED_TAGS else event.value


def _mapping(items: list[Any]) -> Fields:
    """Of two equal keys the last counts, even if a merge brings it."""
    mapping = Fields()
    for key, value in zip(items[::2], items[1::2], strict=True):
        if key == "<<" and isinstance(value, dict | list):
            for other in reversed(value) if isinstance(value, list) else [value]:
                mapping.update(other)
        else:
            mapping[as_key(key)] = value
    return mapping

"""The rules of `--ignore`: [KIND[/NAME]:]PATH, with a path as `kindlab drift` prints it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from kindlab.drift.place import Item
from kindlab.errors import UsageError

_FORM = (
    "Write [KIND[/NAME]:]PATH, with the path as drift prints it, as in "
    """'Deployment/web:spec.replicas', 'webhooks[*].clientConfig.caBundle' or """
    """'metadata.annotations["example.com/*"]'."""
)
# A name may hold a colon, as system:reader does. A path holds one only between brackets.
_RULE = re.compile(r"(?:(?P<kind>[\w*]+)(?:[/ ](?P<name>[^\s\[/]+))?: ?)?(?P<path>.*)", re.S)
_STEP = re.compile(
    r"""(?:^\.?|\.)(?P<field>[\w*-]+)
    | \[(?P<quoted>"(?:[^"\\]|\\["\\nt]|\\u[0-9a-f]{4})*")\]
    | \[(?P<item>\*|[0-9]+|[\w-]+=[^\]]+)\]""",
    re.X,
)


@dataclass(frozen=True)
class _Step:
    is_item: bool
    pattern: str

    def fits(self, step: str | Item) -> bool:
        if isinstance(step, str):
            return _fits(step, self.pattern) and (not self.is_item or self.pattern == "*")
        key, has_key, value = self.pattern.partition("=")
        if self.is_item and has_key:
            fields = step.value if isinstance(step.value, dict) else {}
            return key in fields and _fits(str(fields[key]), value)
        return self.pattern == "*" or (self.is_item and self.pattern == str(step.index))


@dataclass(frozen=True)
class Rule:
    text: str
    kind: str
    name: str
    steps: tuple[_Step, ...]

    @classmethod
    def parse(cls, text: str) -> "Rule":
        parts = _RULE.fullmatch(text.strip())
        if not parts or not parts["path"]:
            raise UsageError(f"--ignore {text!r} names no field.", _FORM)
        steps = tuple(_steps(parts["path"], text))
        return cls(text, parts["kind"] or "*", parts["name"] or "*", steps)

    def is_about(self, item: Mapping[str, Any]) -> bool:
        name = str(item["metadata"].get("name"))
        return _fits(item["kind"].lower(), self.kind.lower()) and _fits(name, self.name)

    def covers(self, steps: Sequence[str | Item]) -> bool:
        """A rule covers its field, and all that is inside it."""
        return len(steps) >= len(self.steps) and all(map(_Step.fits, self.steps, steps))


def _steps(path: str, rule: str) -> Iterator[_Step]:
    position = 0
    while position < len(path):
        if not (step := _STEP.match(path, position)):
            raise UsageError(
                f"--ignore {rule!r} cannot be read from {path[position:]!r} on.", _FORM
            )
        quoted = step["quoted"] and json.loads(step["quoted"], strict=False)
        yield _Step(bool(step["item"]), step["item"] or step["field"] or quoted)
        position = step.end()


def _fits(text: str, pattern: str) -> bool:
    """Only * is special."""
    return fnmatchcase(text, re.sub(r"[?[]", r"[\g<0>]", pattern))

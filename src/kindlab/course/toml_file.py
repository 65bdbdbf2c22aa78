"""A TOML file that a person wrote, checked against dataclasses and refused at the line at fault."""

import json
import re
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar, cast, get_args, get_type_hints

from kindlab.errors import UsageError, suggest
from kindlab.text.plain import shortened

Table = dict[str, Any]
Place = Sequence[str | int]
_Checked = TypeVar("_Checked")
_SHAPES = {
    "string_type": "text in quotes",
    "bool_type": "true or false",
    "int_type": "a whole number",
    "list_type": "a list, in square brackets",
    "dict_type": "a table",
    "dataclass_type": "a table",
}


class Section:
    """The base of a dataclass that describes a table."""

    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}


@dataclass(frozen=True)
class Rule:
    """For `Annotated`. `apply` gets a value and the file's folder, and returns what to keep.

    It refuses with a UsageError whose cause goes on from the key's name, as "must be ..." does.
    """

    apply: Callable[[Any, Path], Any]

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        def apply(value: Any, info: Any) -> Any:
            try:
                return self.apply(value, info.context)
            except UsageError as refusal:
                raise ValueError(refusal.cause, refusal.fix) from None

        return core_schema.with_info_after_validator_function(apply, handler(source))


def form(pattern: str, description: str) -> Rule:
    def apply(text: str, _: Path) -> str:
        if not re.fullmatch(pattern, text):
            raise UsageError(f"must be {description}, not {_brief(text)}")
        return text

    return Rule(apply)


@dataclass(frozen=True)
class TomlFile:
    path: Path
    text: str
    table: Table
    manual: str  # the page that gives the format

    @classmethod
    def read(
        cls, path: Path, manual: str = "docs/reference/kindlab-toml.md", most_megabytes: int = 1
    ) -> Self:
        try:
            if path.stat().st_size > most_megabytes << 20:
                cause = f"{path} is larger than {most_megabytes} MB."
                raise UsageError(cause, "Check that it is the right file.")
            raw = path.read_bytes()
            utf_16 = raw.startswith((b"\xff\xfe", b"\xfe\xff"))  # PowerShell's redirection
            text = raw.decode("utf-16" if utf_16 else "utf-8-sig")
            return cls(path, text, tomllib.loads(text), manual)
        except (OSError, ValueError, RecursionError) as problem:
            cause = f"Cannot read {path} as TOML in UTF-8: {problem}."
            raise UsageError(cause, f"{manual} gives the format.") from None

    def checked(self, kind: type[_Checked], table: Table, within: Place = ()) -> _Checked:
        """`within` is where that table stands in the file."""
        from pydantic import ValidationError

        # As JSON, for which strict pydantic takes a table in the place of a dataclass.
        adapter = _adapter(cast(type, kind))
        document, folder = json.dumps(table, default=str), self.path.parent
        try:
            found: _Checked = adapter.validate_json(document, strict=True, context=folder)
        except ValidationError as failure:
            # A misspelt key explains a missing one.
            error = min(failure.errors(), key=lambda error: error["type"] == "missing")
            raise self._explained(kind, table, error, within) from None
        return found

    def wrong(self, place: Place, problem: str, fix: str = "") -> UsageError:
        line = next(filter(None, (self._line(place[:end]) for end in range(len(place), 0, -1))), 0)
        return UsageError(
            f"{self.path}{f':{line}' if line else ''}: {_dotted(place)} {problem}.",
            fix or f"{self.manual} gives the format.",
        )

    def _explained(self, kind: type, table: Table, error: Any, within: Place) -> UsageError:
        place = [key for key in error["loc"] if key != "[key]"]
        *parent, key = place
        whole = [*within, *place]
        if error["type"] == "unexpected_keyword_argument":
            if key.isdigit() and len(parent) > 1:
                fix = f"Write [{_dotted([*within, *parent[:-1], f'{parent[-1]}.{key}'])}]."
                return self.wrong(whole, "has a dot that splits a name", fix)
            return self.wrong(whole, "is no key", _likely_key(key, kind, parent))
        if error["type"] == "missing":
            hint = (
                suggest(str(parent[-1]), _at(table, parent[:-1]).keys() - {parent[-1]})
                if (parent and isinstance(parent[-1], str))
                else ""
            )
            fix = f"{hint} A new entry needs every key." if hint.endswith("?") else ""
            return self.wrong([*within, *parent], f"lacks the key {key}", fix)
        if error["type"] == "value_error":
            return self.wrong(whole, *error["ctx"]["error"].args)
        shape = _SHAPES.get(error["type"], "something else")
        return self.wrong(whole, f"must be {shape}, not {_brief(error['input'])}")

    def _line(self, place: Place) -> int:
        """tomllib notes no positions, so this finds the line without whose key it is not there."""
        if not isinstance(key := place[-1], str) or _at(self.table, place) is None:
            return 0
        for found in list(re.finditer(rf"(?<![\w-]){re.escape(key)}(?![\w-])", self.text))[:200]:
            with suppress(ValueError):
                renamed = tomllib.loads(f"{self.text[: found.end()]}_{self.text[found.end() :]}")
                if _at(renamed, [*place[:-1], f"{key}_"]) is not None:
                    return self.text.count("\n", 0, found.start()) + 1
        return 0


@cache
def _adapter(kind: type) -> Any:
    from pydantic import TypeAdapter  # late, since it is slow to import

    return TypeAdapter(kind)


def _likely_key(key: str, kind: Any, parent: Place) -> str:
    """A key of the file's top level lands in whichever table was opened above it."""
    is_of_the_top = is_dataclass(kind) and key in get_type_hints(kind)
    elsewhere = [name for name, its in _keys(kind).items() if key in _keys(its)]
    for step in parent:
        kind = _keys(kind)[step] if is_dataclass(kind) else get_args(kind)[-1]
    if (hint := suggest(key, _keys(kind))).endswith("?"):
        return hint
    if is_of_the_top:
        return "Move it above the first [table]."
    return f"Move it under [{elsewhere[0]}]." if elsewhere else hint


def _keys(kind: Any) -> dict[Any, Any]:
    hints = get_type_hints(kind) if is_dataclass(kind) else {}
    return {name: its for name, its in hints.items() if not name.startswith("_")}


def _at(table: Any, place: Place) -> Any:
    try:
        for key in place:
            table = table[key]
    except (LookupError, TypeError):
        return None
    return table


def _dotted(place: Place) -> str:
    def step(key: str | int) -> str:
        if isinstance(key, int):
            return f"[{key}]"
        return f".{key}" if re.fullmatch(r"[\w-]+", key) else f".{json.dumps(key)}"

    return "".join(map(step, place)).removeprefix(".")


def _brief(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return shortened(re.sub(r"//[^/@\s]*@", "//", text), 100)  # an address may hold a password

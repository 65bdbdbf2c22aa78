"""The keys of kindlab.toml, from the dataclasses that the file is checked against."""

import json
from collections.abc import Iterator
from dataclasses import MISSING, Field, fields, is_dataclass
from typing import Any, get_args, get_origin, get_type_hints

from docgen.text import field_docstrings, table
from kindlab.course.schema import Declaration

_INTRODUCTION = """\
# kindlab.toml

A course describes itself in this file. kindlab looks for it from `--labs DIR` upwards, and then
from the current folder upwards. With none, the [built-in course](../../kindlab.toml) applies, and
`--labs DIR` runs other labs with its images and add-ons.
[The guide to courses](../guides/courses.md) has examples.

A key is optional unless it says otherwise, and a path starts from the file's own folder. A wrong
key or value stops the command with status 2, and the message gives its line. The file may have up
to 1 MB.
"""
_WORDS = {str: "text", int: "number", bool: "true or false"}


def page() -> Iterator[str]:
    yield _INTRODUCTION
    yield from _section(Declaration, "")


def _section(kind: Any, prefix: str) -> Iterator[str]:
    hints, described = get_type_hints(kind), field_docstrings(kind)
    if lacking := [field.name for field in fields(kind) if field.name not in described]:
        raise LookupError(f"Put a docstring under these keys of {kind.__name__}: {lacking}")
    tables = {name: its for name in described if (its := _table_in(hints[name]))}
    keys = [field for field in fields(kind) if field.name not in tables]
    rows = [(f"`{it.name}`", _value(hints[it.name], it), described[it.name]) for it in keys]
    yield table(["Key", "Value", "Meaning"], rows)
    for name, inner in tables.items():
        path = prefix + name + (".NAME" if get_origin(hints[name]) is dict else "")
        yield f"## `[[{path}]]`\n" if get_origin(hints[name]) is list else f"## `[{path}]`\n"
        yield f"{' '.join(described[name].split())}\n"
        yield from _section(inner, f"{path}.")


def _table_in(hint: Any) -> Any:
    """The dataclass that a key holds, whether one, a list or a table of them."""
    return next((it for it in (hint, *get_args(hint)) if is_dataclass(it)), None)


def _value(hint: Any, field: Field[Any]) -> str:
    if field.default is MISSING and field.default_factory is MISSING:
        return f"{_shape(hint)}; required"
    if field.default not in (MISSING, "", None):
        return f"{_shape(hint)}; default `{json.dumps(field.default)}`"
    return _shape(hint)


def _shape(hint: Any) -> str:
    if get_origin(hint) is list:
        return "list of lists" if get_origin(get_args(hint)[0]) is list else "list"
    return "table" if get_origin(hint) is dict else _WORDS[hint]

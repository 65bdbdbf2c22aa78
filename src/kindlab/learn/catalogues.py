"""Compares a catalogue with the English texts of today's code, and brings it up to date."""

import ast
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from babel.messages import Catalog
from babel.messages.pofile import write_po

from kindlab.errors import UsageError
from kindlab.host import files
from kindlab.learn import languages
from kindlab.learn.task import find
from kindlab.text.translation import using


@dataclass(frozen=True)
class Staleness:
    untranslated: list[str]  # new, changed, marked fuzzy, or with other placeholders
    unused: list[str]


class _Noting(dict[str, str]):
    """Translates nothing, and notes what was asked for."""

    def get(self, text: str, default: Any = None) -> Any:
        return self.setdefault(text, text)


def texts_of_lab(labs: Path, lab: str) -> list[str]:
    """What its tasks and questions declare, and what its checks pass to `tr`."""
    with using(declared := _Noting()):
        folder = find(labs, [lab])[0].folder
    own = _own_texts()
    return list(dict.fromkeys([*(t for t in declared if t and t not in own), *texts_in(folder)]))


def texts_in(folder: Path, but: Path | None = None) -> list[str]:
    sources = [it for it in sorted(folder.rglob("*.py")) if not (but and it.is_relative_to(but))]
    return list(dict.fromkeys(text for source in sources for text in _marked(source)))


def staleness(file: Path, texts: list[str]) -> Staleness:
    messages = [message for message in languages.read(file) if message.id]
    usable = {message.id for message in messages if languages.is_usable(message)}
    unused = [str(message.id) for message in messages if message.id not in texts]
    return Staleness([text for text in texts if text not in usable], unused)


def update(file: Path, texts: list[str]) -> None:
    """A changed text keeps its translation, marked fuzzy. One that has gone becomes a comment."""
    catalogue = languages.read(file) if file.exists() else _empty(file)
    template = Catalog(creation_date=catalogue.creation_date)
    for text in texts:
        template.add(text)
    catalogue.update(template)
    for message in catalogue:
        message.flags &= {"fuzzy"}  # Babel takes any % or brace for one of Python's formats
    write_po(written := io.BytesIO(), catalogue, width=100)
    file.parent.mkdir(exist_ok=True)
    files.replace(file, written.getvalue().rstrip() + b"\n")


@cache
def _own_texts() -> set[str]:
    return set(texts_in(Path(__file__).parent))


def _empty(file: Path) -> Catalog:
    return Catalog(
        file.stem,
        project=file.parents[1].name,
        version="",
        header_comment="# `kindlab translations` checks this file, and --update adds new texts.",
        fuzzy=False,
    )


def _marked(file: Path) -> Iterator[str]:
    calls = [it for it in ast.walk(ast.parse(file.read_bytes())) if isinstance(it, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        match call:
            case ast.Call(ast.Name("tr"), [ast.Constant(str(text))]):
                yield text
            case ast.Call(ast.Name("tr"), [ast.JoinedStr() | ast.BinOp() | ast.IfExp()]):
                raise UsageError(
                    f"{file}:{call.lineno}: this text is put together, so it cannot be translated.",
                    'Write it whole, as in tr("{count} pods", count=count).',
                )

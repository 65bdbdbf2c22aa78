"""Docstrings in, Markdown out."""

import ast
import inspect
from collections.abc import Iterable, Sequence
from itertools import pairwise

from kindlab.report import markdown


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    return markdown.table(header, cells)


def field_docstrings(kind: type) -> dict[str, str]:
    """The text under each field of a class, which Python itself does not keep."""
    (definition,) = ast.parse(inspect.getsource(kind)).body
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = text
    return found

"""Which changed files an experiment rests on: its own, its lab's, and its lesson's passage."""

import ast
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

from kindlab.changes.change import LONGEST_PATH, Change, differing
from kindlab.claims import ids
from kindlab.claims.claim import Claim
from kindlab.course.toml_file import TomlFile
from kindlab.lessons import citations, lesson_file
from kindlab.lessons.folder import SUFFIXES, Lessons
from kindlab.lessons.text import LessonText
from kindlab.plugin.collection import has_claims
from kindlab.resources import WORDS

_FOR_LEARNERS = {"tasks", "tasks.py", WORDS.name}
_OF_A_PACKAGE = ("conftest.py", "__init__.py")
_LIKE_A_PATH = re.compile(r"(?<![\w./-])(?=[\w./-]*\w)[\w.-]*[./][\w./-]+")


class Code:
    """Follows Python files to those that they import, and to other files that they spell out."""

    def __init__(self, change: Change, root: Path, labs: Path) -> None:
        self._change, self._root, self._labs = change, root, labs
        self._read = cache(self._read_once)

    def changed(self, files: Iterable[Path]) -> Iterator[Path]:
        found = list(files)
        for file in found:  # which grows by what each imports
            modules, others = self._read(file)
            yield from (*self._change.at(file), *others)
            found += sorted(modules.difference(found))

    def _read_once(self, file: Path) -> tuple[set[Path], list[Path]]:
        """The modules that it may import, which need not exist, and its changed files of data."""
        try:
            nodes = list(ast.walk(ast.parse(file.read_bytes())))
        except (OSError, SyntaxError, ValueError):
            return set(), []
        bases = {file.parent, self._labs, self._labs.parent, self._root}
        modules = {it for node in nodes for it in _imported(node, file, bases)}
        named = {
            base / name for name in _paths_in(nodes) if len(name) < LONGEST_PATH for base in bases
        }
        changed = self._change.at(*sorted(named))
        return modules, [it for it in changed if it.suffix.lower() not in ids.PAGE_SUFFIXES]


class Labs:
    def __init__(self, change: Change, code: Code, labs: Path, lessons: Lessons) -> None:
        self._change, self._code, self._labs, self._lessons = change, code, labs, lessons
        self._of_file = cache(self._why_file)

    def why(self, claim: Claim) -> str:
        return self._of_file(Path(claim.file)) or self._why_anchors(claim) or self._why_text(claim)

    def _why_file(self, test: Path) -> str:
        folders = [it for it in test.parents if it.is_relative_to(self._labs)] or [test.parent]
        lab = folders[-2:][0]  # with its subfolders, just under the labs folder
        around = [folder / name for folder in folders for name in _OF_A_PACKAGE]
        helpers = [it for it in sorted(lab.rglob("*.py")) if _is_helper(it, lab)]
        manifests = [it.parent.parent / "manifests" / it.name for it in test.parents[:3]]
        return self._change.why(
            [
                *self._code.changed([test, *around, *helpers]),
                *(file for file in self._change.at(lab) if _is_helper(file, lab)),
                *self._change.at(*manifests),
            ]
        )

    def _why_anchors(self, claim: Claim) -> str:
        if not self._change.at(path := lesson_file.path_for(claim)):
            return ""
        old = self._change.table_at_base(path)
        new = TomlFile.read(path).table if path.exists() else {}
        if old is None or differing(old, new) - {"anchors"}:
            return self._change.why([path])
        has_moved = ids.name_of(claim.id) in differing(old.get("anchors"), new.get("anchors"))
        return "its anchor has changed" if has_moved else ""

    def _why_text(self, claim: Claim) -> str:
        if not self._changed_lessons:
            return ""
        anchors = citations.of([claim], self._lessons)[claim.id].passages
        for passage in anchors:
            earlier = (text.find(passage["fingerprint"]) for text in self._earlier_lessons)
            is_in_the_change = passage["file"] in self._changed_lessons
            if passage["changed"] is False:  # it is there now
                has_changed = is_in_the_change and not any(earlier)
            else:
                has_changed = is_in_the_change or any(earlier)
            if has_changed:
                return f"its passage in {passage['file']} has changed"
        return ""

    @cached_property
    def _changed_lessons(self) -> dict[str, Path]:
        root = self._lessons.root
        texts = (it for it in self._change.at(root) if it.name.lower().endswith(SUFFIXES))
        return {os.path.relpath(path, root): path for path in texts}

    @cached_property
    def _earlier_lessons(self) -> list[LessonText]:
        return [
            LessonText(name, unicodedata.normalize("NFC", self._change.text_before(path)))
            for name, path in self._changed_lessons.items()
        ]


def _is_helper(file: Path, lab: Path) -> bool:
    """Whatever else a lab holds counts only for the claims that import or name it."""
    parts = file.relative_to(lab).parts
    is_text = file.name == lesson_file.NAME or file.suffix.lower() in ids.PAGE_SUFFIXES
    if is_text or _FOR_LEARNERS.intersection(parts[:1]) or "__pycache__" in parts:
        return False
    return not (file.match("test_*.py") or (file.suffix == ".py" and has_claims(file)))


def _imported(node: ast.AST, file: Path, bases: Iterable[Path]) -> Iterator[Path]:
    match node:
        case ast.Import():
            names = [alias.name for alias in node.names]
        case ast.ImportFrom():
            names = [f"{node.module or ''}.{alias.name}" for alias in node.names]
            bases = file.parents[node.level - 1 : node.level] if node.level else bases
        case ast.Assign(targets=[ast.Name(id="pytest_plugins")]):
            names = re.findall(r"[\w.-]+", ast.unparse(node.value))
        case _:
            return
    for name in names:
        for path in bases:
            for part in filter(None, name.split(".")):
                path /= part
                yield from (path.with_suffix(".py"), path / "__init__.py")


def _paths_in(nodes: list[ast.AST]) -> Iterator[str]:
    """As in "apply -f ../shared/web.yaml", or in HERE / "shared" / "web.yaml"."""
    joins = [it for it in nodes if isinstance(it, ast.BinOp) and isinstance(it.op, ast.Div)]
    inner = {part for join in joins for part in (join.left, join.right)}
    for node in (node for node in nodes if node not in inner):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from _LIKE_A_PATH.findall(node.value)
        elif isinstance(node, ast.BinOp) and (path := _joined(node).lstrip("/")).strip("./"):
            yield path


def _joined(node: ast.AST) -> str:
    match node:
        case ast.BinOp(op=ast.Div()):
            return f"{_joined(node.left)}/{_joined(node.right)}"
        case ast.Constant(value=str(text)) if "\0" not in text:
            return text
    return ""

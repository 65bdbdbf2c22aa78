"""Reads answers.yaml, which has a section for each task that asks questions.

People type prose into it, which is often not YAML. Where the file as a whole gives no answers, each
is read from its own lines, so that one slip spoils no other answer.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from kindlab.learn import yaml_file
from kindlab.learn.folder import ANSWERS, Folder
from kindlab.learn.task import Task, Unreadable, Unsolved, expect
from kindlab.text.translation import tr

_KEY = re.compile(r"(\s*)([^\s:#\uff1a]+)\s*([:\uff1a])(.*)")
_COMMENT = re.compile(r"(^|\s)#.*")


class Answers(yaml_file.Mapping):
    """One task's answers, by their questions' keys."""

    def text_of(self, key: str) -> str:
        """As it was spelled, since YAML would turn 1.20 into 1.2 and 0123 into 83."""
        return self.spellings.get(key, str(self[key]))

    def quote_of(self, key: str) -> str:
        answer, line = self.text_of(key)[:80], self.lines[key]
        return tr("{key}: {answer} (line {line})", key=key, answer=answer, line=line)


@dataclass(frozen=True)
class Entry:
    """The lines of one answer."""

    key: str
    line: int
    indent: str
    colon: str
    rest: str  # of its first line
    below: list[str]

    @property
    def is_one_line(self) -> bool:
        return all(map(_is_blank, self.below))

    @property
    def is_blank(self) -> bool:
        return self.is_one_line and _is_blank(self.rest)


def of(task: Task, folder: Folder) -> Answers:
    """The task's section, in which every question has an answer."""
    start = tr("`kindlab start {task}` lays out the questions.", task=task.id)
    if not (path := folder.locate(ANSWERS)):
        raise Unsolved(tr("your answers in {file}", file=ANSWERS), tr("no such file"), start)
    if (answers := _section(task, yaml_file.decoded(path))) is None:
        keys = ", ".join(task.questions)
        expected = tr("a section {name}: with {keys} indented under it", name=task.name, keys=keys)
        raise Unsolved(expected, tr("no such section"), start)
    for key, question in task.questions.items():
        found = tr("{name}.{key} is empty in {file}", name=task.name, key=key, file=path.name)
        expect(answers.get(key) is not None, tr("an answer"), found=found, look=question)
    return answers


def sections(text: str, path: Path) -> dict[str, Any]:
    documents = [each for each in yaml_file.parse(text, path) if isinstance(each, dict)]
    return {name: section for document in documents for name, section in document.items()}


def headings(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The number and name of each line that can only start a section."""
    for number, line in enumerate(lines, start=1):
        if (found := _KEY.fullmatch(line)) and not found[1] and _is_blank(found[4]):
            yield number, found[2]


def entries(task: Task, lines: list[str]) -> dict[str, Entry]:
    """Of two with one key the last counts, as in YAML, unless it is blank."""
    found: dict[str, Entry] = {}
    is_inside = False
    for number, line in enumerate(lines, start=1):
        if not (parts := _KEY.fullmatch(line)):
            continue
        indent, key, colon, rest = parts.groups()
        if is_inside and key in task.questions:
            entry = Entry(key, number, indent, colon, rest, _below(task, indent, lines[number:]))
            if not (key in found and entry.is_blank):
                found[key] = entry
        elif key == task.name or (not indent and _is_blank(rest)):
            is_inside = key == task.name
    return found


def _below(task: Task, indent: str, lines: list[str]) -> list[str]:
    def belongs(line: str) -> bool:
        if (parts := _KEY.fullmatch(line)) and parts[2] in task.questions:
            return False
        depth = len(line) - len(line.lstrip())
        return _is_blank(line) or depth > len(indent) or line.startswith(f"{indent}- ")

    return [line.removeprefix(indent) for line in takewhile(belongs, lines[:200])]


def _section(task: Task, file: yaml_file.YamlFile) -> Answers | None:
    lines, whole = yaml_file.LINE_BREAK.split(file.text), None
    found = entries(task, lines)
    try:
        whole = sections(file.text, file.path).get(task.name)
    except Unreadable:
        if not found and not any(headings(lines)):
            raise
    answers = Answers()
    answers.lines, answers.spellings = {}, {}
    parts = [whole] if isinstance(whole, yaml_file.Mapping) else []
    missing = [it for key, it in found.items() if not parts or parts[0].get(key) is None]
    for part in [*parts, *(_alone(entry, file.path) for entry in missing)]:
        answers.update(part)
        answers.lines |= part.lines
        answers.spellings |= part.spellings
    return answers if parts or found else None


def _alone(entry: Entry, path: Path) -> yaml_file.Mapping:
    if entry.colon != ":" or entry.rest[:1].strip():
        typed = f"{entry.key}{entry.colon}{entry.rest}"[:80]
        raise Unreadable(
            yaml_file.located(path, entry.line, typed),
            tr("the key, a colon, a space, and then the answer"),
            tr("Type a plain colon and a space after {key}.", key=entry.key),
        )
    above, answer = "\n" * (entry.line - 1), entry.rest.strip()
    if entry.is_one_line and not answer.startswith(("[", "{", '"', "'")):
        with suppress(Unreadable):
            return _mapping(f"{above}{entry.key}: {answer}", path)
        answer = "'{}'".format(_COMMENT.sub("", answer).strip().replace("'", "''"))
    return _mapping("\n".join([f"{above}{entry.key}: {answer}", *entry.below]).rstrip(), path)


def _mapping(text: str, path: Path) -> yaml_file.Mapping:
    mapping: yaml_file.Mapping = yaml_file.parse(text, path)[0]
    return mapping


def _is_blank(text: str) -> bool:
    return not _COMMENT.sub("", text).strip()

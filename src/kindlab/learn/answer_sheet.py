"""Writes questions and solutions into answers.yaml. What a learner wrote there stays."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from kindlab.host import files
from kindlab.learn import answers, yaml_file
from kindlab.learn.folder import ANSWERS, Folder
from kindlab.learn.task import Task, Unreadable, Unsolved
from kindlab.text.wrapping import wrap

_WIDTH = 76


def lay_out(task: Task, folder: Folder, given: Mapping[str, Any] | None = None) -> bool:
    """Adds the questions that are missing, and fills blanks. False if their text is in the way."""
    path = folder.locate(ANSWERS) or folder.path / ANSWERS
    try:
        file = yaml_file.decoded(path) if path.exists() else yaml_file.YamlFile(path, "", [])
    except Unreadable:
        return False
    lines = yaml_file.LINE_BREAK.split(file.text)
    before = _sections(file.text, file)
    if before is None and not any(answers.headings(lines)):
        return False
    # Editing text keeps their comments and layout; reading it back shows that it did no harm.
    edited = _edited(task, lines, given or {}, task.name in (before or {}))
    text = ("\r\n" if "\r\n" in file.text else "\n").join(edited)
    if before is not None and not _keeps(before, _sections(text, file), task.name):
        return task.name in before and not given
    if edited != lines:
        files.replace(path.resolve(), file.encoded(text))
    with suppress(Unsolved):
        return not given or all(answers.of(task, folder)[key] == given[key] for key in given)
    return False


def section_text(task: Task, given: Mapping[str, Any]) -> str:
    asked = [line for key in task.questions for line in _question(task, key, given, "  ")]
    return "\n".join([f"# {task.id}: {task.title}", f"{task.name}:", *asked, ""])


def _edited(task: Task, lines: list[str], given: Mapping[str, Any], is_there: bool) -> list[str]:
    starts = [number for number, name in answers.headings(lines) if name == task.name]
    if not starts:
        gap = [""] if lines[-1] else []
        added = [*lines, *gap] if any(lines) else []
        return lines if is_there else [*added, *section_text(task, given).split("\n")]
    found, edited = answers.entries(task, lines), list(lines)
    for key, entry in found.items():
        if entry.is_blank and given.get(key) is not None:
            filled = f"{entry.indent}{key}:{_spelled(given[key])} {entry.rest.strip()}"
            edited[entry.line - 1] = filled.rstrip()
    indent = next((entry.indent for entry in found.values()), "  ")
    missing = [key for key in task.questions if key not in found]
    asked = [line for key in missing for line in _question(task, key, given, indent)]
    return [*edited[: starts[-1]], *asked, *edited[starts[-1] :]]


def _question(task: Task, key: str, given: Mapping[str, Any], indent: str) -> list[str]:
    comment = [f"{indent}# {line}" for line in wrap(task.questions[key], _WIDTH)]
    return [*comment, f"{indent}{key}:{_spelled(given.get(key))}"]


def _spelled(answer: Any) -> str:
    return "" if answer is None else f" {json.dumps(answer, ensure_ascii=False)}"


def _sections(text: str, file: yaml_file.YamlFile) -> dict[str, Any] | None:
    try:
        return answers.sections(text, file.path)
    except Unreadable:
        return None


def _keeps(before: dict[str, Any], after: dict[str, Any] | None, name: str) -> bool:
    if after is None or not isinstance(now := after.get(name), dict):
        return False
    theirs = before.get(name) or {}
    return (
        after == before | {name: now}
        and isinstance(theirs, dict)
        and all(value is None or now.get(key) == value for key, value in theirs.items())
    )

"""answers.yaml: a section for each task that asks questions. What a learner wrote stays."""

import json
import re
import textwrap
from collections.abc import Mapping
from typing import Any

from kindlab.host import files
from kindlab.learn import yaml_file
from kindlab.learn.folder import Folder
from kindlab.learn.task import Task, Unsolved, expect

FILE = "answers.yaml"


def of(task: Task, folder: Folder) -> yaml_file.Mapping:
    """The task's section, in which every question has an answer."""
    start = f"`kindlab start {task.id}` lays out the questions."
    expect(folder.locate(FILE), f"your answers in {FILE}", found="no such file", look=start)
    file = folder.read(FILE)
    section = _sections(file.documents).get(task.name)
    if not isinstance(section, yaml_file.Mapping):
        found = "no such section" if section is None else f"{task.name}: {section}"
        keys = ", ".join(task.questions)
        raise Unsolved(f"a section {task.name}: with {keys} indented under it", found, start)
    for key, question in task.questions.items():
        found = f"{task.name}.{key} is empty in {file.path.name}"
        expect(section.get(key) is not None, "an answer", found=found, look=question)
    return section


def lay_out(task: Task, folder: Folder, answers: Mapping[str, Any] | None = None) -> bool:
    """Adds the task's section, or fills its blanks. False if the learner's file is in the way."""
    path = folder.locate(FILE) or folder.path / FILE
    try:
        file = yaml_file.read(path) if path.exists() else yaml_file.YamlFile(path, "", [])
        before = _sections(file.documents)
        given = before.get(task.name) or {}
        if task.name in before and (answers is None or not isinstance(given, dict)):
            return answers is None
        wanted = {key: (answers or {}).get(key) for key in task.questions}
        text = (
            _filled(file.text, task, wanted)
            if task.name in before
            else _added(file.text, task, wanted)
        )
        # Editing text keeps their comments and layout; reading it back shows that it did no harm.
        if _sections(yaml_file.parse(text, path)) != before | {task.name: given | wanted}:
            return False
    except Unsolved:
        return False
    files.replace(path.resolve(), file.encoded(text))
    return True


def section_text(task: Task, answers: Mapping[str, Any]) -> str:
    lines = [f"# {task.id}: {task.title}", f"{task.name}:"]
    for key, question in task.questions.items():
        lines += textwrap.wrap(question, 96, initial_indent="  # ", subsequent_indent="  # ")
        lines.append(f"  {key}:{_spelled(answers.get(key))}")
    return "\n".join(lines) + "\n"


def _added(text: str, task: Task, answers: Mapping[str, Any]) -> str:
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return text + (gap + section_text(task, answers)).replace(
        "\n", "\r\n" if "\r" in text else "\n"
    )


def _filled(text: str, task: Task, answers: Mapping[str, Any]) -> str:
    header = re.search(rf"^{re.escape(task.name)}:", text, re.M)
    head, tail = (text[: header.end()], text[header.end() :]) if header else (text, "")
    for key, answer in answers.items():
        if blank := re.search(rf"^( +{re.escape(key)}:) *(?=\r?$)", tail, re.M):
            tail = tail[: blank.end(1)] + _spelled(answer) + tail[blank.end() :]
    return head + tail


def _spelled(answer: Any) -> str:
    return "" if answer is None else f" {json.dumps(answer)}"


def _sections(documents: list[Any]) -> dict[str, Any]:
    return {
        k: v for document in documents if isinstance(document, dict) for k, v in document.items()
    }

"""What holds for the built-in tasks as a whole."""

import ast
import re
import tomllib

import pytest
from support.commands import kindlab

from kindlab.learn.task import find
from kindlab.resources import LABS

SHOWN_BY = {"Blocked", "Form", "Solution", "Unreadable", "Unsolved", "expect"}
PROGRAMS = ("helm ", "kindlab ", "kubectl ")


def test_learners_are_told_of_every_error_and_of_nothing_that_is_no_erratum(tmp_path):
    claims = kindlab("list", "--json", cwd=tmp_path).json()["claims"]
    errata = {
        it["id"]: {each["severity"] for each in it["errata"]} for it in claims if it["errata"]
    }
    told = {f"{task.lab}/{name}" for task in find(LABS, []) for name in task.errata}
    assert {name for name, severities in errata.items() if "error" in severities} <= told
    assert told <= errata.keys()


def test_mypy_checks_every_lab():
    packages = tomllib.loads((LABS.parent / "pyproject.toml").read_text())["tool"]["mypy"][
        "packages"
    ]
    assert {f"{task.folder.name}.tasks" for task in find(LABS, [])} <= set(packages)


@pytest.mark.parametrize("lab", sorted(LABS.glob("*/tasks")), ids=lambda it: it.parent.name)
def test_no_message_goes_past_the_translation(lab):
    def words(node):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        return "".join(it.value for it in parts if isinstance(getattr(it, "value", 0), str))

    bare = [
        f"{file.name}:{call.lineno}: {text}"
        for file in lab.glob("*.py")
        for call in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") in SHOWN_BY
        for text in map(words, [*call.args, *(keyword.value for keyword in call.keywords)])
        if re.search("[a-z]{2,} [a-z]{2,}", text) and not text.lstrip("`").startswith(PROGRAMS)
    ]
    assert bare == []

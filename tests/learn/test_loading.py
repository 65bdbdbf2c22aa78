"""Where a lab may keep its tasks, and in which order they come."""

import ast

import pytest

from kindlab.errors import UsageError
from kindlab.learn.task import find
from kindlab.resources import LABS, MANIFESTS

BUILT_IN = [*sorted(file.parent for file in LABS.glob("*/lesson.py")), MANIFESTS / "new-lab/lab"]


def tasks(*names):
    declared = (f'@task("T", brief="B", hints=[])\ndef {name}(work): pass\n' for name in names)
    return "from kindlab.learn import task\n" + "".join(declared)


@pytest.fixture
def found(course):
    def found(files, lab="demo", wanted=()):
        for name, source in files.items():
            course.write(source, f"{lab}/{name}")
        return find(course.labs, wanted)

    return found


@pytest.mark.parametrize("lab", ["demo", "my_lab", "v1.2", "tasks"])
@pytest.mark.parametrize(
    "files",
    [
        {"tasks.py": tasks("one", "two", "three")},
        {"tasks_2_a.py": tasks("three"), "tasks_1_z.py": tasks("one", "two")},
        {"tasks.py": tasks("one", "two", "three"), "tasks/script.py": "raise SystemExit"},
        {"tasks/__init__.py": tasks("one", "two", "three")},
        {
            "lesson.py": "NAME = 1",
            "tasks/__init__.py": 'ORDER = ["z", "a"]',
            "tasks/a.py": tasks("three"),
            "tasks/helper.py": "from ..lesson import NAME",
            "tasks/z.py": "from .helper import NAME\n" + tasks("one", "two"),
        },
    ],
    ids=["file", "files", "file-and-plain-folder", "bare-package", "package"],
)
def test_every_form_gives_the_same_ids_order_and_folder(found, course, files, lab):
    assert [(task.id, task.folder) for task in found(files, lab)] == [
        (f"{lab.replace('_', '-')}/{name}", course.labs / lab) for name in ("one", "two", "three")
    ]
    assert list(course.labs.rglob("__pycache__")) == []


def test_order_holds_when_a_module_imports_a_later_one(found):
    files = {
        "tasks/__init__.py": 'ORDER = ["a", "b"]',
        "tasks/a.py": "from . import b\n" + tasks("one"),
        "tasks/b.py": tasks("two"),
    }
    assert [task.name for task in found(files)] == ["one", "two"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"tasks/later.py": tasks("two")}, r"later.py:3: the task demo/two has no place"),
        ({"tasks/later.py": tasks("one")}, r"later.py:3: the task demo/one has no place"),
        ({"tasks/__init__.py": ""}, "Add its module to ORDER"),
        ({"tasks/__init__.py": 'ORDER = ["basic"]'}, "Did you mean basics?"),
        ({"tasks/__init__.py": 'ORDER = "basics"'}, "ORDER must list the names"),
        ({"tasks/__init__.py": "from . import basics\nORDER = [basics]"}, "ORDER must list"),
        ({"tasks/helper.py": "{}['slip']"}, r"Cannot load .*tasks/helper.py:2: KeyError"),
        ({"tasks.py": tasks("two")}, r"demo/tasks hides .*demo/tasks.py"),
    ],
)
def test_a_package_that_would_lose_a_task_is_refused(found, files, message):
    sound = {"tasks/__init__.py": 'ORDER = ["basics"]', "tasks/basics.py": tasks("one")}
    with pytest.raises(UsageError, match=message):
        found(sound | files)


def test_a_slip_in_another_lab_s_package_is_in_nobody_s_way(found, course):
    course.write("{}['slip']", "other/tasks/__init__.py")
    (task,) = found({"tasks/__init__.py": tasks("one")}, wanted=["demo"])
    assert task.id == "demo/one"


def test_built_in_labs_have_one_layout():
    assert {task.folder for task in find(LABS, [])} == set(BUILT_IN[:-1])
    for lab in BUILT_IN:
        assert (lab / "tasks" / "__init__.py").is_file()
        assert [*lab.glob("tasks*.py"), *lab.rglob("_[!_]*.py")] == []


@pytest.mark.parametrize("lab", BUILT_IN, ids=lambda lab: lab.name)
def test_sections_come_from_the_lesson(lab):
    for file in lab.glob("test_*.py"):
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
        imports = [n for n in nodes if isinstance(n, ast.ImportFrom) and n.module == "lesson"]
        sections = [n.value for n in nodes if isinstance(n, ast.keyword) and n.arg == "section"]
        assert set(map(ast.unparse, sections)) <= {a.name for n in imports for a in n.names}, file

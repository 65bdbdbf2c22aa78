"""`kindlab new`, in somebody else's repository."""

import secrets
import shlex
import shutil
import sys

import pytest
from support.commands import kindlab, run

from kindlab.claims import scaffold
from kindlab.errors import UsageError

PYTEST = [sys.executable, "-m", "pytest"]


@pytest.fixture(autouse=True)
def _default_settings(monkeypatch):
    for name in ("KINDLAB_LABS", "PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        monkeypatch.delenv(name, raising=False)


def contents(folder):
    return {path: path.is_file() and path.read_text() for path in folder.rglob("*")}


@pytest.mark.cluster
def test_commands_that_it_suggests_confirm_the_claim_and_its_control(tmp_path, kept_cluster):
    written = kindlab("new", "config-maps", "--labs", "my course/labs", "--json", cwd=tmp_path)
    own = ["--cluster-name", kept_cluster["name"], "--report=report", "--json"]

    runs = [kindlab(*shlex.split(c)[1:], *own, cwd=tmp_path) for c in written.json()["next"][:2]]

    assert [(c["id"], c["verdict"], c["control"]) for r in runs for c in r.json()["claims"]] == [
        ("config-maps/immutable-configmap", "confirmed", None),
        ("config-maps/immutable-configmap", "confirmed", "the ConfigMap is left mutable"),
    ]


@pytest.mark.cluster
def test_task_fails_until_it_is_solved(tmp_path, kept_cluster):
    lab = f"new-{secrets.token_hex(3)}"
    scaffold.write(lab, tmp_path / "labs")

    def learner(command):
        theirs = ["--labs=labs", "--kubeconfig", kept_cluster["kubeconfig"]]
        return kindlab(command, lab, *theirs, cwd=tmp_path)

    try:
        assert f"The namespace {lab}-freeze holds" in learner("start").text
        untouched, solved = learner("check"), learner("solve")
    finally:
        learner("finish")

    assert (untouched.status, solved.status) == (1, 0)
    assert "Found: one that accepts them" in untouched.text
    assert f"passed {lab}/freeze" in solved.text


@pytest.mark.cluster
def test_plain_pytest_runs_two_labs_with_equal_file_names_and_relative_imports(
    tmp_path, kept_cluster
):
    for lab in ("first-lab", "second-lab"):
        scaffold.write(lab, tmp_path / "labs")
        with (tmp_path / "labs" / lab / "lesson.py").open("a") as lesson:
            lesson.write(f"NAME = {lab!r}")
        (tmp_path / "labs" / lab / "conftest.py").write_text("from . import lesson")
        (tmp_path / "labs" / lab / "test_same.py").write_text(
            f"from .lesson import NAME\ndef test_own_module(): assert NAME == {lab!r}"
        )

    own = ["--cluster-name", kept_cluster["name"], "--report=report", "--basetemp=tmp"]
    ran = run([*PYTEST, "labs", "-v", *own], cwd=tmp_path)

    assert (ran.status, ran.text.count("::test_immutable_configmap CONFIRMED")) == (0, 2), ran.text
    assert "4 passed" in ran.text


def test_lab_with_the_name_of_a_module_that_kindlab_has_can_be_loaded(tmp_path):
    assert kindlab("new", "probe", cwd=tmp_path).status == 0
    listed = kindlab("list", "--labs=labs", "--json", cwd=tmp_path).json()
    assert [claim["id"] for claim in listed["claims"]] == ["probe/immutable-configmap"]


def test_repository_s_own_tests_run_as_before(tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests" / "helper.py").touch()  # importable only in pytest's default import mode
    (tmp_path / "tests" / "test_theirs.py").write_text("import helper\ndef test_it(): pass")

    written = kindlab("new", "config-maps", cwd=tmp_path)
    ran = run([*PYTEST, "-q"], cwd=tmp_path)

    assert "Wrote labs/config-maps/test_config_maps.py" in written.text
    assert "kindlab run config-maps --labs labs" in written.text
    assert (ran.status, "1 passed in" in ran.text) == (0, True), ran.text


def test_course_that_is_under_way_gets_no_pytest_settings(course):
    course.write("")
    written = scaffold.write("second", course.labs)
    assert {path.relative_to(course.root).as_posix() for path in written} == {
        "labs/second/lesson.py",
        "labs/second/tasks/__init__.py",
        "labs/second/tasks/settings.py",
        "labs/second/test_second.py",
        "manifests/second/settings.yaml",
    }


def test_compiled_modules_in_the_template_are_left_out(tmp_path, monkeypatch):
    template = shutil.copytree(scaffold._TEMPLATE, tmp_path / "template")
    (template / "lab" / "__pycache__").mkdir(exist_ok=True)
    (template / "lab" / "__pycache__" / "lesson.pyc").write_bytes(b"\xff")
    monkeypatch.setattr(scaffold, "_TEMPLATE", template)

    written = scaffold.write("config-maps", tmp_path / "labs")

    assert {path.suffix for path in written} == {".ini", ".py", ".yaml"}


@pytest.mark.parametrize("taken", ["labs/my-own", "labs/my_own", "manifests/my-own"])
def test_existing_lab_is_never_written_to(tmp_path, taken):
    (tmp_path / taken).mkdir(parents=True)
    (tmp_path / taken / "tasks.py").write_text("mine")
    before = contents(tmp_path)

    with pytest.raises(UsageError, match=f"{taken} exists"):
        scaffold.write("my-own", tmp_path / "labs")

    assert contents(tmp_path) == before


def test_lab_that_cannot_be_finished_leaves_nothing(tmp_path):
    (tmp_path / "manifests").write_text("a file in the way")

    with pytest.raises(UsageError, match=r"Cannot create .*manifests"):
        scaffold.write("config-maps", tmp_path / "labs")

    assert [path.name for path in tmp_path.iterdir()] == ["manifests"]


@pytest.mark.parametrize("name", ["", "../up", "Upper", "a_b", "end-", "x" * 41, "secrets", "yaml"])
def test_name_that_would_not_work_is_refused(tmp_path, name):
    with pytest.raises(UsageError, match="such as"):
        scaffold.write(name, tmp_path / "labs")
    assert contents(tmp_path) == {}


def test_nothing_is_written_outside_a_repository(tmp_path):
    (tmp_path / "theirs" / ".git").mkdir(parents=True)
    with pytest.raises(UsageError, match="Use a folder inside it"):
        scaffold.write("config-maps", tmp_path / "theirs")
    assert not (tmp_path / "manifests").exists()

"""`kindlab.testing`, in somebody else's course."""

import sys

import pytest
from support.commands import run

from kindlab.claims import scaffold

QUIZ = """
from kindlab.learn import Question, Solution, grade, right_answers, task, wording

ASKED = {"version": Question("Which?", "1.20", "Look.", mistakes={"1.2": "YAML drops a zero."})}

@task("Tell", brief="Tell.", hints=[], questions=wording(ASKED))
def tell(work):
    grade(work.answers, ASKED)

@tell.solution
def _(shop):
    return Solution("It is so.", answers=right_answers(ASKED))

@task("Look", brief="Look.", hints=[], namespace="demo")
def look(work):
    pass
"""
TRIES_THE_QUIZ = """
def test_it(learner):
    ann = learner("demo/tell")
    ann.start()
    assert ann.check().startswith("failed")
    ann.solve()
    assert ann.check() == "passed: Tell"
    ann.write("answers.yaml", "tell: {version: 1.2}")
    assert "YAML drops a zero." in ann.check()
    ann.write("answers.yaml", "tell: {version: 1.20}")
    assert ann.check() == "passed: Tell"
"""
# Notes the commands in place of running them.
NO_REAL_CLUSTER = """
import os
from kindlab import testing

def stand_in(*words):
    with open("commands", "a") as commands:
        print(*words[:3], file=commands)
    assert words[0] != os.environ.get("FAILS")
    return '{"tools": "bin"}'

testing._kindlab = stand_in
"""
WANTS_A_CLUSTER_TWICE = """
def test_one(learner): learner("demo/look")
def test_two(learner): learner("demo/look")
"""


@pytest.fixture
def their_pytest(course):
    course.write(QUIZ, "demo/tasks.py")

    def their_pytest(tests, conftest="", **env):
        plugins = 'pytest_plugins = ["kindlab.testing"]\n'
        (course.root / "conftest.py").write_text(plugins + conftest)
        (course.root / "test_tasks.py").write_text(tests)
        unset = dict.fromkeys(["KINDLAB_LABS", "KINDLAB_TEST_CLUSTER", "PYTEST_ADDOPTS"])
        argv = [sys.executable, "-m", "pytest", "test_tasks.py", "--basetemp=tmp"]
        return run(argv, cwd=course.root, env=unset | env)

    return their_pytest


def test_task_without_a_namespace_is_tried_without_a_cluster(their_pytest, course):
    ran = their_pytest(TRIES_THE_QUIZ, NO_REAL_CLUSTER)
    assert (ran.status, "1 passed" in ran.text) == (0, True), ran.text
    assert not (course.root / "commands").exists()


def test_labs_in_another_folder_can_be_named(their_pytest, course):
    course.labs.rename(course.root / "lessons")
    own = "import pytest\n@pytest.fixture\ndef course_labs(): return 'lessons'"

    assert "with a `course_labs` fixture of your own" in their_pytest(TRIES_THE_QUIZ).text
    assert their_pytest(TRIES_THE_QUIZ, own).status == 0
    assert their_pytest(TRIES_THE_QUIZ, KINDLAB_LABS="lessons").status == 0


@pytest.mark.parametrize(("fails", "status"), [(None, 0), ("up", 1)])
def test_its_own_cluster_is_made_once_and_deleted(their_pytest, course, fails, status):
    ran = their_pytest(WANTS_A_CLUSTER_TWICE, NO_REAL_CLUSTER, FAILS=fails)

    up, down = (course.root / "commands").read_text().splitlines()
    assert ran.status == status, ran.text
    assert up.startswith("up --cluster-name kindlab-test-")
    assert down == up.replace("up", "down", 1)


def test_a_lent_cluster_stays(their_pytest, course):
    ran = their_pytest(WANTS_A_CLUSTER_TWICE, NO_REAL_CLUSTER, KINDLAB_TEST_CLUSTER="lent")
    assert ran.status == 0, ran.text
    assert (course.root / "commands").read_text() == "up --cluster-name lent\n"


@pytest.mark.cluster
def test_new_lab_s_task_is_tried_on_a_real_cluster(their_pytest, course, kept_cluster):
    scaffold.write("config-maps", course.labs)
    tests = """
def test_it(learner):
    ann = learner("config-maps/freeze")
    ann.start()
    assert "one that accepts them" in ann.check()
    assert "colour: blue" in ann.types("kubectl get configmap settings -o yaml").text
    ann.solve()
    assert ann.check().startswith("passed")
"""
    ran = their_pytest(tests, KINDLAB_TEST_CLUSTER=kept_cluster["name"])
    assert (ran.status, "1 passed" in ran.text) == (0, True), ran.text

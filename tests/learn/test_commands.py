"""The learners' commands on a miniature lab, with a stand-in API server to provoke faults."""

import json

import pytest
from support.background import Background
from support.commands import KINDLAB
from support.demo_lab import TASKS
from support.kubeconfigs import write_kubeconfig
from support.servers import Reply, Server

CORE = ["configmaps", "namespaces", "nodes"]


@pytest.fixture
def server(tmp_path):
    """An empty cluster that is not kind's, whatever its context is called."""
    resources = [
        {"resource": name, "singularResource": name[:-1], "scope": "Cluster", "verbs": []}
        for name in CORE
    ]
    group = {"metadata": {}, "versions": [{"version": "v1", "resources": resources}]}
    with Server() as server:
        server.serve("/version", b"{}")
        server.serve("/api", json.dumps({"items": [group]}).encode())
        server.serve("/apis", b'{"items": []}')
        server.serve("/api/v1/nodes", b'{"items": [{"spec": {"providerID": "aws:///a"}}]}')
        write_kubeconfig(tmp_path / "config", server.url, "kind-production")
        yield server


def statuses(ran):
    return {task["id"]: task["status"] for task in ran.json()["tasks"]}


def test_question_is_laid_out_checked_and_solved(learn):
    assert "Count to three." in learn("start", "demo/count").text
    assert "count.last is empty" in learn("check", "demo/count").text
    assert learn("solve", "demo/count").status == 0
    (task,) = learn("check", "demo/count", "--json").json()["tasks"]
    assert task == {"id": "demo/count", "status": "passed", "message": "Count"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_answers_are_added_to_as_the_learner_saved_them(learn, encoding):
    theirs = "# mine\r\nother:\r\n  kept: yes".encode(encoding)
    (learn.folder / "answers.yml").write_bytes(theirs)
    learn("start", "demo/count")
    assert learn("solve", "demo/count").status == 0
    assert (learn.folder / "answers.yml").read_bytes().startswith(theirs)
    assert [path.name for path in learn.folder.glob("[!.]*")] == ["answers.yml"]


@pytest.mark.parametrize(
    "theirs", ["count: {last: 4}", "count:\n  last: 4\n", "{other: 1}", "a: ["]
)
def test_solve_and_start_never_overwrite_what_a_learner_wrote(learn, theirs):
    for name in ("answers.yaml", "a.yaml"):
        (learn.folder / name).write_text(theirs)

    learn("start", "demo/count")
    assert "left as they are" in learn("solve", "demo/count").text
    assert "Wrote a.yaml.solution, beside your a.yaml" in learn("solve", "demo/write").text

    files = {path.name: path.read_text() for path in learn.folder.glob("[!.]*")}
    assert files == {"answers.yaml": theirs, "a.yaml": theirs, "a.yaml.solution": "a: 1\n"}


def test_solve_show_writes_nothing(learn):
    assert "a: 1" in learn("solve", "demo/write", "--show").text
    assert list(learn.folder.iterdir()) == []


def test_each_hint_goes_one_further(learn):
    assert learn("hint", "demo/count", "--json").json()["hints"] == ["One."]
    assert "Hint 2 of 2: Two. The solution: kindlab solve" in learn("hint", "demo").text


def test_watch_follows_along_until_the_task_passes(learn, tmp_path):
    command = [*KINDLAB, "check", "demo/write", "--watch"]
    watching = Background(command, tmp_path / "log", cwd=learn.folder, env=learn.env)
    try:
        watching.until_it_says("0 of 1 done")
        (learn.folder / "a.yaml").write_text("a: 1")
        ran = watching.finish()
    finally:
        watching.stop()
    assert (ran.status, ran.text.endswith("1 of 1 done.")) == (0, True)


def test_task_with_a_scene_is_blocked_until_started(learn, server):
    ran = learn("check", "demo/mend")
    assert "blocked demo/mend It has no scene yet. Run: kindlab start demo/mend" in ran.text
    assert "Context: kind-production" in ran.text
    assert ran.status == 1
    assert "Authorization" not in server.requests[0].headers  # as kubectl, over plain HTTP


@pytest.mark.parametrize("command", ["start", "finish"])
def test_writing_to_a_cluster_that_is_not_kind_needs_consent(learn, server, command):
    ran = learn(command, "demo/mend")
    assert "kind-production is not a kind cluster. Nothing was changed." in ran.text
    assert ran.status == 2
    assert {request.method for request in server.requests} == {"GET"}


def test_missing_right_is_told_once(learn, server):
    refusal = b'{"message": "configmaps is forbidden: User \\"me\\" cannot get it"}'
    server.serve("/api/v1/configmaps/kindlab-scene", Reply(refusal, 403))
    ran = learn("check", "demo")
    assert ran.text.count("You lack a right in the context kind-production: configmaps is") == 1
    assert ran.status == 3


def test_files_are_still_checked_when_the_cluster_is_unreachable(learn, tmp_path):
    with Server() as stopped:
        write_kubeconfig(tmp_path / "config", stopped.url)
    (learn.folder / "a.yaml").write_text("a: 1")
    ran = learn("check", "demo", "--json")
    assert statuses(ran) == {"demo/count": "failed", "demo/write": "passed", "demo/mend": "blocked"}
    assert "The context theirs cannot be reached." in ran.stderr
    assert ran.status == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["demo/mend", "--context", "kind-prod"], "Did you mean kind-production?"),
        (["demo/mend", "--kubeconfig", "absent"], "is not a file"),
        (["demo/mend", "--kubeconfig", __file__], "cannot be read as a kubeconfig"),
        (["demo/mned"], "Did you mean demo/mend?"),
        (["dmeo"], "Did you mean demo?"),
        (["demo", "--dir", "absent"], "is not a folder"),
        (["demo", "-n", "../x"], "is no namespace"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.usefixtures("server")
def test_wrong_usage_exits_2_with_the_fix(learn, arguments, message):
    ran = learn("check", *arguments)
    assert (ran.status, message in ran.text) == (2, True), ran.text


def test_no_kubeconfig_points_to_up(learn):
    ran = learn("check", "demo/mend")
    assert (ran.status, "get a cluster with `kindlab up`" in ran.text) == (3, True)


def test_a_slip_in_a_check_is_not_held_against_the_learner(learn, course):
    course.write(TASKS.replace("work.answers.last == 3", "{}['slip']"), "demo/tasks.py")
    ran = learn("check", "demo/count")
    assert (ran.status, "demo/tasks.py:7: KeyError" in ran.text) == (3, True), ran.text


def test_two_tasks_of_one_name_are_refused(learn, course):
    twice = TASKS.replace("def write(", "def count(").replace("@write", "@count")
    course.write(twice, "demo/tasks.py")
    ran = learn("tasks")
    assert (ran.status, "demo/count" in ran.text) == (2, True), ran.text


def test_a_server_that_is_too_old_is_named(learn, server):
    server.serve("/api", b'{"versions": ["v1"]}')
    ran = learn("check", "demo/mend")
    assert (ran.status, "lacks aggregated discovery" in ran.text) == (3, True), ran.text


def test_a_printed_command_finds_the_same_work(learn, course):
    ran = learn("hint", "demo/count", "--labs", course.labs, KINDLAB_LABS=None)
    assert f"--labs={course.labs}" in ran.stdout

"""What is done stays done, and `next` knows from it where the learner is."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from support.demo_lab import TASKS

from kindlab.errors import UsageError
from kindlab.learn import record
from kindlab.learn.short_names import tasks_called
from kindlab.resources import LABS

FILES_ONLY = TASKS[: TASKS.index('@task("Mend"')]
SHARED_FILE = """
from kindlab.learn import Solution, expect, task

def has(work, name):
    expect(work.folder.locate(name), name, found="none", look="Write it.")

@task("Mine", brief="", hints=[])
def mine(work):
    has(work, "mine.yaml")

@task("First", brief="", hints=[])
def first(work):
    has(work, "a.yaml")

@task("Second", brief="Go on.", hints=[], files=["chart"], errata={"claim": "It is {namespace}b."})
def second(work):
    has(work, "b.yaml")

@second.preparation
def _(shop):
    return f"See {shop.hand_over('given.yaml').name}."

@second.solution
def _(shop):
    return Solution("Both.", files={"a.yaml": "", "b.yaml": ""})
"""
# As kindlab 88abf26 laid it out, with the learner's answer.
RELEASED_ANSWERS = "# demo/count: Count\ncount:\n  # The last?\n  last: 3\n"


def progress(learn):
    return {task.pop("id"): task for task in learn("progress", "--json").json()["tasks"]}


def test_next_alone_leads_through_every_lab(learn, course):
    course.write(FILES_ONLY, "demo/tasks.py")
    course.write(SHARED_FILE[: SHARED_FILE.index('@task("First"')], "later/tasks.py")

    assert "demo/count: Count Count to three." in learn("next").text
    assert "Hint 1 of 2: One. Another: kindlab hint" in learn("hint").text
    assert "demo/count: Count" in learn("next").text
    assert learn("solve").text.count("To go on: kindlab next") == 1
    assert "demo/count is done. demo/write: Write" in learn("next").text
    assert learn("check").status == 1
    (learn.folder / "a.yaml").write_text("a: 1")
    assert "later/mine: Mine" in learn("next").text
    (learn.folder / "mine.yaml").touch()
    assert "Every task is done." in learn("next").text
    assert "In all: 3 of 3 done, 1 by solve." in learn("progress").text


def test_a_skipped_task_comes_round_again(learn, course):
    course.write(FILES_ONLY, "demo/tasks.py")
    learn("next", "demo")
    assert "demo/write: Write" in learn("next", "--skip").text
    (learn.folder / "a.yaml").write_text("a: 1")
    assert "demo/count: Count" in learn("next").text


def test_a_pass_outlasts_the_work_while_check_tells_the_present(learn):
    began = datetime.now(UTC).replace(microsecond=0)
    (learn.folder / "a.yaml").write_text("a: 1")
    assert learn("check", "write").status == 0
    (learn.folder / "a.yaml").unlink()

    ran = learn("check", "write")
    assert (ran.status, "failed demo/write (stays done: it passed on" in ran.text) == (1, True)
    assert "1 of 1 done. Done earlier, and not passing as things stand now: 1." in ran.text
    learn("solve", "write")
    tasks = progress(learn)
    assert began <= datetime.fromisoformat(tasks["demo/write"]["passed_at"]) <= datetime.now(UTC)
    assert [(task["done"], task["by_solve"]) for task in tasks.values()] == [
        (False, False),
        (True, False),
        (False, False),
    ]


def test_solve_is_credited_with_every_task_that_it_did_and_no_other(learn, course):
    course.write(SHARED_FILE, "demo/tasks.py")
    (learn.folder / "mine.yaml").touch()
    learn("solve", "second")
    by_solve = {name: (task["done"], task["by_solve"]) for name, task in progress(learn).items()}
    assert list(by_solve.values()) == [(True, False), (True, True), (True, True)]


def test_start_hands_over_files_and_tells_of_errata(learn, course):
    course.write(SHARED_FILE, "demo/tasks.py")
    course.add("manifests/demo/chart/templates/a.yaml", "ours")
    course.add("manifests/demo/given.yaml", "ours")
    (course.root / "manifests/demo/chart/templates/a.yaml").chmod(0o555)
    (learn.folder / "given.yml").write_text("theirs")

    ran = learn("start", "second")

    assert "Go on. The lesson is wrong here. It is b. See given.yaml." in ran.text
    files = {str(it.relative_to(learn.folder)): it.read_text() for it in learn.folder.rglob("*.y*")}
    assert files == {"chart/templates/a.yaml": "ours", "given.yml": "theirs"}
    assert (learn.folder / "chart/templates/a.yaml").stat().st_mode & 0o700 == 0o700


def test_a_folder_with_no_record_goes_on_where_its_answers_stop(learn):
    (learn.folder / "answers.yaml").write_text(RELEASED_ANSWERS)
    assert "demo/write: Write" in learn("next").text
    assert (learn.folder / "answers.yaml").read_text() == RELEASED_ANSWERS


def test_a_damaged_record_stops_no_check_and_is_left_alone(learn):
    (learn.folder / record.FILE).write_text("<<<<<<< HEAD")
    (learn.folder / "a.yaml").write_text("a: 1")
    checked, shown = learn("check", "write"), learn("progress")
    assert (checked.status, checked.text.count("is damaged"), shown.status) == (0, 1, 2)
    assert (learn.folder / record.FILE).read_text() == "<<<<<<< HEAD"


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": 2}', '{"tasks": {"a/b": {"passed_at": "soon"}}}', "[" * 100_000]
)
def test_a_record_that_cannot_be_trusted_is_refused(tmp_path, text):
    (tmp_path / record.FILE).write_text(text)
    with pytest.raises(UsageError, match="It was left as it is"):
        record.read(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_record_keeps_what_it_does_not_know(tmp_path, encoding):
    old = {"passed_at": "2026-01-02T03:04:05Z", "by_solve": True, "note": "é"}
    stored = {"format": 1, "current": "gone/task", "tasks": {"gone/task": old}, "class": "B"}
    (tmp_path / record.FILE).write_text(json.dumps(stored), encoding=encoding)
    with record.changing(tmp_path) as changed:
        changed.note_pass("gone/task")
        changed.note_start("demo/count")
    assert json.loads((tmp_path / record.FILE).read_bytes()) == stored | {"current": "demo/count"}


def test_writers_at_the_same_time_lose_nothing(tmp_path):
    def note(number):
        with record.changing(tmp_path) as changed:
            changed.note_pass(f"demo/{number}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(note, range(40)))
    assert len(record.read(tmp_path).tasks) == 40


@pytest.mark.parametrize(
    ("typed", "first", "count"),
    [
        ("rescue", "rollouts/rescue", 1),
        ("resc", "rollouts/rescue", 1),
        ("install", "helm-install/install", 1),
        ("helm-drift/un", "helm-drift/unstick", 1),
        ("roll", "rollouts/replicaset", 8),
    ],
)
def test_a_short_name_is_enough(typed, first, count):
    tasks = tasks_called(LABS, typed)
    assert (tasks[0].id, len(tasks)) == (first, count)


def test_an_ambiguous_name_lists_its_meanings():
    with pytest.raises(UsageError, match=r"helm could mean: helm-drift, helm-install\."):
        tasks_called(LABS, "helm")

"""Runs on a small file system of their own, which only they can see."""

import shlex

import pytest
from support.commands import KINDLAB, run

from kindlab.settings import Settings

LAB = """
@claim("Helm makes a chart")
def test_first(helm):
    assert "Creating" in helm("create first").stdout

@claim("Helm makes a chart, after something else has filled the disk")
def test_second(helm, shell):
    shell('cat /dev/zero > "$KINDLAB_CACHE/filler"', check=False)
    assert "Creating" in helm("create second").stdout
"""
FILL = "cat /dev/zero > disk/filler 2>/dev/null"

pytestmark = pytest.mark.usefixtures("offline")
serial_and_parallel = pytest.mark.parametrize("jobs", [1, 2])


@pytest.fixture
def on_small_disk(course):
    (course.root / "disk").mkdir()
    mount = "mount -t tmpfs -o size=8m small disk"
    if run(["sh", "-c", f"unshare --mount {mount}"], cwd=course.root).status != 0:
        pytest.skip("this user may not mount a file system")
    course.write(LAB)
    borrowed = shlex.join(str(Settings.load().cache / name) for name in ("conda", "tools"))

    def start(harm, *arguments, env=None):
        script = f'{mount} && ln -s {borrowed} disk && {{ {harm}; exec "$@"; }}'
        command = ["unshare", "--mount", "sh", "-c", script, "-", *KINDLAB, *arguments]
        ran = run(command, cwd=course.root, env=env or {"KINDLAB_CACHE": course.root / "disk"})
        assert "Traceback" not in ran.text, ran.stdout + ran.stderr
        assert "INTERNALERROR" not in ran.text, ran.stdout + ran.stderr
        assert "_pytest" not in ran.text, ran.stdout + ran.stderr
        return ran

    return start


@serial_and_parallel
@pytest.mark.parametrize(
    ("harm", "cause"),
    [(FILL, "No space left on device"), ("mount -o remount,ro disk", "Read-only file system")],
    ids=["full", "read-only"],
)
def test_cache_that_takes_no_writes_is_named_with_the_fix(course, on_small_disk, harm, cause, jobs):
    ran = on_small_disk(harm, *course.arguments("-j", jobs))

    assert ran.status == 3, ran.text
    assert cause in ran.text
    assert "KINDLAB_CACHE" in ran.text


@serial_and_parallel
def test_disk_that_fills_during_a_run_breaks_no_claim(course, on_small_disk, jobs):
    ran = on_small_disk("true", *course.arguments("-j", jobs))

    assert ran.status == 3, ran.text
    assert course.verdicts()["second"] == "error"
    assert "is full" in course.results()["second"]["reason"]
    assert "broken" not in course.verdicts().values()


def test_verdicts_are_still_shown_when_the_report_finds_no_room(course, on_small_disk):
    arguments = ("run", "demo/first", "--labs", course.labs, "--report", "disk/report")

    ran = on_small_disk(FILL, *arguments, env={"KINDLAB_CACHE": Settings.load().cache})

    assert ran.status == 3
    assert "confirmed demo/first" in ran.text
    assert "Cannot write the report" in ran.text

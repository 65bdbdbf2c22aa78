"""What a command or an experiment died of decides the verdict. One run serves all these tests."""

import pytest
from support.background import is_alive
from support.commands import Course

pytestmark = pytest.mark.xdist_group("endings")

LAB = r"""
import sys

@claim("It uses a program that is not here.")
def test_missing(shell):
    shell("stern-absent --version")

@claim("It hides a missing program in a pipe.")
def test_missing_in_pipe(shell):
    assert shell("stern-absent | wc -l").stdout.strip() == "0"

@claim("Its command is killed.")
def test_killed(shell):
    shell.write("victim", "kill -9 $$")
    assert shell.run(["sh", "victim"], check=False).status != 0

@claim("A command in its pipe is killed.")
def test_killed_in_pipe(shell):
    shell.write("victim", "kill -9 $$")
    assert shell("sh victim | wc -l").stdout.strip() == "0"

@claim("It stops a command of its own.")
def test_kills_on_purpose(shell):
    assert shell("sleep 600 & kill -9 $!; wait $!", check=False).status == 137

@claim("A step fails, and the script goes on.")
def test_overlooked(shell):
    shell("helm nonsense\nhelm version")
    shell("helm nonsense | cat")

@claim("A step fails, and that ends the script.")
def test_strict(shell):
    shell("helm nonsense | cat", strict=True)

@claim("Its failures are heeded.")
def test_heeded(shell):
    shell("helm nonsense || true; if false; then exit 1; fi; yes | head -1")

@claim("It gives a shell's words to Helm.")
def test_redirects(helm):
    helm("version > version.txt")

@claim("It never ends.", time_limit=1)
def test_endless():
    while True:
        try:
            len("busy")
        except Exception:
            pass

@claim("Its command never stops talking.")
def test_flood(shell):
    shell("yes")

@claim("It leaves daemons, one of them in a session of its own.")
def test_daemons(shell):
    shell('sleep 600 & echo $! >> "$PIDS"')
    shell.write("daemon.py", "import os, time; os.setsid(); time.sleep(600)")
    shell(f'{sys.executable} daemon.py & echo $! >> "$PIDS"')

@claim("It has a slip in a fixture's name.")
def test_misspelt(helmm):
    assert helmm

@claim("Two long texts are the same.")
def test_long():
    text = "\n".join(f"line {n}" for n in range(500))
    assert text.replace("line 250", "changed") == text

@claim("It records what JSON cannot hold.")
def test_figure(evidence):
    evidence.figure("ratio", float("nan"))
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory, helm_in_cache):
    made = Course(tmp_path_factory.mktemp("course"))
    made.write(LAB)
    env = {"KINDLAB_SOURCES": helm_in_cache, "KINDLAB_OFFLINE": 1, "PIDS": made.root / "pids"}
    made.printed = made.run("-j", 2, env=env).text
    return made


@pytest.mark.parametrize(
    ("name", "verdict", "words"),
    [
        ("missing", "blocked", "needs stern-absent, which is not on PATH"),
        ("missing-in-pipe", "blocked", "needs stern-absent"),
        ("killed", "error", "`sh victim` was killed by SIGKILL"),
        ("killed-in-pipe", "error", "was killed by SIGKILL"),
        ("kills-on-purpose", "confirmed", ""),
        ("strict", "broken", "`helm nonsense | cat` failed"),
        ("redirects", "error", "has a >, which only a shell understands"),
        ("endless", "error", "did not end within 1 s"),
        ("flood", "error", "printed more than 16 MB"),
        ("misspelt", "error", "There is no fixture called 'helmm'. Did you mean helm?"),
    ],
)
def test_the_verdict_names_the_cause(course, name, verdict, words):
    result = course.results()[name]
    assert result["verdict"] == verdict, result["reason"]
    assert words in (result["reason"] or "")


def test_a_failure_that_a_script_overlooks_keeps_its_verdict_and_warns(course):
    overlooked, heeded = course.results()["overlooked"], course.results()["heeded"]

    assert (overlooked["verdict"], len(overlooked["warnings"])) == ("confirmed", 2)
    assert "`helm nonsense` exited with status 1" in course.printed
    assert (heeded["verdict"], heeded["warnings"]) == ("confirmed", [])


def test_daemons_end_with_their_experiment(course):
    pids = (course.root / "pids").read_text().split()
    assert [is_alive(pid) for pid in pids] == [False, False]


def test_long_text_fails_with_a_diff(course):
    assert "\n-line 250\n+changed\n" in course.results()["long"]["diff"]
    assert "-line 250 +changed" in course.printed


def test_a_figure_that_is_no_number_leaves_the_report_valid_json(course):
    assert course.results()["figure"]["figures"][0]["seen"] == "NaN"

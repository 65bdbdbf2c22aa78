"""The soak must be able to fail."""

import sys
from pathlib import Path

import pytest
from support.commands import run

pytestmark = pytest.mark.usefixtures("offline")

LAB = """
@claim("It always holds")
def test_steady(helm):
    assert helm("version").stdout

@claim("It is blocked the second time")
def test_fickle(shell):
    import pytest
    if shell('echo >> "$LOG"; wc -l < "$LOG"').stdout.strip() == "2":
        pytest.skip("not this time")
"""


def soak(course, *arguments):
    course.write(LAB)
    options = ["--runs=3", "--busy=1", "--seed=7", "--reports", course.root, "--labs", course.labs]
    command = [sys.executable, "-m", "benchmarks.soak", *options, *arguments]
    return run(command, cwd=Path(__file__).parents[1], env={"LOG": course.root / "log"})


def test_soak_passes_steady_claims(course):
    ran = soak(course, "demo/steady")

    assert ran.status == 0, ran.text
    assert "seed 7, busy: 1 confirmed" in ran.text


def test_soak_names_the_claim_and_the_seed_that_differ(course):
    ran = soak(course)

    assert ran.status == 1
    assert "demo/fickle is usually confirmed, but was blocked with seed 8." in ran.text

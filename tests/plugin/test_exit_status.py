"""However a run ends, it exits with 0 only if all was judged, and holds."""

import os
import signal
import subprocess

import pytest
from support.background import Background, eventually
from support.commands import KINDLAB, kindlab

pytestmark = pytest.mark.usefixtures("offline")

TRUE = '@claim("It holds.")\ndef test_holds():\n    assert claim\n'
ENDS = 'import os, sys, pytest\n@claim("It ends the run.")\ndef test_ends():\n    {}\n'
BLOCKED = '@claim("It is far away.", needs=["internet"])\ndef test_far():\n    assert claim\n'


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("ending", ['pytest.exit("enough", 0)', "sys.exit(0)", "os._exit(0)"])
def test_an_experiment_that_ends_the_run_is_no_success(course, ending, jobs):
    course.write(ENDS.format(ending) + TRUE)
    assert course.run("-j", jobs).status == 3


@pytest.mark.parametrize(
    "body", ["pass", '"""To be written."""', "return 1 == 2 + len('')", 'pytest.xfail("later")']
)
def test_an_experiment_that_shows_nothing_is_an_error(course, body):
    course.write(ENDS.format(body))
    assert (course.run().status, course.verdicts()) == (3, {"ends": "error"})


def test_python_that_would_skip_asserts_is_refused(course):
    course.write(TRUE)
    ran = course.run(env={"PYTHONOPTIMIZE": 1})
    assert (ran.status, "Unset PYTHONOPTIMIZE" in ran.text) == (2, True)


def test_a_lab_may_be_allowed_to_be_blocked_as_a_shell_completes_its_name(course):
    course.write(BLOCKED)
    assert course.run("--strict", "--allow-blocked", "demo/").status == 0


def test_a_teardown_error_under_controls_is_told(course):
    course.write("""
        import pytest

        @pytest.fixture
        def untidy():
            yield
            raise OSError("cannot tidy")

        @claim("It holds.", control=Control("it does not", fails_on="not control"))
        def test_holds(untidy, control):
            assert not control
    """)

    assert course.run("--controls").status == 3
    assert course.results()["holds"]["reason"] == "OSError: cannot tidy"


def test_a_junit_file_that_cannot_be_made_is_not_blamed_on_the_cache(course):
    course.write(TRUE)
    ran = course.run("--junitxml", f"{os.devnull}/junit.xml")
    assert (ran.status, "--junitxml" in ran.text, "cache" in ran.text) == (2, True, False)


@pytest.mark.parametrize(("opened", "status"), [(os.pipe, 141), (os.openpty, 129)])
def test_a_reader_that_has_gone_counts_as_its_signal(course, opened, status):
    course.write(TRUE)
    reader, writer = opened()
    os.close(reader)

    ran = subprocess.run([*KINDLAB, *course.arguments()], stdout=writer, stderr=writer)

    os.close(writer)
    assert ran.returncode == status


def test_a_signal_during_start_up_leaves_no_report_that_looks_current(course, tmp_path):
    course.write(TRUE)
    course.run()
    begun = tmp_path / "begun"
    course.write(f"import time\nopen({str(begun)!r}, 'w')\ntime.sleep(600)\n{TRUE}")
    running = Background([*KINDLAB, *course.arguments()], tmp_path / "log")
    eventually(begun.exists, "the lab is being imported")

    running.send(signal.SIGTERM)

    assert running.finish().status == 143
    assert {file.suffix for file in (course.root / "report").iterdir()} == {".earlier"}


def test_output_need_not_be_utf_8(course):
    course.write('@claim("Trôi", erratum=Erratum("どう"))\ndef test_holds():\n    assert claim')
    plain = {"PYTHONIOENCODING": "ascii"}

    assert course.run(env=plain).status == 0
    assert "Tr?i" in kindlab("list", "--labs", course.labs, "--markdown", env=plain).stdout
    assert "Tr?i" in kindlab("report", "errata", course.root / "report", env=plain).stdout

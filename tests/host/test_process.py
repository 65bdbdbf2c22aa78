import signal
import sys

import pytest
from support.background import Background, eventually, is_alive

from kindlab.errors import EnvironmentFailure
from kindlab.host import process


def pid_in(file):
    return int(eventually(lambda: file.exists() and file.read_text(), "the child has started"))


def test_a_failure_gives_the_command_and_its_output():
    with pytest.raises(EnvironmentFailure, match=r"`sh -c .*` exited with status 7:\nno room"):
        process.run(["sh", "-c", "echo no room >&2; exit 7"], timeout=30)


def test_a_missing_program_is_named():
    with pytest.raises(EnvironmentFailure, match="Cannot start no-such-program"):
        process.run(["no-such-program"], timeout=30)


def test_a_tool_that_hangs_is_stopped_with_its_children_though_they_ignore_sigterm(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(process, "_GRACE_SECONDS", 0.1)
    script = "trap '' TERM; echo so far; sleep 600 & echo $! > child; wait"
    with process.Process(["sh", "-c", script], cwd=tmp_path) as hanging:
        child = pid_in(tmp_path / "child")
        with pytest.raises(EnvironmentFailure, match=r"did not end within 0.2 s.*\nso far"):
            hanging.finish(0.2)

    eventually(lambda: not is_alive(child), "the child has ended", within=30)


def test_a_child_may_tidy_up_after_its_parent_has_gone(tmp_path):
    child = "trap 'sleep 0.2; touch tidied; exit' TERM; sleep 600 & echo $$ > child; wait"
    with process.Process(["sh", "-c", 'sh -c "$0" & wait', child], cwd=tmp_path):
        pid_in(tmp_path / "child")

    assert (tmp_path / "tidied").exists()


def test_children_end_when_kindlab_is_killed_outright(tmp_path):
    program = """if True:
        from kindlab.host import process
        child = process.Process(["sh", "-c", "sleep 600 & echo $! > child; wait"])
        print("started", flush=True)
        child.finish(600)
    """
    parent = Background([sys.executable, "-c", program], tmp_path / "log", cwd=tmp_path)
    parent.until_it_says("started")
    child = pid_in(tmp_path / "child")

    parent.send(signal.SIGKILL)

    assert parent.finish().status == -signal.SIGKILL
    eventually(lambda: not is_alive(child), "the child has ended", within=30)


def test_a_killed_program_is_not_said_to_have_exited():
    with pytest.raises(EnvironmentFailure, match="was killed by signal 9"):
        process.run(["sh", "-c", "kill -9 $$"], timeout=30)

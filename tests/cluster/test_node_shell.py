"""The shell that stays open in a node. This machine's own `sh` stands in for the node's."""

import os
from contextlib import closing
from types import SimpleNamespace

import pytest

from kindlab.cluster import node_shell
from kindlab.errors import EnvironmentFailure


@pytest.fixture
def shell(tmp_path):
    (program := tmp_path / "engine").write_text("#!/bin/sh\nexec sh\n")
    program.chmod(0o755)
    engine = SimpleNamespace(name=str(program), env=dict(os.environ))
    with closing(node_shell.NodeShell(engine, "node")) as opened:
        yield opened


def test_one_shell_answers_every_script_whatever_each_does(shell):
    pid = shell("echo $$")

    assert shell("cat; echo lost >&2; printf 'no newline'; exit 1") == "no newline"
    assert shell("seq 50000").split() == [str(n) for n in range(1, 50001)]
    assert shell("echo $$") == pid


def test_a_shell_that_died_is_replaced(shell):
    with pytest.raises(EnvironmentFailure):
        shell("kill -9 $$")

    assert shell("echo back") == "back\n"


def test_a_late_answer_does_not_pass_for_the_next(shell, monkeypatch):
    monkeypatch.setattr(node_shell, "_ANSWER_SECONDS", 0.1)
    with pytest.raises(EnvironmentFailure, match="no answer"):
        shell("sleep 1; echo late")
    monkeypatch.undo()

    assert shell("echo next") == "next\n"

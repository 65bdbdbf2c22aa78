import os
import secrets
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.commands import run

from kindlab.cluster import namespaces
from kindlab.learn.coach import Coach
from kindlab.learn.connection import Connection
from kindlab.learn.folder import Folder
from kindlab.learn.task import Task, find
from kindlab.resources import LABS
from kindlab.settings import Settings


@dataclass
class Learner:
    """Somebody at work on one task. In-process, since each command would cost a second."""

    coach: Coach
    task: Task
    tools: str | None

    @property
    def namespace(self):
        return self.coach.namespace_of(self.task)

    @property
    def folder(self):
        return self.coach.folder.path

    def write(self, name, text):
        (self.folder / name).write_text(textwrap.dedent(text))

    def types(self, script, check=True):
        """Runs bash in their folder, with the task's namespace as the context's default."""
        env = {
            "KUBECONFIG": self.coach.connection.kubeconfig_for(self.namespace),
            "PATH": f"{self.tools}{os.pathsep}{os.environ['PATH']}",
            "HOME": self.coach.connection.scratch,
            "NAMESPACE": self.namespace,
        }
        ran = run(["bash", "-ec", script], cwd=self.folder, env=env)
        assert ran.status == 0 or not check, ran.text
        return ran

    def start(self):
        self.coach.start(self.task)

    def solve(self):
        self.coach.apply(self.task, self.coach.solution(self.task))

    def check(self):
        """The status, a colon and the message, to match in one assertion."""
        outcome = self.coach.check(self.task)
        return f"{outcome.status}: {outcome.message}"


@pytest.fixture
def learner(request, tmp_path):
    """`learner("LAB/TASK")`, in a folder and namespace of their own. The namespace is not made."""
    base, connections = f"l{secrets.token_hex(3)}", []

    def learner(task_id):
        (task,) = find(LABS, [task_id])
        cluster = request.getfixturevalue("kept_cluster") if task.namespace else {}

        def connect():
            connections.append(Connection.find(Path(cluster["kubeconfig"]), None, tmp_path))
            return connections[-1]

        (folder := tmp_path / "theirs").mkdir(exist_ok=True)
        coach = Coach(LABS, Folder(folder), Settings.load(), connect, base)
        return Learner(coach, task, cluster.get("tools"))

    yield learner
    for connection in connections[:1]:
        namespaces.sweep(connection.api, base)

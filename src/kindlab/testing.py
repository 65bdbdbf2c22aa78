"""Fixtures that test a course's tasks. Load them with `pytest_plugins = ["kindlab.testing"]`."""

import json
import os
import secrets
import sys
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from kindlab.cluster import namespaces
from kindlab.course.course import load
from kindlab.errors import UsageError
from kindlab.host import process
from kindlab.learn.coach import Coach
from kindlab.learn.connection import Connection
from kindlab.learn.folder import Folder
from kindlab.learn.task import Task, find
from kindlab.settings import Settings, course_above

__all__ = ["Learner", "Ran", "course_labs", "kept_cluster", "learner"]

_LIMIT_SECONDS = 900


class Ran(process.Finished):
    @property
    def text(self) -> str:
        """Everything printed, with line breaks and padding reduced to single spaces."""
        return " ".join(f"{self.stdout} {self.stderr}".split())


@dataclass
class Learner:
    """Somebody at work on one task. In-process, since each command would cost a second."""

    coach: Coach
    task: Task
    tools: str | None  # the folder of the cluster's kubectl and Helm, if the task has a cluster

    @property
    def namespace(self) -> str:
        return self.coach.namespace_of(self.task)

    @property
    def folder(self) -> Path:
        return self.coach.folder.path

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(textwrap.dedent(text), encoding="utf-8")

    def types(self, script: str, check: bool = True) -> Ran:
        """Runs bash in their folder, with the task's namespace as the context's default."""
        env = os.environ | {
            "KUBECONFIG": self.coach.connection.kubeconfig_for(self.namespace),
            "PATH": f"{self.tools}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.coach.connection.scratch),
            "NAMESPACE": self.namespace,
        }
        finished = process.run(
            ["bash", "-ec", script], cwd=self.folder, env=env, timeout=_LIMIT_SECONDS, check=False
        )
        assert finished.status == 0 or not check, finished.describe()
        return Ran(**vars(finished))

    def start(self) -> None:
        self.coach.start(self.task)

    def solve(self) -> None:
        self.coach.apply(self.task, self.coach.solution(self.task))

    def check(self) -> str:
        """The status, a colon and the message, to match in one assertion."""
        outcome = self.coach.check(self.task)
        return f"{outcome.status}: {outcome.message}"


def default_labs(root: Path) -> Path:
    """The labs of the course whose tests have that root directory."""
    if given := os.environ.get("KINDLAB_LABS"):
        return Path(given).expanduser().resolve()
    if course := course_above(root):
        return load(course).labs
    return root if root.name == "labs" else root / "labs"  # labs/pytest.ini makes labs/ the root


@pytest.fixture(scope="session")
def course_labs(pytestconfig: pytest.Config) -> Path:
    """The folder in which `learner` finds tasks. Override it in a conftest.py to name another."""
    if not (labs := default_labs(pytestconfig.rootpath)).is_dir():
        raise UsageError(
            f"{labs} is not a folder.",
            "Name your labs with KINDLAB_LABS, or with a `course_labs` fixture of your own.",
        )
    return labs


@pytest.fixture(scope="session")
def kept_cluster(course_labs: Path) -> Iterator[dict[str, Any]]:
    """What `kindlab up --json` says of a real cluster that tests share, and must not harm.

    It is deleted at the end, unless it was lent through KINDLAB_TEST_CLUSTER.
    """
    lent = os.environ.get("KINDLAB_TEST_CLUSTER")
    name = lent or f"kindlab-test-{secrets.token_hex(3)}"
    try:
        yield json.loads(_kindlab("up", "--cluster-name", name, f"--labs={course_labs}", "--json"))
    finally:
        if not lent:
            _kindlab("down", "--cluster-name", name)


@pytest.fixture
def learner(
    request: pytest.FixtureRequest, course_labs: Path, tmp_path: Path
) -> Iterator[Callable[[str], Learner]]:
    """`learner("LAB/TASK")`, in a folder and namespace of their own. The namespace is not made."""
    labs, base = Path(course_labs).resolve(), f"l{secrets.token_hex(3)}"
    connections: list[Connection] = []
    coaches: list[Coach] = []

    def at_work_on(task_id: str) -> Learner:
        task, *others = find(labs, [task_id])
        if others:
            raise UsageError(f"{task_id} is a lab.", f"Name one task, such as {task.id}.")
        cluster = request.getfixturevalue("kept_cluster") if task.namespace else {}

        def connect() -> Connection:
            if not cluster:
                raise UsageError(
                    f"{task.id} has no namespace, so its learner has no cluster.",
                    "Give them their files with `write`.",
                )
            connections.append(Connection.find(Path(cluster["kubeconfig"]), None, tmp_path))
            return connections[-1]

        (folder := tmp_path / "theirs").mkdir(exist_ok=True)
        coach = Coach(labs, Folder(folder), Settings.load(labs=str(labs)), connect, base)
        coaches.append(coach)
        return Learner(coach, task, cluster.get("tools"))

    yield at_work_on
    for coach in coaches:
        coach.close()
    if connections:
        namespaces.sweep(connections[0].api, base)


def _kindlab(*words: str) -> str:
    return process.run([sys.executable, "-m", "kindlab", *words], timeout=_LIMIT_SECONDS).stdout

import pytest
from support.commands import kindlab
from support.demo_lab import TASKS

from kindlab.resources import LABS

# Not as a plugin, which only the root's conftest.py may name.
from kindlab.testing import learner  # noqa: F401


@pytest.fixture(scope="session")
def course_labs():
    return LABS


@pytest.fixture
def learn(course, tmp_path):
    """Runs kindlab in a learner's folder, on the miniature lab and with no cluster."""
    course.write(TASKS, "demo/tasks.py")
    (folder := tmp_path / "theirs").mkdir()
    env = {
        "KINDLAB_LABS": course.labs,
        "KUBECONFIG": tmp_path / "config",
        "KINDLAB_CACHE": tmp_path,
    }

    def learn(*args, **more):
        return kindlab(*args, cwd=folder, env=env | more)

    learn.folder, learn.env = folder, env
    return learn

import pytest

from kindlab.resources import LABS

# Not as a plugin, which only the root's conftest.py may name.
from kindlab.testing import learner  # noqa: F401


@pytest.fixture(scope="session")
def course_labs():
    return LABS

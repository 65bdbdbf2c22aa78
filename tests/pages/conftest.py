import pytest
from support.pages import Lessons


@pytest.fixture
def lessons(course, kept_cluster):
    return Lessons(course, kept_cluster)

import pytest
from support.commands import kept
from support.pages import Lessons


@pytest.fixture(scope="session")
def pages_cluster():
    """One of their own: a page would take what another test makes meanwhile for its own doing."""
    with kept("KINDLAB_TEST_PAGES_CLUSTER") as cluster:
        yield cluster


@pytest.fixture
def lessons(course, pages_cluster):
    return Lessons(course, pages_cluster)

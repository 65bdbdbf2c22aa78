import secrets

import pytest
from support.commands import kindlab
from support.pages import Lessons


@pytest.fixture(scope="session")
def pages_cluster():
    """One of their own: a page would take what another test makes meanwhile for its own doing."""
    name = f"kindlab-test-{secrets.token_hex(3)}"
    try:
        up = kindlab("up", "--cluster-name", name, "--json")
        assert up.status == 0, up.text
        yield up.json()
    finally:
        kindlab("down", "--cluster-name", name)


@pytest.fixture
def lessons(course, pages_cluster):
    return Lessons(course, pages_cluster)

import pytest
from support.servers import Server


@pytest.fixture
def server():
    with Server() as started:
        yield started

import socket
from pathlib import Path

import pytest


@pytest.fixture
def closed_port():
    """Gives loopback ports that refuse connections, and that nobody else can take meanwhile."""
    held = []
    with socket.create_server(("127.0.0.1", 0)) as server:

        def reserve():
            # The near end of a connection: in use, yet not listening.
            held.append(socket.create_connection(server.getsockname()))
            return held[-1].getsockname()[1]

        yield reserve
    for connection in held:
        connection.close()


@pytest.fixture
def is_cached(shell):
    """Whether HELM_CACHE_HOME holds a copy of a file. Helm 4 names its copies by digest."""

    def look(file):
        cached = Path(shell.env["HELM_CACHE_HOME"]).rglob("*")
        return any(copy.is_file() and copy.read_bytes() == file.read_bytes() for copy in cached)

    return look

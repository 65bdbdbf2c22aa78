import os
import shutil
from dataclasses import replace

import pytest
from support import publishing
from support.servers import Server

from kindlab.course.image_names import Reference
from kindlab.host import machine
from kindlab.settings import OPTIONS, Settings
from kindlab.supply.assembly.source import runs_here
from kindlab.supply.pins import Pins
from kindlab.supply.supplier import Supplier


@pytest.fixture(scope="session")
def packaged():
    """The real programs, from the user's cache or the package mirrors."""
    if not runs_here():
        pytest.skip("--sources packages needs Linux on x86-64")
    return Supplier(replace(Settings.load(), sources="packages", pins=None))


@pytest.fixture(scope="session")
def can_assemble():
    """Otherwise it would ask for sudo. On GitHub nobody answers, and no user should be asked."""
    if not (shutil.which("mmdebstrap") or (machine.is_root() and machine.is_debian_like())):
        pytest.skip("assembling images needs mmdebstrap, or root on Debian to install it")


@pytest.fixture
def server():
    with Server() as started:
        yield started


@pytest.fixture
def sealed(monkeypatch):
    """Drops the user's settings, and fails a test that asks for any host but loopback."""
    for name in OPTIONS:
        monkeypatch.delenv(f"KINDLAB_{name.upper()}", raising=False)
    with Server() as outside:
        for name, value in outside.as_proxy().items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("NETRC", os.devnull)
        yield
    assert outside.requests == []


@pytest.fixture
def publishers(sealed, server, pauses, tmp_path):
    return Publishers(server, tmp_path)


class Publishers:
    """A few bytes on loopback for everything that is pinned. A test may change `pins`."""

    def __init__(self, server, folder):
        self.server = server
        self.cache = folder / "cache"
        self._folder = folder
        shipped = Pins()
        self.pins = {
            "tools": {
                name: publishing.publish_tool(server, pin, publishing.tool_named(name))
                for name, pin in shipped.tools.items()
            },
            "nodes": {name: self._image(pin) for name, pin in shipped.nodes.items()},
            "images": {name: self._image(pin) for name, pin in shipped.images.items()},
            "charts": {"traefik": publishing.publish_charts(server, {})},
            "bundles": {name: self._bundle(name, pin) for name, pin in shipped.bundles.items()},
        }

    def flags(self, **changes):
        return {
            "sources": "upstream",
            "cache": self.cache,
            "pins": publishing.write_pins(self._folder / "pins.toml", self.pins),
            "registry_mirror": self.server.url,
            "conda_channel": f"{self.server.url}/conda",
            "debian_mirror": f"{self.server.url}/debian",
            "no_install": True,
            **changes,
        }

    def supplier(self, **changes):
        """What one run of kindlab has."""
        return Supplier(Settings.load(self.flags(**changes)))

    def env(self, **changes):
        return {f"KINDLAB_{name.upper()}": value for name, value in self.flags(**changes).items()}

    def cached(self):
        """The files in the cache, but for its locks."""
        files = [path.relative_to(self.cache) for path in self.cache.rglob("*") if path.is_file()]
        return [str(path) for path in files if path.parts[0] != "locks"]

    def _image(self, pin):
        pieces = publishing.multi_platform(publishing.tiny_image(machine.architecture()))
        return {"image": publishing.publish_image(self.server, Reference.parse(pin.image), pieces)}

    def _bundle(self, name, pin):
        for file in pin.sha256:
            self.server.serve(f"/{name}/{pin.version}/{file}", file.encode())
        digests = {file: publishing.sha256(file.encode()) for file in pin.sha256}
        return {"url": f"{self.server.url}/{name}/{{version}}/{{file}}", "sha256": digests}

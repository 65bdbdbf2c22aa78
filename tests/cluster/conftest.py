import json
import os
import secrets
import sys
from types import SimpleNamespace

import pytest
from support import fake_docker
from support.background import Background, eventually, processes_with
from support.commands import KINDLAB, kindlab, stand_in

from kindlab.cluster import inventory
from kindlab.cluster.lifecycle import Clusters
from kindlab.course.course import load
from kindlab.host import engine
from kindlab.resources import MANIFESTS
from kindlab.settings import Settings
from kindlab.supply.cache import Cache

STOCK = MANIFESTS / "kind" / "stock.yaml"
_CONTENT = ("conda", "tools", "downloads", "images", "debian", "charts")
# `stuck` notes that it has begun, and then only something from outside can end it.
_LAB = """
    import os

    @claim("It ends at once.", needs=["api"])
    def test_quick(kubectl):
        kubectl("get serviceaccount default")

    @claim("It never ends.", needs=["api"])
    def test_stuck(shell):
        shell('touch "$BEGUN"; sleep 600')

    @claim("It waits for what never comes.", needs=["api"])
    def test_waiting(shell, wait):
        shell('touch "$BEGUN"')
        wait.exists("configmaps", "never")

    @claim("It comes last.", needs=["api"])
    def test_last(kubectl):
        kubectl("get serviceaccount default")
"""


class Sandbox:
    """The real engine with a cache of its own, so that `clean` sees nobody else's things."""

    def __init__(self, root, course, sources):
        settings = Settings.load()
        self.course, self.root = course, root
        self.cache, self.begun = root / "cache", root / "begun"
        self.name = f"kindlab-test-{secrets.token_hex(3)}"
        self.node = f"{self.name}-control-plane"
        self.engine = engine.find_or_install(settings)
        self.env = {
            "KINDLAB_CACHE": self.cache,
            "KINDLAB_ENGINE": self.engine.name,
            "KINDLAB_SOURCES": sources,
            "KINDLAB_OFFLINE": "1",
            "KINDLAB_CLUSTER_NAME": self.name,
            "BEGUN": self.begun,
        }
        self.started = []
        self.cache.mkdir()
        for folder in _CONTENT:
            if (settings.cache / folder).exists():
                (self.cache / folder).symlink_to(settings.cache / folder)
        course.write(_LAB)

    def kindlab(self, *args):
        return kindlab(*args, env=self.env, cwd=self.course.root)

    def run(self, *args):
        return self.kindlab(*self.course.arguments(*args))

    def start(self, *args):
        return self.start_program(*KINDLAB, *self.course.arguments(*args))

    def start_program(self, *argv):
        log = self.root / f"log-{len(self.started)}"
        self.started.append(Background(argv, log, cwd=self.course.root, env=self.env))
        return self.started[-1]

    def nodes(self):
        return inventory.nodes(self.engine, self.cache, self.name)

    def leftovers(self):
        volumes = self.engine("volume", "ls", "--quiet", "--filter", f"label={self.node}")
        folders = [*self.cache.glob("clusters/*"), *self.cache.glob("scratch/*")]
        marks = inventory.marked_names(self.engine, self.cache)
        return [*self.nodes(), *volumes.stdout.split(), *marks, *folders]

    def processes(self):
        return processes_with("KINDLAB_CACHE", self.cache)

    def assert_nothing_is_left(self):
        assert self.leftovers() == []
        eventually(lambda: not self.processes(), "its processes have ended", within=30)


@pytest.fixture
def sandbox(tmp_path, course, kept_cluster):
    """It asks for `kept_cluster` since bringing that up fills the cache that it borrows from."""
    box = Sandbox(tmp_path.resolve(), course, kept_cluster["environment"]["sources"])
    yield box
    for program in box.started:
        program.stop()
    if box.leftovers():
        box.kindlab("down")


class FakeEngine:
    """A stand-in Docker and a stand-in kind, to provoke what the real ones will not do at will."""

    def __init__(self, root):
        self.bin, self.cache, self._file = root / "bin", root / "cache", root / "engine.json"
        self._file.write_text('{"containers": {}, "images": [], "info": {}, "failing": []}')
        program = f'"{sys.executable}" -IS "{fake_docker.__file__}" "{self._file}"'
        stand_in(self.bin, "docker", f'exec {program} "$@"')

    @property
    def state(self):
        return json.loads(self._file.read_text())

    def set(self, **fields):
        self._file.write_text(json.dumps(self.state | fields))

    def add_cluster(self, name, *, image=None, kept=False, running=True):
        """One of kindlab's, unless it is given an image."""
        mark = inventory.mark(self.cache, name)
        node = {"image": image or mark, "running": running}
        self.set(containers=self.state["containers"] | {name: node})
        if not image:
            self.set(images=[*self.state["images"], mark])
            (self.cache / "clusters" / name).mkdir(parents=True)
        if kept:
            self.record(name, "docker")
        elif not image:
            (self.cache / "clusters" / name / "temporary").touch()

    def record(self, name, engine_name, **more):
        record = {"kubernetes": "1.34", "sources": "packages", "engine": engine_name, **more}
        Cache(self.cache).write(f"clusters/{name}/kept.json", json.dumps(record))

    def clusters(self, on_create="exit 1", kubernetes="1.34"):
        """The life cycle, with a kind that runs `on_create` once it has made the node."""
        script = f"""
            case $1 in
            create) docker run "${{3#*=}}" "${{5#*=}}"; {on_create};;
            delete) docker rm "${{3#*=}}";;
            esac
        """
        node = SimpleNamespace(image=SimpleNamespace(name="node"), kind_config=STOCK)
        node.version = kubernetes
        supplier = SimpleNamespace(
            cache=Cache(self.cache),
            settings=Settings.load(),
            course=load(),
            kind=SimpleNamespace(path=stand_in(self.bin, "kind", script)),
            node=node,
            kubernetes=kubernetes,
            source=SimpleNamespace(name="packages"),
        )
        return Clusters(engine.probe("docker", self.cache), supplier)


@pytest.fixture
def fake(tmp_path, monkeypatch):
    found = FakeEngine(tmp_path.resolve())
    monkeypatch.setenv("PATH", f"{found.bin}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("KINDLAB_ENGINE", "docker")
    monkeypatch.setenv("KINDLAB_CACHE", str(found.cache))
    monkeypatch.setenv("KINDLAB_OFFLINE", "1")
    monkeypatch.delenv("KINDLAB_CLUSTER_NAME", raising=False)
    return found

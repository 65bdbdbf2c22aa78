"""The faults of scripts/faults. Each harms only that script's own cluster, cache or children."""

import os
import random
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.stopwatch import descendants
from kindlab.host.engine import Engine
from kindlab.host.process import Process

_COMPONENTS = (
    *("kube-apiserver", "etcd", "kube-controller-manager", "kube-scheduler"),
    *("kubelet", "containerd", "kube-proxy", "coredns"),
)
# Linux cuts a program's name at 15 characters.
_PIDS = "$(grep -lx {name:.15} /proc/[0-9]*/comm | cut -d/ -f3)"
_A_TENTH_OF_THE_TIME = (
    "touch /tmp/starving; p={pids}; while [ -e /tmp/starving ]; "
    "do kill -STOP $p; sleep 0.9; kill -CONT $p; sleep 0.1; done"
)


class Missed(Exception):
    """The run ended before the fault had found its victim."""


@dataclass(frozen=True)
class Target:
    engine: Engine
    node: str
    disk: Path | None  # the cache, if it has a small file system of its own
    chance: random.Random
    run_has_ended: threading.Event

    def inside(self, script: str) -> None:
        self.engine("exec", self.node, "sh", "-c", script)


Fault = Callable[[Target], AbstractContextManager[None]]


def possible(target: Target) -> dict[str, Fault]:
    of_components = {"pause": _pause, "kill": _kill, "starve": _starve}
    return {
        "pause the node": _pause_node,
        "kill the node": _kill_node,
        "starve the node": _starve_node,
        **{
            f"{verb} {name}": partial(fault, _PIDS.format(name=name))
            for name in _COMPONENTS
            for verb, fault in of_components.items()
        },
        "kill a worker": partial(_kill_child, lambda words: "-u" in words and "-c" in words),
        "kill helm": partial(_kill_child, lambda words: words[0].endswith("helm")),
        "kill kubectl": partial(_kill_child, lambda words: words[0].endswith("kubectl")),
        **({"fill the disk": _fill_disk} if target.disk else {}),
    }


@contextmanager
def _pause_node(target: Target) -> Iterator[None]:
    target.engine("pause", target.node)
    try:
        yield
    finally:
        target.engine("unpause", target.node, check=False)  # a run that was starting has done so


@contextmanager
def _kill_node(target: Target) -> Iterator[None]:
    target.engine("kill", target.node)
    yield


@contextmanager
def _starve_node(target: Target) -> Iterator[None]:
    target.engine("update", "--cpus", f"{target.chance.uniform(0.03, 0.3):.2f}", target.node)
    try:
        yield
    finally:
        target.engine("update", "--cpus", str(os.cpu_count()), target.node)


@contextmanager
def _pause(pids: str, target: Target) -> Iterator[None]:
    target.inside(f"kill -STOP {pids}")
    try:
        yield
    finally:
        target.inside(f"kill -CONT {pids} || true")  # the kubelet may be replacing it


@contextmanager
def _kill(pids: str, target: Target) -> Iterator[None]:
    target.inside(f"kill -KILL {pids}")
    yield


@contextmanager
def _starve(pids: str, target: Target) -> Iterator[None]:
    script = _A_TENTH_OF_THE_TIME.format(pids=pids)
    argv = [target.engine.name, "exec", target.node, "sh", "-c", script]
    with Process(argv, env=target.engine.env) as starving:
        try:
            yield
        finally:
            target.inside("rm /tmp/starving")
            starving.finish(30)


@contextmanager
def _kill_child(is_victim: Callable[[list[str]], bool], target: Target) -> Iterator[None]:
    while not target.run_has_ended.wait(0.01):
        victims = []
        for pid in descendants(os.getpid()):
            with suppress(OSError):  # it has just ended
                if is_victim(Path(f"/proc/{pid}/cmdline").read_text().split("\0")):
                    victims.append(pid)
        if victims and _has_killed(target.chance.choice(victims)):
            yield
            return
    raise Missed


def _has_killed(pid: int) -> bool:
    try:
        os.kill(pid, signal.SIGKILL)
    except ProcessLookupError:
        return False
    return True


@contextmanager
def _fill_disk(target: Target) -> Iterator[None]:
    assert target.disk
    filler = target.disk / "filler"
    try:
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 16))
        yield
    finally:
        filler.unlink()

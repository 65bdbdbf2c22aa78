"""Finds a container engine that works. kind would pick Docker whenever its client is on PATH."""

import fcntl
import json
import os
import resource
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kindlab.errors import EnvironmentFailure
from kindlab.host import apt, files, locks, machine, process, progress
from kindlab.host.process import Argument, Finished, Process
from kindlab.settings import Settings

NAMES = ("docker", "podman")
_MODULES = Path("/lib/modules")
# For its network Podman 4 runs iptables and slirp4netns, and Podman 5 nftables and passt.
_PODMAN_PACKAGES = ("podman", "runc", "netavark", "aardvark-dns", "iptables", "nftables")
_ROOTLESS_PACKAGES = ("uidmap", "slirp4netns", "passt", "fuse-overlayfs", "dbus-user-session")
# The cgroup controllers without which kind refuses a rootless engine, and Docker's word for each.
_CONTROLLERS = {"cpu": "CPUShares", "memory": "MemoryLimit", "pids": "PidsLimit"}
_asked_ahead: dict[str, Process] = {}


@dataclass(frozen=True)
class Engine:
    name: str
    version: str
    product: str
    memory_bytes: int
    cgroup_version: int
    rootless: bool
    extra_env: dict[str, str]
    architecture: str | None = None
    missing_controllers: tuple[str, ...] = ()

    @property
    def env(self) -> dict[str, str]:
        """The environment for the engine's client and for kind, clear of the user's kind set-up."""
        inherited = process.environment_without("KIND_", "KUBE", "DOCKER_DEFAULT_PLATFORM")
        return {**inherited, **self.extra_env, "KIND_EXPERIMENTAL_PROVIDER": self.name}

    def __call__(self, *args: Argument, timeout: float = 120, check: bool = True) -> Finished:
        return process.run([self.name, *args], env=self.env, timeout=timeout, check=check)

    def load(self, archive: Path) -> None:
        """On standard input, since Docker from snap may not open a hidden folder such as .cache."""
        with archive.open("rb") as file, self._naming():
            process.run([self.name, "load"], env=self.env, stdin=file, timeout=900)

    def tag(self, image: str, name: str) -> None:
        with self._naming():
            self("tag", image, name)

    def untag(self, name: str) -> bool:
        """An image goes with its last name, unless a container uses it."""
        with self._naming():
            return self("rmi", name, check=False).status == 0

    def images(self) -> list[str]:
        return self("images", "--format", "{{.Repository}}:{{.Tag}}").stdout.split()

    def has_image(self, name: str) -> bool:
        return self("image", "inspect", name, check=False).status == 0

    def _naming(self) -> AbstractContextManager[None]:
        """Podman rewrites an image's whole list of names, so of two changes at once one is lost.

        The lock is on the client's program, which is all that runs with different caches share.
        """
        client = Path(shutil.which(self.name) or os.devnull)
        return locks.flocked(client, fcntl.LOCK_EX, f"the images of {self.product}")


def probe(name: str, cache: Path) -> Engine:
    """The engine of that name, or an error that says why it cannot be used."""
    if not shutil.which(name):
        raise EnvironmentFailure(f"{name} is not installed.")
    extra_env = _settings_of(name, cache)
    with _asked_ahead.pop(name, None) or _ask_about(name, extra_env) as asking:
        answer = asking.finish(30)
    try:
        info = json.loads(answer.stdout)
        if answer.status == 0 and not info.get("ServerErrors"):
            return _docker(info) if name == "docker" else _podman(info, extra_env)
    except (ValueError, KeyError, TypeError, AttributeError):
        pass  # Also the fate of a `docker` that is Podman's wrapper; Podman is tried next.
    raise _explain(name, answer)


@contextmanager
def asking_ahead(name: str | None, cache: Path) -> Iterator[None]:
    """Podman is slow to describe itself. The next `probe` in the block finds its answer waiting."""
    if name in NAMES:
        with suppress(EnvironmentFailure):  # of which `probe` will tell
            _asked_ahead[name] = _ask_about(name, _settings_of(name, cache))
    try:
        yield
    finally:
        if name and (unread := _asked_ahead.pop(name, None)):
            unread.stop()


def survey(settings: Settings) -> Iterator[Engine | EnvironmentFailure]:
    """Every engine that the settings allow, in order of preference."""
    for name in NAMES if settings.engine == "auto" else [settings.engine]:
        try:
            yield probe(name, settings.cache)
        except EnvironmentFailure as failure:
            yield failure


def find_or_install(settings: Settings) -> Engine:
    failures = []
    for found in survey(settings):
        if isinstance(found, Engine):
            return found
        failures.append(found)
    cause = "No container engine works. " + " ".join(
        " ".join(str(failure).split()) for failure in failures
    )
    if not can_install_podman(settings):
        raise EnvironmentFailure(cause, install_advice())
    with locks.held(settings.cache / "locks" / "apt", "installing system packages"):
        if not shutil.which("podman"):
            extra = () if machine.is_root() else _ROOTLESS_PACKAGES
            apt.install([*_PODMAN_PACKAGES, *extra], cause, settings)
    return probe("podman", settings.cache)


def provide_modules_folder(engine: Engine) -> None:
    """kind mounts it into the node. Where it is missing Docker makes it, but Podman fails."""
    if engine.name != "podman" or machine.system() != "linux" or _MODULES.exists():
        return
    cause = f"kind needs the folder {_MODULES}, even if empty."
    try:
        _MODULES.mkdir(exist_ok=True)
    except OSError:
        raise EnvironmentFailure(cause, f"Run: sudo mkdir {_MODULES}") from None
    progress.say(f"{cause} kindlab made it.")


def can_install_podman(settings: Settings) -> bool:
    is_wanted = settings.engine != "docker" and not shutil.which("podman")
    return is_wanted and machine.is_debian_like() and machine.wsl_version() != 1


def install_advice() -> str:
    if machine.system() == "darwin":
        return "Install and start Docker Desktop, or Podman (`podman machine start`)."
    if machine.wsl_version() == 1:
        return "WSL1 cannot run containers. In PowerShell: wsl --set-version DISTRIBUTION 2"
    if machine.wsl_version():
        return "Start Docker Desktop and turn on its WSL integration for this distribution."
    return "Install and start Docker Engine, or install Podman 4 or later."


def _ask_about(name: str, extra_env: dict[str, str]) -> Process:
    return Process([name, "info", "--format", "{{json .}}"], env={**os.environ, **extra_env})


def _settings_of(name: str, cache: Path) -> dict[str, str]:
    return _podman_settings(cache) if name == "podman" else {}


def _docker(info: dict[str, Any]) -> Engine:
    return Engine(
        name="docker",
        version=info["ServerVersion"],
        product="Docker Desktop" if "Desktop" in info["OperatingSystem"] else "Docker",
        memory_bytes=info["MemTotal"],
        cgroup_version=int(info.get("CgroupVersion") or 1),
        rootless="name=rootless" in (info.get("SecurityOptions") or []),
        extra_env={},
        architecture=machine.ARCHITECTURES.get(info.get("Architecture", "")),
        missing_controllers=tuple(
            name
            for name, key in _CONTROLLERS.items()
            if info.get("CgroupDriver") == "none" or not info.get(key)
        ),
    )


def _podman(info: dict[str, Any], extra_env: dict[str, str]) -> Engine:
    return Engine(
        name="podman",
        version=info["version"]["Version"],
        product="Podman",
        memory_bytes=info["host"]["memTotal"],
        cgroup_version=int(info["host"]["cgroupVersion"].removeprefix("v")),
        rootless=info["host"]["security"]["rootless"],
        extra_env=extra_env,
        architecture=machine.ARCHITECTURES.get(info["host"].get("arch", "")),
        missing_controllers=tuple(
            name
            for name in _CONTROLLERS
            if name not in (info["host"].get("cgroupControllers") or ())
        ),
    )


def _explain(name: str, answer: Finished) -> EnvironmentFailure:
    said = (answer.stderr + answer.stdout).lower()
    if name == "docker" and "permission denied" in said:
        return EnvironmentFailure(
            "Docker's engine denies this user.",
            "Run `sudo usermod -aG docker $USER` and log in again.",
        )
    if name == "docker" and "wsl" in said and "integration" in said:
        return EnvironmentFailure("Docker Desktop does not serve this WSL2.", install_advice())
    if any(words in said for words in ("cannot connect", "failed to connect", "daemon running")):
        start = {"docker": "Docker Desktop or `sudo systemctl start docker`"}
        return EnvironmentFailure(
            f"{name}'s client is installed, but its engine is stopped.",
            f"Start it: {start.get(name, '`podman machine start`')}.",
        )
    return EnvironmentFailure(f"`{name} info` failed: {answer.stderr.strip()[-300:]}")


def _podman_settings(cache: Path) -> dict[str, str]:
    """Keeps Podman within the limits of a machine whose root may not raise them."""
    if machine.system() != "linux" or not machine.is_root() or machine.may_raise_limits():
        return {}
    handles = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    ceilings = [resource.getrlimit(resource.RLIMIT_NPROC)[1], machine.sysctl("kernel.pid_max") or 0]
    processes = min((ceiling for ceiling in ceilings if ceiling > 0), default=32768)
    limits = [f"nofile={handles}:{handles}", f"nproc={processes}:{processes}"]
    text = f"[containers]\ndefault_ulimits = {json.dumps(limits)}\n"
    if shutil.which("runc"):
        text += '[engine]\nruntime = "runc"\n'
    config = cache / "containers.conf"
    try:
        if not config.exists() or config.read_text() != text:
            cache.mkdir(parents=True, exist_ok=True)
            files.replace(config, text)
    except OSError as error:
        raise EnvironmentFailure(
            f"Cannot write Podman's settings to {config}: {error.strerror}.",
            "Point KINDLAB_CACHE at a writable folder.",
        ) from None
    return {"CONTAINERS_CONF": str(config)}

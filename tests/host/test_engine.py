"""Finding or installing an engine, with nothing on PATH but stand-ins."""

import json
import os
import platform
import shutil
from types import SimpleNamespace

import pytest
from support.commands import stand_in

from kindlab.errors import EnvironmentFailure
from kindlab.host import apt, engine, machine, progress
from kindlab.settings import Settings

_HOST = {"memTotal": 8 << 30, "cgroupVersion": "v2", "security": {"rootless": False}}
_PODMAN = f"echo '{json.dumps({'version': {'Version': '4.3.1'}, 'host': _HOST})}'"
_STOPPED = "echo 'Cannot connect to the Docker daemon. Is the docker daemon running?' >&2; exit 1"
_DENYING = "echo 'permission denied while trying to connect to the Docker daemon' >&2; exit 1"
_NO_INTEGRATION = "echo 'Activate the WSL integration in Docker Desktop settings.'; exit 1"


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Debian, as root, with no engine. `log` holds what kindlab said and ran, in order."""
    tools, log = tmp_path / "bin", tmp_path / "log"
    log.touch()
    podman = stand_in(tmp_path / "archive", "podman", _PODMAN)
    install = f'[ $1 = update ] || {shutil.which("cp")} "{podman}" "{tools}"'
    stand_in(tools, "apt-get", f'echo apt-get "$@" >> "{log}"; {install}')
    stand_in(tools, "sudo", f'printf "sudo " >> "{log}"; exec "$@"')
    monkeypatch.setenv("PATH", str(tools))
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setattr(platform, "release", lambda: "6.1.0")
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": "debian"})
    monkeypatch.setattr(machine, "is_root", lambda: True)
    monkeypatch.setattr(machine, "may_raise_limits", lambda: True)
    monkeypatch.setattr(apt, "_TERMINAL", str(tmp_path / "no-terminal"))
    monkeypatch.setattr(progress, "say", lambda text: log.write_text(f"{log.read_text()}{text}\n"))
    return SimpleNamespace(
        tools=tools,
        log=lambda: log.read_text().splitlines(),
        find=lambda **settings: engine.find_or_install(Settings(tmp_path / "cache", **settings)),
    )


@pytest.fixture
def terminal(host, monkeypatch):
    """An ordinary user's terminal."""
    keyboard, device = os.openpty()
    monkeypatch.setattr(machine, "is_root", lambda: False)
    monkeypatch.setattr(apt, "_TERMINAL", os.ttyname(device))
    yield keyboard
    os.close(keyboard)
    os.close(device)


@pytest.mark.parametrize(
    ("docker", "words"),
    [
        (_STOPPED, "(?s)engine is stopped.*systemctl start docker"),
        (_DENYING, "(?s)denies this user.*usermod"),
        (_NO_INTEGRATION, "does not serve this WSL2"),
        ("echo null", "`docker info` failed"),
    ],
)
def test_a_docker_that_does_not_work_is_explained_or_passed_over(host, docker, words):
    stand_in(host.tools, "docker", docker)
    with pytest.raises(EnvironmentFailure, match=words):
        host.find(engine="docker")

    stand_in(host.tools, "podman", _PODMAN)
    assert host.find().env["KIND_EXPERIMENTAL_PROVIDER"] == "podman"
    assert host.log() == []


def test_root_on_debian_is_told_what_is_installed_and_gets_podman(host):
    assert host.find().name == "podman"

    said, update, install = host.log()
    assert "will install these system packages: podman runc" in said
    assert update == "apt-get update"
    assert install.startswith("apt-get install")
    assert install.endswith(said.rpartition(": ")[2])


def test_another_user_is_asked_and_gets_podman_through_sudo(host, terminal):
    os.write(terminal, b"y\n")

    assert host.find().name == "podman"
    assert host.log()[-1].startswith("sudo apt-get install")
    assert {"uidmap", "passt", "slirp4netns", "nftables", "iptables"} <= set(host.log()[-1].split())


@pytest.mark.parametrize("typed", [b"n\n", b"\n"])
def test_nothing_is_installed_without_a_yes(host, terminal, typed):
    os.write(terminal, typed)

    with pytest.raises(EnvironmentFailure, match="Run: sudo apt-get install podman"):
        host.find()
    assert not any("apt-get" in line for line in host.log())


def test_nothing_is_installed_with_no_terminal_to_ask_on(host, monkeypatch):
    monkeypatch.setattr(machine, "is_root", lambda: False)

    with pytest.raises(EnvironmentFailure, match="Run: sudo apt-get install podman"):
        host.find()
    assert not any("apt-get" in line for line in host.log())


@pytest.mark.parametrize("setting", ["offline", "no_install"])
def test_settings_forbid_installing(host, setting):
    with pytest.raises(EnvironmentFailure, match="Run: sudo apt-get install podman"):
        host.find(**{setting: True})
    assert host.log() == []


def test_a_failed_install_shows_what_apt_said(host):
    stand_in(host.tools, "apt-get", "echo 'E: Unable to locate package podman' >&2; exit 100")

    with pytest.raises(EnvironmentFailure, match="Unable to locate package podman"):
        host.find()


@pytest.mark.parametrize(
    ("system", "distribution", "kernel", "advice"),
    [
        ("Linux", "fedora", "6.1.0", "install Podman 4 or later"),
        ("Darwin", "", "24.0.0", "Docker Desktop"),
        ("Linux", "ubuntu", "4.4.0-19041-Microsoft", "wsl --set-version"),
    ],
)
def test_elsewhere_it_says_what_to_install(host, monkeypatch, system, distribution, kernel, advice):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "release", lambda: kernel)
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": distribution})

    with pytest.raises(EnvironmentFailure, match=advice):
        host.find()
    assert host.log() == []


def test_a_cache_that_cannot_take_podmans_settings_is_named(host, monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "may_raise_limits", lambda: False)
    stand_in(host.tools, "podman", _PODMAN)
    (tmp_path / "cache").touch()

    with pytest.raises(EnvironmentFailure, match="Point KINDLAB_CACHE at a writable folder"):
        host.find()


def test_an_image_is_loaded_without_the_engine_opening_its_file(host, tmp_path):
    """As Docker from snap requires."""
    stand_in(host.tools, "podman", _PODMAN)
    found = host.find()
    stand_in(host.tools, "podman", f'[ "$*" = load ] && /bin/cat > "{tmp_path}/loaded"')
    (tmp_path / "image.tar").write_bytes(content := bytes(range(256)) * 4096)

    found.load(tmp_path / "image.tar")

    assert (tmp_path / "loaded").read_bytes() == content


@pytest.mark.parametrize(("sysctl", "architecture"), [("echo 1", "arm64"), ("exit 1", "amd64")])
def test_an_intel_python_asks_whether_its_mac_is_an_arm(host, monkeypatch, sysctl, architecture):
    stand_in(host.tools, "sysctl", f'[ "$*" = "-n sysctl.proc_translated" ] && {sysctl}')
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(machine, "_under_rosetta", machine._under_rosetta.__wrapped__)

    assert machine.architecture() == architecture

import platform
from dataclasses import replace
from pathlib import Path

import pytest
from support.commands import kindlab

from kindlab.cluster.doctor import examine
from kindlab.host import machine
from kindlab.settings import Settings

_WSL1, _WSL2 = "4.4.0-19041-Microsoft", "5.15.167.4-microsoft-standard-WSL2"


def finding(subject, **settings):
    found = next(f for f in examine(replace(Settings.load(), **settings)) if f.subject == subject)
    return f"{found.status}: {found.message} {found.fix}"


def test_doctor_exits_with_3_only_on_a_problem(fake):
    healthy = kindlab("doctor", "--json")
    assert healthy.status == 0, healthy.text
    assert "Docker 28.0.0, cgroup v2" in [each["message"] for each in healthy.json()["findings"]]

    fake.set(failing=["info"])
    broken = kindlab("doctor")
    assert broken.status == 3
    assert "problem engine `docker info` failed: the engine is having a bad day" in broken.text


def test_low_inotify_limits_are_named_with_their_fix(fake, monkeypatch):
    monkeypatch.setattr(machine, "sysctl", lambda name: 128 if "instances" in name else 1 << 20)

    assert finding("inotify").startswith("warning: fs.inotify.max_user_instances is 128,")
    assert "sudo sysctl fs.inotify.max_user_instances=512" in finding("inotify")


@pytest.mark.parametrize(("kernel", "fix"), [("24.0.0", "Resources"), (_WSL2, ".wslconfig")])
def test_docker_desktop_with_little_memory_is_told_where_to_get_more(
    fake, monkeypatch, kernel, fix
):
    monkeypatch.setattr(platform, "release", lambda: kernel)
    fake.set(info={"OperatingSystem": "Docker Desktop", "MemTotal": 2 << 30})

    assert finding("engine").startswith("ok: Docker Desktop")
    assert finding("memory").startswith("warning: only 2.0 GB")
    assert fix in finding("memory")


def test_wsl1_is_a_problem(fake, monkeypatch):
    monkeypatch.setattr(platform, "release", lambda: _WSL1)

    assert finding("platform").startswith("problem: WSL1")


def test_wsl2_is_warned_of_a_windows_drive_and_of_cgroup_v1(fake, monkeypatch):
    monkeypatch.setattr(platform, "release", lambda: _WSL2)
    fake.set(info={"CgroupVersion": "1"})

    assert finding("platform").startswith("ok")
    assert "Windows drive" in finding("platform", cache=Path("/mnt/c/cache"))
    assert "switch WSL2 to cgroup v2" in finding("engine")


def test_a_rootless_engine_on_cgroup_v1_is_a_problem(fake):
    fake.set(info={"CgroupVersion": "1", "SecurityOptions": ["name=rootless"]})

    assert finding("engine").startswith("problem")


def test_a_cluster_left_by_a_killed_run_is_pointed_out(fake):
    fake.add_cluster("demo")

    assert finding("cluster").startswith("warning: demo was left behind")


@pytest.mark.parametrize(
    ("info", "said"),
    [
        ({"CPUShares": True}, "ok: "),
        ({"CPUShares": False}, "controllers delegated: cpu. Put `Delegate=yes`"),
        ({"CPUShares": True, "CgroupDriver": "none"}, "delegated: cpu, memory, pids."),
    ],
)
def test_a_rootless_engine_needs_its_cgroup_controllers(fake, info, said):
    rootless = {"SecurityOptions": ["name=rootless"], "MemoryLimit": True, "PidsLimit": True}
    fake.set(info=rootless | info)

    assert said in finding("engine")


def test_each_line_past_its_end_of_support_is_a_warning(fake):
    ran = kindlab("doctor")

    assert ran.status == 0
    assert "warning support Kubernetes 1.33 is past its end of support" in ran.text
    assert "Kubernetes 1.34, the default, is past its end of support" in ran.text

"""Kubernetes lines, and the machines and sources on which they cannot be had."""

import pytest
from support.commands import kindlab, stand_in

from kindlab.host import machine
from kindlab.supply.assembly.source import runs_here

CLAIM = "rollouts/deployment-defaults"
needs_packages = pytest.mark.skipif(not runs_here(), reason="needs Linux on x86-64")


@needs_packages
@pytest.mark.parametrize("command", [["run", CLAIM], ["setup"], ["prefetch"], ["doctor"]], ids=str)
def test_line_with_no_packages_says_so(fake, command):
    ran = kindlab(*command, "--kubernetes=1.37", "--sources=packages", *_without_helm(fake))

    assert ran.status == 3
    assert "Kubernetes 1.37 cannot be had under --sources packages" in ran.text
    assert "Use --sources upstream, or --kubernetes 1.33 or 1.34." in ran.text


@pytest.mark.parametrize("command", [["run", CLAIM], ["up"], ["doctor"]], ids=str)
@pytest.mark.parametrize("line", ["1.35", "1.37"])
def test_line_that_needs_cgroup_v2_is_refused_before_any_download(fake, command, line):
    fake.set(info={"CgroupVersion": "1"})

    ran = kindlab(*command, f"--kubernetes={line}", "--sources=upstream", *_without_helm(fake))

    assert ran.status == 3
    assert (
        f"Kubernetes {line} cannot run here: from 1.35 on the kubelet needs cgroup v2" in ran.text
    )
    assert "Use --kubernetes 1.33 or 1.34" in ran.text


@pytest.mark.parametrize(("cgroup", "line"), [("1", "1.34"), ("2", "1.37")])
def test_doctor_accepts_a_line_that_fits(fake, cgroup, line):
    fake.set(info={"CgroupVersion": cgroup})

    assert kindlab("doctor", f"--kubernetes={line}", "--sources=upstream").status == 0


def test_engine_of_another_architecture_is_refused(fake):
    fake.set(info={"Architecture": "aarch64" if machine.architecture() == "amd64" else "x86_64"})

    ran = kindlab("up", "--sources=upstream", *_without_helm(fake))

    assert (ran.status, "cannot run a node under emulation" in ran.text) == (3, True)


def _without_helm(fake):
    """The cache is empty and offline, and a missing Helm would be the first complaint."""
    return [f"--helm-bin={stand_in(fake.bin, 'helm', 'echo v4.2.0')}"]

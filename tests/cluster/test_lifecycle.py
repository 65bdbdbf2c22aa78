"""Creation that goes wrong, through the real pytest-kind and a stand-in kind."""

import shutil
import subprocess
import sys

import pytest
from support.commands import kindlab

from kindlab.cluster import lifecycle
from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.host import machine


def failure_of(clusters, expected=EnvironmentFailure):
    with pytest.raises(expected) as raised, clusters.running("demo", keep=True):
        pytest.fail("the cluster came up")
    return str(raised.value)


def assert_nothing_is_left(fake):
    assert (fake.state["containers"], fake.state["images"]) == ({}, [])
    assert list(fake.cache.glob("clusters/*")) == []


@pytest.mark.parametrize(
    ("said", "is_blamed"),
    [("could not find a log line that matches", True), ("port is already allocated", False)],
)
def test_a_failed_creation_blames_inotify_and_load_only_if_they_could_be_the_cause(
    fake, monkeypatch, said, is_blamed
):
    monkeypatch.setattr(machine, "sysctl", lambda name: 128)
    monkeypatch.setattr("os.getloadavg", lambda: (9999, 0, 0))

    message = failure_of(fake.clusters(on_create=f"echo 'ERROR: {said}' >&2; exit 1"))

    assert said in message
    assert ("sudo sysctl fs.inotify.max_user_instances=512" in message) == is_blamed
    assert ("very busy" in message) == is_blamed
    assert_nothing_is_left(fake)


def test_a_kind_that_hangs_is_stopped(fake, monkeypatch):
    monkeypatch.setitem(lifecycle._TIME_LIMITS, "create", 1.5)

    assert "did not end within 1.5 s" in failure_of(fake.clusters(on_create="exec sleep 600"))
    assert_nothing_is_left(fake)


def test_a_missing_kind_is_not_downloaded(tmp_path):
    child = [sys.executable, "-m", "kindlab.cluster.kind_child", "create", "demo", "kind", "config"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KIND_DOWNLOAD_URL", "no-such-scheme://")
        ran = subprocess.run(child, cwd=tmp_path, capture_output=True, text=True)

    assert (ran.returncode, ran.stderr) == (1, "kind is missing\n")
    assert list(tmp_path.iterdir()) == []


def test_a_kept_cluster_of_another_version_is_not_reused(fake):
    fake.add_cluster("demo", kept=True)

    message = failure_of(fake.clusters(kubernetes="1.33"), UsageError)

    assert "was made with --kubernetes 1.34 --sources packages." in message
    assert list(fake.state["containers"]) == ["demo"]


def test_a_kept_cluster_of_another_patch_is_not_reused(fake):
    fake.add_cluster("demo", kept=True)
    fake.record("demo", "docker", version="1.34.0")

    message = failure_of(fake.clusters(), UsageError)

    assert "has the version 1.34.0, not 1.34." in message
    assert "Give --kubernetes 1.34.0," in message
    assert "--kubernetes 1.34.0 " in failure_of(fake.clusters(kubernetes="1.33"), UsageError)


@pytest.mark.parametrize("record", [None, "", "[]", '{"engine": 3}', "\0"])
def test_a_cluster_whose_record_is_lost_or_damaged_still_counts_as_kept(fake, record):
    fake.add_cluster("demo", kept=True)
    if record is None:
        shutil.rmtree(fake.cache / "clusters")
    else:
        (fake.cache / "clusters/demo/kept.json").write_text(record)

    assert "Left the cluster demo, which is kept." in kindlab("clean").text
    assert "Deleted the cluster demo." in kindlab("down", "--cluster-name", "demo").text
    assert_nothing_is_left(fake)


def test_a_cluster_kept_in_another_engine_does_not_lose_its_records(fake):
    fake.record("demo", "podman")

    assert "Use --engine podman" in failure_of(fake.clusters(), UsageError)
    assert (fake.cache / "clusters/demo/kept.json").exists()


@pytest.mark.parametrize(
    ("said", "fix"),
    [
        ('requires setting systemd property "Delegate=yes"', "delegate.conf"),
        ("could not find pasta, the network namespace cannot be configured", "Install `passt`"),
        ('netavark: nftables error: unable to execute "nft"', "Install `nftables`"),
    ],
)
def test_a_known_fault_of_the_engine_gets_its_own_fix(fake, said, fix):
    assert fix in failure_of(fake.clusters(on_create=f"echo 'ERROR: {said}' >&2; exit 1"))


def test_kind_is_not_asked_to_list_clusters_which_fails_on_podman_6(fake):
    clusters = fake.clusters(on_create="echo 'ERROR: it got this far' >&2; exit 1")
    kind = fake.bin / "kind"
    kind.write_text(kind.read_text().replace("case $1 in", "case $1 in get) exit 125;;"))

    assert "it got this far" in failure_of(clusters)

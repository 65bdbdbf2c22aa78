"""The container in which Argo CD judges: what it can reach, and that it never stays behind."""

import io
import json
import signal
import subprocess
import sys
import tarfile

import pytest
from support.argocd_work import judge  # noqa: F401

from kindlab.addons.argocd import grading, sealed
from kindlab.drive.waits import Wait
from kindlab.errors import EnvironmentFailure
from kindlab.resources import LABS
from kindlab.settings import Settings
from kindlab.supply import node_programs
from kindlab.supply.artifacts import Image
from kindlab.supply.supplier import Supplier

STARTS_ONE = """
import sys
from kindlab.addons.argocd import sealed
from kindlab.settings import Settings
from kindlab.supply.supplier import Supplier

argocd = sealed.SealedArgoCD(*sealed.provide(Supplier(Settings.load(labs=sys.argv[1]))), [])
print(argocd.name, flush=True)
input()
"""


def archive(files, mode="w"):
    with tarfile.open(fileobj=(whole := io.BytesIO()), mode=mode) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return whole.getvalue()


def test_programs_are_found_in_the_compressed_layers_of_containerds_store(tmp_path):
    store = "var/lib/containerd/io.containerd.content.v1.content/blobs/sha256"
    layer = {
        "usr/bin/kubectl": b"the client",
        f"{store}/01": b'{"schemaVersion": 2}',
        f"{store}/02": archive({"usr/local/bin/etcd": b"the store"}, "w:gz"),
    }
    node = Image(tmp_path / "node.tar", "node")
    node.archive.write_bytes(archive({"blobs/sha256/03": archive(layer, "w:gz")}))

    found = node_programs.extract(node, ["etcd", "kubectl"], tmp_path)

    assert [found[name].read_text() for name in ("etcd", "kubectl")] == ["the store", "the client"]
    with pytest.raises(EnvironmentFailure, match="holds no kube-apiserver"):
        node_programs.extract(node, ["etcd", "kube-apiserver"], tmp_path)


@pytest.mark.full
@pytest.mark.usefixtures("judge")
def test_container_has_no_network_and_ends_with_a_process_that_is_killed():
    engine, _ = sealed.provide(Supplier(Settings.load(labs=str(LABS))))
    command = [sys.executable, "-c", STARTS_ONE, LABS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:
        name = it.stdout.readline().strip()
        (seen,) = json.loads(engine("container", "inspect", name).stdout)
        it.send_signal(signal.SIGKILL)

    assert (seen["HostConfig"]["NetworkMode"], seen["Mounts"]) == ("none", [])
    Wait(None).until("it is gone", lambda: engine("container", "inspect", name, check=False).status)


@pytest.mark.full
def test_verdict_is_remembered(request, monkeypatch, tmp_path):
    asked = request.getfixturevalue("judge")
    destinations = [{"server": "*", "namespace": "team-{a,b}"}]
    spec = {"description": str(tmp_path), "destinations": destinations}
    project = {"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "spec": spec}
    project["metadata"] = {"name": "teams"}
    assert asked.access(project, namespaces=["team-a", "team-c"]).namespaces == ["team-a"]

    grading.stop()
    monkeypatch.setenv("PATH", "")  # and so no engine

    assert asked.access(project, namespaces=["team-a", "team-c"]).namespaces == ["team-a"]

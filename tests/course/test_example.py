"""The manual's example, copied elsewhere and run from a wheel, on a cluster of three nodes."""

import secrets
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from support.commands import Course, run

from kindlab.host import engine
from kindlab.settings import Settings

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("example")]

ROOT = Path(__file__).parents[2]
NODES = """
import os, subprocess

def reach_the_shop(kubectl, wait, nodes):
    for number, worker in enumerate(nodes.workers):
        there = '--overrides={"spec":{"nodeName":"%s"}}' % worker
        kubectl(f"run p{number} --image=busybox:1.36", there, "--", "sleep", "99")
    for pod in wait.ready_pods(2):
        ask = f"exec {pod.metadata.name} -- wget -qO- -T 2 http://shop.shop"
        wait.until("it answers", lambda: kubectl(ask, check=False).stdout, contains="Welcome")

@claim("A stopped worker's kubelet is silent.", needs=["pods"])
def test_stopped(kubectl, nodes):
    nodes.stop(nodes.workers[0])
    kubectl.fails(f"get --request-timeout=3s --raw /api/v1/nodes/{nodes.workers[0]}/proxy/healthz")

@claim("A worker that is started again runs pods again.", needs=["shop"])
def test_restarted(kubectl, shell, wait, nodes):
    shell(f"{os.environ['ENGINE']} kill {nodes.workers[1]}")
    shell(f"{os.environ['ENGINE']} start {nodes.workers[1]}")
    reach_the_shop(kubectl, wait, nodes)

@claim("A paused worker leaves the cluster.", needs=["pods"])
def test_false_while_paused(api, shell, wait):
    shell(f"{os.environ['ENGINE']} pause {os.environ['CLUSTER']}-worker2")
    wait.until("it has left", lambda: len(api.all("nodes")), equals=2, within=8)

@claim("It leaves both workers marked.", needs=["pods"])
def test_marks(kubectl):
    kubectl("taint nodes --all own=yes:NoSchedule")
    kubectl("label nodes --all own=yes")
    kubectl("cordon -l own=yes")

@claim("All is as before.", needs=["shop"])
def test_afterwards(api, kubectl, wait, nodes):
    assert api.all("nodes", "own") == []
    assert [api.get("nodes", worker).spec.get("taints") for worker in nodes.workers] == [None, None]
    reach_the_shop(kubectl, wait, nodes)
"""
ACCIDENT = """
import os, subprocess

@claim("Behind its back, a worker dies.", needs=["pods"])
def test_accident(api):
    subprocess.run([os.environ["ENGINE"], "kill", os.environ["CLUSTER"] + "-worker"], check=True)
    assert api.pods()
"""


class Installed:
    def __init__(self, folder):
        built = run(
            [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT
        )
        assert built.status == 0, built.text
        zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
        self.course = Course(shutil.copytree(ROOT / "examples/scheduling", folder / "my course"))
        self.name = f"kindlab-test-{secrets.token_hex(3)}"
        self.engine = engine.find_or_install(Settings.load())
        self._env = {"PYTHONPATH": folder / "site", "KINDLAB_CLUSTER_NAME": self.name}
        self._env |= {"ENGINE": self.engine.name, "CLUSTER": self.name}

    def __call__(self, *args):
        return self.course.kindlab(*args, env=self._env)

    def run(self, *args):
        return self("run", "--report=report", *args)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    installed = Installed(tmp_path_factory.mktemp("example"))
    yield installed
    installed("down")
    assert installed.name not in installed.engine("ps", "--all").stdout
    assert installed.name not in installed.engine("volume", "ls", "--format={{.Labels}}").stdout


@pytest.mark.parametrize(
    "command", ["doctor", "list", "prefetch", "nightly cells", "run --help", "up --help"]
)
def test_no_command_speaks_of_another_course(installed, command):
    ran = installed(*command.split())

    assert (ran.status, "traefik" in ran.text.lower()) == (0, False), ran.text


@pytest.mark.full
@pytest.mark.nodes
def test_it_passes_and_its_reports_speak_of_no_other_course(installed):
    ran = installed.run("--strict", "--keep-cluster")

    assert ran.status == 0, ran.stdout
    assert sorted(installed.course.verdicts().values()) == ["confirmed"] * 4 + ["erratum"]
    reports = [file.read_text() for file in (installed.course.root / "report").iterdir()]
    for text in [ran.text, *reports]:
        assert "traefik" not in text.lower()


def test_manual_shows_its_file():
    assert (ROOT / "examples/scheduling/kindlab.toml").read_text() in (
        ROOT / "docs/guides/courses.md"
    ).read_text()


@pytest.mark.full
@pytest.mark.nodes
def test_its_controls_fail_where_they_should(installed):
    ran = installed.run("--controls", "--strict", "--keep-cluster")

    assert (ran.status, len(installed.course.verdicts())) == (0, 4), ran.stdout


@pytest.mark.full
@pytest.mark.nodes
def test_node_stopped_on_purpose_is_no_fault_and_is_back_for_the_next(installed):
    installed.course.write(NODES)

    ran = installed.run("demo", "--keep-cluster", "-j", "1")

    assert installed.course.verdicts() == {
        "stopped": "confirmed",
        "restarted": "confirmed",
        "false-while-paused": "broken",
        "marks": "confirmed",
        "afterwards": "confirmed",
    }, ran.stdout


@pytest.mark.full
@pytest.mark.nodes
def test_node_that_dies_by_accident_is_an_error_and_a_reboot_costs_nothing(installed):
    installed.course.write(NODES)
    installed.course.write(ACCIDENT, "demo/test_accident.py")

    installed.run("demo/accident", "--keep-cluster")
    accident = installed.course.results()["accident"]
    installed.engine("kill", f"{installed.name}-control-plane", f"{installed.name}-worker2")
    ran = installed.run("demo/afterwards", "--keep-cluster")

    assert (accident["verdict"], "-worker" in accident["reason"]) == ("error", True)
    assert installed.course.verdicts() == {"afterwards": "confirmed"}, ran.stdout


def test_kept_cluster_of_other_nodes_is_refused(course, kept_cluster):
    course.add("kindlab.toml", "cluster.workers = 1")

    ran = course.kindlab("up", "--cluster-name", kept_cluster["name"])

    assert (ran.status, "has 1 node(s), and this course needs 2" in ran.text) == (2, True)


@pytest.mark.full
@pytest.mark.nodes
def test_courses_own_kind_config_gives_the_nodes(course, installed):
    installed("down")  # two clusters of several nodes are too many for a small machine
    course.add("kindlab.toml", 'images = ["nginx"]\ncluster.config = "kind.yaml"')
    course.add("site/index.html", "From the course's folder")
    course.add(
        "kind.yaml",
        """
        kind: Cluster
        apiVersion: kind.x-k8s.io/v1alpha4
        networking: {podSubnet: 10.200.0.0/16}
        nodes:
          - role: control-plane
          - role: worker
            labels: {disk: ssd}
            extraMounts: [{hostPath: site, containerPath: /site}]
        """,
    )
    course.write("""
        @claim("The worker is as the config has it.", needs=["pods"])
        def test_worker(kubectl, wait):
            web = {"name": "web", "image": "nginx"}
            web["volumeMounts"] = [{"name": "site", "mountPath": "/usr/share/nginx/html"}]
            spec = {"containers": [web], "nodeSelector": {"disk": "ssd"}}
            spec["volumes"] = [{"name": "site", "hostPath": {"path": "/site"}}]
            metadata = {"name": "web", "labels": {"a": "b"}}
            kubectl.apply({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
            assert wait.ready_pods(1)[0].status.podIP.startswith("10.200.1.")
            kubectl("expose pod web --port=80")
            ask = "exec web -- curl -s -m 2 http://web"
            wait.until("it serves", lambda: kubectl(ask, check=False).stdout, contains="folder")
    """)

    ran = course.run()

    assert course.verdicts() == {"worker": "confirmed"}, ran.stdout

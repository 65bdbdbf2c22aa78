"""A kept cluster on the real engine: what befalls it costs no work, and blames no lesson."""

import shutil
import signal
from pathlib import Path

import pytest
from support.background import eventually
from support.commands import run

pytestmark = pytest.mark.cluster

LAB = """
    @claim("The API server answers within moments.", needs=["api"])
    def test_true(kubectl, shell):
        shell('touch "$BEGUN"; until [ -e "$BEGUN.harmed" ]; do sleep 0.1; done')
        kubectl("get serviceaccount default --request-timeout=1s")

    @claim("A Deployment gets no ReplicaSet.", needs=["api"])
    def test_false(kubectl, shell, api, wait):
        shell('touch "$BEGUN"; until [ -e "$BEGUN.harmed" ]; do sleep 0.1; done')
        kubectl("create deployment web --image=nginx:1.30-alpine --replicas=0")
        wait.holds("there is none", lambda: api.all("replicasets"), equals=[], seconds=1)

    @claim("No pod appears.", needs=["pods"])
    def test_standstill(shell, api, wait):
        shell('touch "$BEGUN"; until [ -e "$BEGUN.harmed" ]; do sleep 0.1; done')
        wait.holds("there is none", api.pods, equals=[], seconds=1)

    @claim("It makes a role, and never ends.", needs=["api"])
    def test_cut_short(kubectl, shell, namespace):
        kubectl(f"create clusterrole {namespace} --verb=get --resource=pods")
        shell('touch "$BEGUN"; sleep 600')
"""
CONTROLLER = "$(grep -lx kube-controller /proc/[0-9]*/comm | cut -d/ -f3)"


@pytest.fixture
def kubectl(sandbox):
    """On a kept cluster that holds a learner's work."""
    sandbox.course.write(LAB, "demo/test_more.py")
    up = sandbox.kindlab("up", "--json").json()
    options = [f"--kubeconfig={up['kubeconfig']}", f"--cache-dir={sandbox.root / 'discovery'}"]

    def kubectl(words):
        return run([Path(up["tools"], "kubectl"), *options, *words.split()]).stdout.strip()

    kubectl("create configmap work")
    return kubectl


@pytest.mark.full
def test_lost_or_damaged_records_and_a_paused_node_cost_nothing(sandbox, kubectl):
    folder, nodes = sandbox.cache / "clusters" / sandbox.name, sandbox.nodes()
    harms = [
        lambda: shutil.rmtree(folder.parent),
        lambda: (folder / "kept.json").write_text(""),
        lambda: (folder / "kubeconfig").write_text("\0" * 100),
        lambda: sandbox.engine("pause", sandbox.node),
    ]
    for harm in harms:
        harm()

        assert "which is kept" in sandbox.kindlab("clean").text
        assert sandbox.kindlab("up").status == 0
        assert (kubectl("get configmap work -o name"), sandbox.nodes()) == ("configmap/work", nodes)


@pytest.mark.full
@pytest.mark.parametrize("verb", ["stop", "restart"])
def test_up_brings_a_cluster_back_with_its_objects_and_its_pods(sandbox, kubectl, verb):
    kubectl("create deployment web --image=nginx:1.30-alpine")
    kubectl("expose deployment web --port=80")
    assert "successfully" in kubectl("rollout status deployment/web --timeout=2m")

    sandbox.engine(verb, sandbox.node)

    if verb == "stop":
        assert "its node is stopped" in sandbox.kindlab("doctor").text
    assert sandbox.kindlab("up").status == 0
    assert kubectl("get configmap work -o name") == "configmap/work"
    reach = "exec deployment/web -- wget -T 2 -qO- http://web"
    eventually(lambda: "nginx" in kubectl(reach), "the pod reaches its Service by name", 90)
    assert sandbox.run("demo/quick").status == 0


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "harm"),
    [
        ("true", ["pause", "{}"]),
        ("false", ["exec", "{}", "sh", "-c", f"kill -STOP {CONTROLLER}"]),
        ("standstill", ["exec", "{}", "systemctl", "restart", "containerd"]),
    ],
    ids=["a failure in a stall", "a pass beside a frozen controller", "a restarted runtime"],
)
def test_an_outcome_that_overlaps_a_fault_is_an_error(sandbox, kubectl, name, harm):
    running = sandbox.start(f"demo/{name}")
    running.until(sandbox.begun.exists, "the experiment has begun")

    sandbox.engine(*(word.replace("{}", sandbox.node) for word in harm))
    Path(f"{sandbox.begun}.harmed").touch()

    assert running.finish().status == 3
    assert sandbox.course.verdicts() == {name: "error"}
    assert sandbox.course.results()[name]["reason"].startswith("The cluster failed.")


@pytest.mark.full
def test_run_waits_for_controllers_that_lost_the_api_server_before_it_began(sandbox, kubectl):
    Path(f"{sandbox.begun}.harmed").touch()
    outage = "systemctl stop kubelet; pkill -KILL kube-apiserver; sleep 10; systemctl start kubelet"
    sandbox.engine("exec", sandbox.node, "sh", "-c", outage)

    ran = sandbox.run("demo/false")

    assert "Letting the controllers catch up" in ran.text
    assert sandbox.course.verdicts() == {"false": "broken"}


@pytest.mark.full
def test_what_a_killed_run_left_on_a_kept_cluster_is_removed(sandbox, kubectl):
    for remove in (lambda: sandbox.kindlab("clean"), lambda: sandbox.run("demo/quick")):
        sandbox.begun.unlink(missing_ok=True)
        running = sandbox.start("demo/cut-short")
        running.until(sandbox.begun.exists, "the experiment has begun")
        running.send(signal.SIGKILL)
        running.finish()
        assert "cut-short" in kubectl("get clusterroles")

        assert remove().status == 0

        assert "cut-short" not in kubectl("get clusterroles")
        assert "cut-short" not in kubectl("get namespaces --field-selector=status.phase=Active")
        assert kubectl("get configmap work -o name") == "configmap/work"

"""Whose cluster it is, keeping it, and losing it, on the real engine."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.commands import kindlab, run

from kindlab.cluster import inventory

pytestmark = pytest.mark.cluster

_USERS_KUBECONFIG = {
    "current-context": "work",
    "contexts": [{"name": "work", "context": {"cluster": "work", "namespace": "theirs"}}],
    "clusters": [{"name": "work", "cluster": {"server": "https://127.0.0.1:1"}}],
}


def files_in(folder):
    return {path: path.is_file() and path.read_text() for path in folder.rglob("*")}


def test_a_foreign_cluster_of_the_same_name_is_left_untouched(sandbox, kept_cluster):
    engine = sandbox.engine
    image = engine("inspect", "--format={{.Image}}", f"{kept_cluster['name']}-control-plane")
    label = f"io.x-k8s.kind.cluster={sandbox.name}"
    engine("create", "--name", sandbox.node, "--label", label, image.stdout.strip())
    try:
        before = sandbox.nodes()

        for refused in (sandbox.run("demo/quick"), sandbox.kindlab("up"), sandbox.kindlab("down")):
            assert refused.status == 2, refused.text
            assert f"named {sandbox.name} exists, and kindlab did not make it" in refused.text
        assert sandbox.kindlab("clean").text == "Nothing to clean."

        assert sandbox.nodes() == before != []
    finally:
        engine("rm", "--force", "--volumes", sandbox.node)
    sandbox.assert_nothing_is_left()


def test_a_run_neither_heeds_nor_touches_the_users_settings(sandbox):
    user = sandbox.root / "user"
    for folder in ("work", "tmp", "helm", ".kube"):
        (user / folder).mkdir(parents=True)
    (user / ".kube/config").write_text(json.dumps(_USERS_KUBECONFIG))
    (user / "helm/repositories.yaml").write_text("{ not YAML")
    settings = {
        "TMPDIR": user / "tmp",
        "KUBECONFIG": user / ".kube/config",
        "KIND_CLUSTER_NAME": "theirs",
        "KIND_EXPERIMENTAL_PROVIDER": "nerdctl",
        "HELM_DRIVER": "memory",
        "HELM_NAMESPACE": "theirs",
        "HELM_KUBECONTEXT": "work",
        "HELM_REPOSITORY_CONFIG": user / "helm/repositories.yaml",
        **{f"HELM_{part}_HOME": user / "helm" for part in ("CACHE", "CONFIG", "DATA")},
        # Any other user's engine needs the real home.
        **({"HOME": user} if os.geteuid() == 0 else {}),
    }
    sandbox.course.write(
        """
        @claim("A release is a Secret in the experiment's namespace.", needs=["pods"])
        def test_release(helm, kubectl):
            helm("create thu")
            helm("install thu ./thu")
            assert names(kubectl.get("secrets")) == ["sh.helm.release.v1.thu.v1"]
        """
    )
    before = files_in(user)

    ran = kindlab(*sandbox.course.arguments(), cwd=user / "work", env=sandbox.env | settings)

    assert ran.status == 0, ran.stdout
    assert sandbox.course.verdicts() == {"release": "confirmed"}
    assert files_in(user) == before
    sandbox.assert_nothing_is_left()


@pytest.mark.full
def test_a_kept_cluster_serves_runs_and_people_and_outlives_its_node_and_is_taken_down(sandbox):
    kept = sandbox.run("demo/quick", "--keep-cluster")
    assert kept.status == 0, kept.stdout
    assert f"kindlab down --cluster-name {sandbox.name}" in kept.text
    nodes = sandbox.nodes()
    assert f"Left the cluster {sandbox.name}, which is kept." in sandbox.kindlab("clean").text

    config = sandbox.root / "new" / "kubeconfig"
    access = sandbox.kindlab("up", "--kubeconfig", config, "--json").json()
    kubectl = [Path(access["tools"], "kubectl"), f"--cache-dir={sandbox.root / 'discovery'}"]
    assert sandbox.node in run([*kubectl, "get", "nodes", f"--kubeconfig={config}"]).stdout
    run([*kubectl, "create", "configmap", "work", f"--kubeconfig={config}"])
    assert config.stat().st_mode & 0o777 == 0o600

    reusing = sandbox.start("-j", 1, "demo/quick", "demo/waiting", "demo/last")
    reusing.until(sandbox.begun.exists, "the experiment has begun")
    assert "A run is using the cluster" in sandbox.kindlab("down").text
    assert sandbox.nodes() == nodes

    sandbox.engine("kill", sandbox.node)
    assert reusing.finish().status == 3
    assert sandbox.course.verdicts() == {"quick": "confirmed", "waiting": "error", "last": "error"}

    assert sandbox.kindlab("up").status == 0
    found = run([*kubectl, "get", "configmaps", f"--kubeconfig={config}"])
    assert ("work" in found.stdout, sandbox.nodes()) == (True, nodes)
    assert f"Deleted the cluster {sandbox.name}." in sandbox.kindlab("down").text
    sandbox.assert_nothing_is_left()


@pytest.mark.full
@pytest.mark.parametrize(
    ("harm", "jobs"),
    [("kill {}", 2), ("pause {}", 1), ("exec {} systemctl stop kubelet", 2)],
    ids=["killed", "frozen", "no-kubelet"],
)
def test_a_dead_node_ends_even_a_command_that_would_wait_on(sandbox, harm, jobs):
    running = sandbox.start("-j", jobs, "demo/stuck", "demo/waiting")
    running.until(sandbox.begun.exists, "the experiment has begun")

    sandbox.engine(*harm.format(sandbox.node).split())

    ran = running.finish(timeout=110)  # before the experiments' own deadlines
    assert ran.status == 3, ran.stdout
    assert sandbox.course.verdicts() == {"stuck": "error", "waiting": "error"}
    sandbox.assert_nothing_is_left()


def test_marks_that_are_made_and_removed_at_the_same_time_are_neither_lost_nor_revived(sandbox):
    engine = sandbox.engine
    image = next(name for name in engine.images() if name.startswith("localhost/kindlab/node:"))

    def mark_and_unmark(number):
        mark = inventory.mark(sandbox.cache, f"{sandbox.name}-{number}")
        engine.tag(image, mark)
        return engine.untag(mark)

    with ThreadPoolExecutor(6) as pool:
        assert all(list(pool.map(mark_and_unmark, range(30))))
    sandbox.assert_nothing_is_left()

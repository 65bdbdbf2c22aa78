"""The headline experiments without kindlab: stock pytest-kind, one at a time, the lessons' figures.

The benchmark supplies the same tools and images as kindlab uses, through BASELINE_* variables.
"""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from pytest_kind import KindCluster

MANIFESTS = Path(__file__).parents[2] / "manifests"
STORE = MANIFESTS / "helm-drift" / "store"


def given(name):
    return os.environ[f"BASELINE_{name.upper()}"]


@pytest.fixture(scope="session")
def cluster():
    tools = {"kind_path": Path(given("kind")), "kubectl_path": Path(given("kubectl"))}
    cluster = KindCluster(given("name"), image=given("node"), **tools)
    cluster.create(given("config"))
    load = [given("kind"), "load", "image-archive", given("nginx_archive"), "--name", cluster.name]
    subprocess.run(load, check=True)
    ctr = [given("engine"), "exec", f"{cluster.name}-control-plane", "ctr", "-n", "k8s.io"]
    tags = [f"docker.io/library/nginx:{tag}-alpine" for tag in ("1.29", "1.30")]
    subprocess.run([*ctr, "images", "tag", "--force", given("nginx"), *tags], check=True)
    yield cluster
    cluster.delete()


@pytest.fixture
def sh(cluster, request):
    namespace = request.node.name.replace("_", "-")

    def run(command, check=True):
        tool, *words = shlex.split(command)
        argv = [given(tool), "--kubeconfig", cluster.kubeconfig_path, "-n", namespace, *words]
        return subprocess.run(argv, check=check, capture_output=True, text=True)

    run(f"kubectl create namespace {namespace}")
    yield run
    run(f"kubectl delete namespace {namespace}")


@pytest.fixture
def stalled(sh):
    sh(f"kubectl apply -f {MANIFESTS}/rollouts/vitrine.yaml")
    sh("kubectl rollout status deployment/vitrine")
    spec = {"progressDeadlineSeconds": 30, "strategy": {"rollingUpdate": {"maxSurge": 1}}}
    sh(f"kubectl patch deployment vitrine -p '{json.dumps({'spec': spec})}'")
    sh("kubectl set image deployment/vitrine nginx=nginx:9.99-alpine")
    return sh("kubectl rollout status deployment/vitrine --timeout=90s", check=False)


def test_status_after_deleted_service(sh):
    sh("helm create thu")
    sh("helm install thu ./thu")
    sh("kubectl delete service thu")
    assert "STATUS: deployed" in sh("helm status thu").stdout


def test_stuck_rollout_keeps_serving(sh, stalled, request):
    assert sh("kubectl get deployment vitrine").stdout.split()[6:9] == ["3/4", "2", "3"]
    pod = sh("kubectl get pods --field-selector=status.phase=Running -o name").stdout.split()[0]
    path = f"/api/v1/namespaces/{request.node.name.replace('_', '-')}/pods{pod[3:]}:80/proxy/"
    assert "Welcome" in sh(f"kubectl get --raw {path}").stdout


def test_progress_deadline(stalled):
    assert stalled.returncode == 1
    assert "exceeded its progress deadline" in stalled.stderr


def test_statefulset_pvc_orphaned(sh):
    sh(f"helm install db {STORE} --wait")
    sh("helm uninstall db --wait")
    assert "Bound" in sh("kubectl get pvc data-db-0").stdout


def test_reinstall_finds_old_data(sh):
    sh(f"helm install db {STORE} --wait")
    sh("kubectl exec db-0 -- sh -c 'echo first install > /data/note'")
    sh("helm uninstall db --wait")
    sh(f"helm install db {STORE} --wait")
    assert sh("kubectl exec db-0 -- cat /data/note").stdout == "first install\n"

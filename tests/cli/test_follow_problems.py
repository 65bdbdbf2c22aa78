"""On a real cluster, `follow` names what keeps a rollout's pods from running."""

import json
import secrets
from pathlib import Path

import pytest
from support.background import Background
from support.commands import KINDLAB, kindlab, run

pytestmark = [pytest.mark.cluster, pytest.mark.full]

IMAGE = "nginx:1.29-alpine"
CLOSED_PORT = {"tcpSocket": {"port": 1}, "periodSeconds": 1}
# What is added to the container, what is added to the pod, and what must be said.
FAULTS = {
    "image": ({"image": "nginx:9.99-alpine"}, {}, "cannot get its image nginx:9.99-alpine"),
    "image-name": ({"image": "Nginx"}, {}, "(InvalidImageName)"),
    "too-big": ({"resources": {"requests": {"cpu": "900"}}}, {}, "Insufficient cpu"),
    "account": ({}, {"serviceAccountName": "absent"}, 'serviceaccount "absent" not found'),
    "variable": ({"envFrom": [{"secretRef": {"name": "lost"}}]}, {}, 'secret "lost" not found'),
    "volume": (
        {"volumeMounts": [{"name": "site", "mountPath": "/site"}]},
        {"volumes": [{"name": "site", "configMap": {"name": "lost"}}]},
        'configmap "lost" not found',
    ),
    "init": (
        {},
        {"initContainers": [{"name": "prep", "image": IMAGE, "command": ["sh", "-c", "exit 7"]}]},
        "stopped with exit code 7",
    ),
    "readiness": ({"readinessProbe": CLOSED_PORT}, {}, "Readiness probe failed"),
}


@pytest.fixture
def where(kept_cluster):
    return ["--kubeconfig", kept_cluster["kubeconfig"], "-n", f"follow-{secrets.token_hex(3)}"]


@pytest.fixture
def kubectl(kept_cluster, where):
    def kubectl(words, *more):
        ran = run([Path(kept_cluster["tools"]) / "kubectl", *where, *words.split(), *more])
        assert ran.status == 0, ran.text

    kubectl("create namespace", where[-1])
    yield kubectl
    kubectl("delete namespace --wait=false", where[-1])


@pytest.fixture
def follow(where, tmp_path):
    started = []

    def follow(*words):
        started.append(Background([*KINDLAB, "follow", "web", *where, *words], tmp_path / "log"))
        return started[-1]

    yield follow
    for each in started:
        each.stop()


def change(kubectl, container, pod):
    spec = {"containers": [{"name": "nginx", **container}], **pod}
    patch = {"spec": {"replicas": 1, "template": {"spec": spec}}}
    kubectl("patch deployment web -p", json.dumps(patch))


@pytest.mark.parametrize("fault", FAULTS)
def test_the_cause_is_named_while_the_rollout_hangs(kubectl, follow, fault):
    container, pod, cause = FAULTS[fault]
    kubectl(f"create deployment web --image={IMAGE} --replicas=0")
    change(kubectl, container, pod)
    follow("--timeout", "2m").until_it_says(cause)


def test_a_quota_is_the_cause_in_the_summary(kubectl, follow, where):
    kubectl("create quota none --hard=pods=0")
    kubectl("wait quota/none --for=jsonpath={.status.hard.pods}=0")
    kubectl(f"create deployment web --image={IMAGE}")
    follow("--timeout", "2m").until_it_says("Problem: Pods cannot be created")

    ran = kindlab("follow", "web", *where, "--timeout", "0.1", "--json")

    *before, summary = map(json.loads, ran.stdout.splitlines())
    (problem,) = summary["problems"]
    assert (ran.status, summary["outcome"], problem["reason"]) == (1, "timeout", "FailedCreate")
    assert "exceeded quota: none" in problem["message"]
    assert {"event": "problem", **problem} in before


def test_a_rollout_that_is_over_is_complete(kubectl, where):
    kubectl(f"create deployment web --image={IMAGE}")
    kubectl("set image deployment/web nginx=nginx:1.30-alpine")
    kubectl("rollout status deployment/web --timeout=3m")

    ran = kindlab("follow", "web", *where, timeout=120)

    assert ran.status == 0, ran.text
    assert "web has already rolled out" in ran.text


def test_a_pod_that_is_ready_and_then_killed_is_no_success(kubectl, follow):
    kubectl(f"create deployment web --image={IMAGE}")
    kubectl("rollout status deployment/web --timeout=3m")
    following = follow()
    following.until_it_says("Waiting for one")
    probe = CLOSED_PORT | {"initialDelaySeconds": 12, "failureThreshold": 3}
    change(kubectl, {"livenessProbe": probe}, {})

    ran = following.finish()

    assert ran.status == 1
    assert "not all of its pods are up and staying up" in ran.text
    assert "Liveness probe failed" in ran.text
    assert "Cause: Container nginx of pod web-" in ran.text

"""On a real cluster, what the machine lacks is blocked, and what a lesson gets wrong is broken."""

import os
import secrets
import sys
from pathlib import Path

import pytest
from support.commands import Course, run

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("blame")]

LAB = """
import json, os, pytest

THEIRS = os.environ["THEIRS"]

@claim("A pod starts.", needs=["pods"])
def test_no_image(kubectl):
    kubectl("run web --image=busybox --image-pull-policy=Never")
    kubectl("wait --for=condition=Ready pod/web --timeout=10m")

@pytest.fixture
def large(kubectl):
    kubectl("create deployment web --image=nginx:1.30-alpine --replicas=0")
    kubectl("set resources deployment/web --requests=cpu=4000")
    kubectl("scale deployment/web --replicas=1")

@claim("A large pod starts.", needs=["pods"])
def test_no_room(large, kubectl):
    kubectl("rollout status deployment/web --timeout=10m")

@claim("A large pod is Pending only for a moment.", needs=["pods"])
def test_means_no_room(large, kubectl):
    kubectl("rollout status deployment/web --timeout=3s")

@claim("A class can be made.", needs=["api"])
def test_in_the_way(kubectl):
    kubectl(f"create priorityclass {THEIRS} --value=1")

@claim("A thing can be made twice.", needs=["api"])
def test_in_its_own_way(kubectl):
    kubectl("create configmap twice")
    kubectl("create configmap twice")

@claim("A box can be made.", needs=["api"])
def test_kind_lingers(kubectl):
    box = {"apiVersion": f"{THEIRS}.example.com/v1", "kind": "Box", "metadata": {"name": "a"}}
    kubectl("create -f -", stdin=json.dumps(box), check=False)
    kubectl(f"get boxes.{THEIRS}.example.com a")

@claim("A namespace takes a ConfigMap.", needs=["api"])
def test_namespace_lingers(kubectl):
    kubectl(f"create configmap late -n {THEIRS}")

@claim("A namespace takes a ConfigMap after its deletion.", needs=["api"])
def test_own_namespace_lingers(kubectl, namespace):
    kubectl(f"create namespace {namespace}-gone")
    kubectl(f"delete namespace {namespace}-gone --wait=false")
    kubectl(f"create configmap late -n {namespace}-gone")

@pytest.fixture
def scene(wait):
    wait.until("the scene is set", lambda: "bare", equals="set", within=0.1)

@claim("Its scene never comes.", needs=["api"])
def test_fixture_waits(scene):
    assert scene is None

@claim("It leaves a thing in default.", needs=["api"])
def test_litter(kubectl):
    kubectl(f"create configmap {THEIRS} -n default")

@claim("A Deployment in another namespace gets no pod.", needs=["pods"])
def test_elsewhere(kubectl, api, wait, namespace):
    other = f"{namespace}-other"
    kubectl(f"create namespace {other}")
    kubectl(f"create deployment far --image=nginx:1.30-alpine -n {other}")
    kubectl(f"rollout status deployment/far -n {other}")
    assert not api.within(other).pods()
"""
DEFINED = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: boxes.THEIRS.example.com}
spec:
  group: THEIRS.example.com
  scope: Cluster
  names: {kind: Box, plural: boxes}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
"""
HELD = """
apiVersion: v1
kind: Namespace
metadata: {name: THEIRS, finalizers: [example.com/never]}
---
apiVersion: THEIRS.example.com/v1
kind: Box
metadata: {name: held, finalizers: [example.com/never]}
"""


@pytest.fixture(scope="module")
def kubectl(kept_cluster):
    program = [Path(kept_cluster["tools"], "kubectl"), f"--kubeconfig={kept_cluster['kubeconfig']}"]
    return lambda words: run([*program, *words.split()]).stdout


@pytest.fixture(scope="module")
def course(kept_cluster, tmp_path_factory, kubectl):
    made = Course(tmp_path_factory.mktemp("course"))
    made.theirs = f"theirs-{secrets.token_hex(3)}"
    made.write(LAB)
    kubectl(f"create priorityclass {made.theirs} --value=1")
    (crd := made.root / "crd.yaml").write_text(DEFINED.replace("THEIRS", made.theirs))
    (held := made.root / "held.yaml").write_text(HELD.replace("THEIRS", made.theirs))
    kubectl(f"create -f {crd}")
    kubectl(f"wait --for=condition=Established -f {crd}")
    kubectl(f"create -f {held}")
    kubectl(f"delete -f {held} -f {crd} --wait=false")
    env = {"THEIRS": made.theirs, "KINDLAB_CLUSTER_NAME": kept_cluster["name"]}
    made.run("-j", 3, "--time-limit", 200, env=env)
    kubectl(f'patch -f {held} --type=merge -p {{"metadata":{{"finalizers":null}}}}')
    yield made
    kubectl(f"delete priorityclass {made.theirs}")


@pytest.mark.parametrize(
    ("name", "verdict", "words"),
    [
        ("no-image", "blocked", "needs the image busybox"),
        ("no-room", "blocked", "Insufficient cpu"),
        ("means-no-room", "broken", "--timeout=3s` failed"),
        ("in-the-way", "blocked", "already has priorityclasses.scheduling.k8s.io theirs-"),
        ("in-its-own-way", "broken", "create configmap twice` failed"),
        ("kind-lingers", "blocked", "The CRD boxes.theirs-"),
        ("namespace-lingers", "blocked", "The namespace theirs-"),
        ("own-namespace-lingers", "broken", "create configmap late"),
        ("fixture-waits", "broken", "until the scene is set"),
        ("litter", "error", "in the namespace default behind"),
    ],
)
def test_the_verdict_names_the_cause(course, name, verdict, words):
    result = course.results()[name]
    assert result["verdict"] == verdict, result["reason"]
    assert words in result["reason"]


def test_a_leak_goes_and_what_was_there_before_stays(course, kubectl):
    assert course.theirs not in kubectl("get configmaps -n default")
    assert course.theirs in kubectl("get priorityclasses")


def test_the_evidence_covers_every_namespace_that_was_touched(course):
    result = course.results()["elsewhere"]
    diagnostics, other = result["diagnostics"], f"{result['namespace']}-other"
    assert "far-" in diagnostics[f"pods in {other}"][0]
    assert any("far" in event for event in diagnostics[f"events in {other}"])


def test_the_report_gives_the_servers_own_version(course, kubectl):
    assert f"Server Version: v{course.report()['environment']['kubernetes']}" in kubectl("version")


def test_the_rerun_command_needs_no_variables_and_can_keep_the_work_folder(course, kubectl):
    rerun = course.results()["in-its-own-way"]["rerun"]
    bare = {name: None for name in os.environ if name.startswith("KINDLAB_")}
    options = f"--keep-cluster --report {course.root / 'again'} --json"

    ran = run(["bash", "-c", f"{sys.executable} -m {rerun} {options}"], env=bare | {"THEIRS": "x"})

    (result,) = ran.json()["claims"]
    kubectl(f"delete namespace {result['namespace']} --wait=false")
    assert (ran.status, result["verdict"]) == (1, "broken")
    Path(result["folder"]).rmdir()


def test_a_pasted_transcript_leaves_the_readers_kubeconfig_alone(course, kept_cluster, kubectl):
    result, theirs = course.results()["in-its-own-way"], course.root / "kubeconfig"
    theirs.write_bytes(before := Path(kept_cluster["kubeconfig"]).read_bytes())
    script = "\n".join(step["command"] for step in result["transcript"] if "command" in step)
    pasted = f"{result['namespace']}-pasted"
    env = {"KUBECONFIG": theirs, "PATH": f"{kept_cluster['tools']}:{os.environ['PATH']}"}

    run(["bash", "-c", script.replace(result["namespace"], pasted)], env=env)

    assert "twice" in kubectl(f"get configmaps -n {pasted}")
    kubectl(f"delete namespace {pasted} --wait=false")
    assert theirs.read_bytes() == before

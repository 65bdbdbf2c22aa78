"""On a real cluster: checks only read, and `finish` removes only what `start` made."""

from pathlib import Path

import pytest
from support.commands import kindlab, run
from support.kubeconfigs import write_kubeconfig
from support.servers import Reply, Server

from kindlab.drive.api import Api, ApiRefusal
from kindlab.learn.task import find
from kindlab.resources import LABS

pytestmark = pytest.mark.cluster

TASKS = """
from kindlab.learn import task

@task("Mend", brief="Mend it.", hints=["Look."], namespace="demo")
def mend(work):
    assert work.facts == {"noted": "this"}

@mend.scene
def _(shop):
    shop.helm("create app")
    shop.helm("install app ./app --set replicaCount=0")
    shop.kubectl("create configmap loose")
    return {"noted": "this"}
"""
MEDDLES = """
from kindlab.learn import task

@task("Meddle", brief="Wait.", hints=["None."], namespace="default")
def meddle(work):
    work.api.create("configmaps", {"metadata": {"name": "never"}})
"""


class Forwarded(dict):
    """Routes that pass every read on to the real cluster."""

    def __init__(self, api):
        self.api = api

    def get(self, path, default):
        def forward(request):
            try:
                accept = request.headers["Accept"]
                return self.api.request("GET", f"{path}?{request.query}", accept=accept)
            except ApiRefusal as refusal:
                return Reply(status=refusal.status)

        return forward


@pytest.mark.full
@pytest.mark.parametrize("task_id", ["helm-drift/adopt", "helm-drift/repair", "rollouts/rescue"])
def test_checking_solved_work_sends_nothing_but_reads(learner, kept_cluster, tmp_path, task_id):
    at_work = learner(task_id)
    at_work.start()
    at_work.solve()
    with Server() as recorder:
        recorder.routes = Forwarded(Api(Path(kept_cluster["kubeconfig"]), tmp_path))
        config = write_kubeconfig(tmp_path / "config", recorder.url)
        options = ("--kubeconfig", config, "--dir", at_work.folder, "-n", at_work.coach.namespace)
        ran = kindlab("check", task_id, *options)

    assert ran.status == 0, ran.text
    assert {request.method for request in recorder.requests} == {"GET"}


def test_checking_every_lab_sends_nothing_but_reads(kept_cluster, tmp_path):
    with Server() as recorder:
        recorder.routes = Forwarded(Api(Path(kept_cluster["kubeconfig"]), tmp_path))
        config = write_kubeconfig(tmp_path / "config", recorder.url)
        before = config.read_bytes()
        (folder := tmp_path / "theirs").mkdir()
        for lab in {task.lab for task in find(LABS, [])}:
            assert kindlab("check", lab, "--kubeconfig", config, "--dir", folder).status == 1

    assert {request.method for request in recorder.requests} == {"GET"}
    assert (config.read_bytes(), list(folder.iterdir())) == (before, [])


def test_a_check_cannot_write_even_if_it_tries(course, kept_cluster):
    course.write(MEDDLES, "demo/tasks.py")
    env = {"KUBECONFIG": kept_cluster["kubeconfig"], "KINDLAB_LABS": course.labs}

    ran = kindlab("check", "demo", env=env, cwd=course.root)

    assert (ran.status, "read-only" in ran.text) == (3, True)
    assert "never" not in run([f"{kept_cluster['tools']}/kubectl", "get", "cm"], env=env).stdout


def test_showing_a_solution_writes_nothing(learner, kept_cluster, tmp_path):
    at_work = learner("helm-drift/adopt")
    at_work.start()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    options = ("--kubeconfig", kept_cluster["kubeconfig"], "-n", at_work.coach.namespace)

    ran = kindlab("solve", "helm-drift/adopt", "--show", *options, cwd=elsewhere)

    assert (ran.status, "./menu" in ran.text, list(elsewhere.iterdir())) == (0, True, [])


def test_finish_removes_the_scene_and_leaves_what_the_learner_made(course, kept_cluster, learner):
    course.write(TASKS, "demo/tasks.py")
    base = learner("argocd-tenancy/apply-project")
    base.types("true")  # connects, so that the fixture sweeps its namespaces
    env = {"KUBECONFIG": kept_cluster["kubeconfig"], "KINDLAB_LABS": course.labs}

    def learn(command, suffix=""):
        return kindlab(
            command, "demo/mend", "-n", base.namespace + suffix, env=env, cwd=base.folder
        )

    def kubectl(*words):
        return run([f"{kept_cluster['tools']}/kubectl", *words], env=env).stdout.split()

    namespace = f"{base.namespace}-mend"
    assert [learn(command).status for command in ("start", "start")] == [0, 0]
    assert learn("check", "-mend").status == 0  # by the namespace that the brief names
    kubectl("create", "secret", "generic", "mine", "-n", namespace)

    assert f"{namespace} stays, with your secrets/mine" in learn("finish").text
    left = kubectl("get", "deployments,services,secrets,configmaps", "-n", namespace, "-o", "name")
    assert left == ["secret/mine", "configmap/kube-root-ca.crt"]

    assert "blocked demo/mend (stays done" in learn("check").text

    assert learn("start").status == 0
    kubectl("delete", "secret", "mine", "-n", namespace)
    assert f"and its namespace {namespace}" in learn("finish").text
    assert kubectl("get", "namespace", namespace) == []

    kubectl("create", "namespace", f"{base.namespace}-own-mend")
    assert "`kindlab start` did not make it" in learn("start", "-own").text
    assert "no scene to remove" in learn("finish", "-own").text
    assert "Active" in kubectl("get", "namespace", f"{base.namespace}-own-mend")


def test_work_in_another_namespace_is_named(learner):
    ann = learner("rollouts/deploy")
    ann.types("""
        kubectl create namespace $NAMESPACE-other
        kubectl create deployment vitrine -n $NAMESPACE-other --image=nginx --replicas=0
    """)
    assert "Found: none there, but one in: " in (said := ann.check())
    assert f"Without `-n {ann.namespace}`" in said

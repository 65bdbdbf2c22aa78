"""Pages never disturb each other, and leave a kept cluster as they found it."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from support.commands import KINDLAB

from kindlab.drive.api import Api
from kindlab.drive.waits import Wait
from kindlab.host import engine
from kindlab.settings import Settings

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("pages")]

GREEDY = """
    ~~~console
    $ kubectl get configmaps
    NAME               DATA   AGE
    kube-root-ca.crt   1      9d
    $ kubectl create namespace fixed
    $ kubectl -n fixed create deployment web --image=nginx
    $ kubectl create clusterrole fixed --verb=get --resource=pods
    $ kubectl create service clusterip web --tcp=80
    $ kubectl label configmaps --all touched=yes
    $ kubectl delete secrets --all
    $ kubectl taint nodes --all own=yes:NoSchedule
    $ kubectl -n kube-system create serviceaccount extra
    ~~~
"""


@pytest.fixture
def api(pages_cluster, tmp_path):
    return Api(Path(pages_cluster["kubeconfig"]), tmp_path)


def contents(api):
    kinds = ["namespaces", "clusterroles", "services", "configmaps", "secrets", "serviceaccounts"]
    return {
        (kind, each.metadata.get("namespace"), each.metadata.name): (
            each.metadata.get("labels"),
            each.get("data"),
            each.get("spec", {}).get("taints"),
        )
        for kind in [*kinds, "deployments", "pods", "nodes"]
        for each in api.within(None).all(kind)
    }


def test_pages_with_the_same_names_pass_side_by_side_and_leave_no_trace(lessons, api, request):
    api.create("configmaps", {"metadata": {"name": "mine"}, "data": {"a": "1"}})
    request.addfinalizer(lambda: [api.delete(kind, "mine") for kind in ("configmaps", "secrets")])
    api.create("secrets", {"metadata": {"name": "mine"}, "data": {"a": "MQ=="}})
    Wait(api.within("kube-system")).ready_pods(2, "k8s-app=kube-dns")
    before = contents(api)
    for name in "ab":
        lessons.add(f"docs/{name}.md", GREEDY)

    ran = lessons.run("docs", "-j", "2")

    assert [result["verdict"] for result in lessons.results().values()] == ["confirmed"] * 2, (
        ran.stdout
    )
    assert contents(api) == before


def test_somebodys_deployment_is_no_fault_of_the_page_and_is_put_back(lessons, api, request):
    labels = {"app": "mine"}
    pod = {
        "metadata": {"labels": labels},
        "spec": {"containers": [{"name": "a", "image": "nginx"}]},
    }
    spec = {"selector": {"matchLabels": labels}, "template": pod}
    api.create("deployments", {"metadata": {"name": "mine"}, "spec": spec})
    request.addfinalizer(lambda: Wait(api).until("it is gone", lambda: api.all("pods"), equals=[]))
    request.addfinalizer(lambda: api.delete("deployments", "mine"))

    steps = lessons.steps("""
        ~~~bash
        kubectl create deployment mine --image=nginx
        kubectl set env deployment --all CHANGED=yes
        ~~~
    """)

    assert [step["status"] for step in steps] == ["blocked", "ran"], lessons.ran.stdout
    assert "env" not in api.get("deployments", "mine").spec.template.spec.containers[0]


def test_what_a_killed_run_left_goes_with_the_next(lessons, api):
    lessons.add("long.md", "~~~bash\nkubectl create configmap left\nsleep 60\n~~~")
    command = [
        *KINDLAB,
        "run",
        "long.md",
        "--report=first",
        "--cluster-name",
        lessons.cluster["name"],
    ]
    with subprocess.Popen(command, cwd=lessons.course.root, stdout=subprocess.DEVNULL) as running:
        Wait(api).until("it has begun", lambda: api.find("configmaps", "left"), within=120)
        os.kill(running.pid, signal.SIGKILL)
    used = engine.find_or_install(Settings.load())
    terminals = ["ps", "--all", "--quiet", "--filter", f"name={lessons.cluster['name']}-terminal"]
    Wait(api).until("its terminal is gone", lambda: used(*terminals).stdout, equals="", within=30)

    lessons.assert_true("~~~bash\nkubectl create configmap left\n~~~")

    assert api.find("configmaps", "left") is None

"""What experiments meet on kindest/node, and so must meet on the assembled node too."""

import json

import pytest

from kindlab.host import engine
from kindlab.settings import Settings

pytestmark = pytest.mark.cluster

LAB = """
    @claim("A claim waits for its first pod.", needs=["pods"])
    def test_storage(kubectl, api, wait):
        spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
        kubectl.apply({"apiVersion": "v1", "kind": "PersistentVolumeClaim",
                       "metadata": {"name": "data"}, "spec": spec})
        reasons = lambda: [event.reason for event in api.all("events")]
        wait.until("it waits", reasons, contains="WaitForFirstConsumer")
        assert kubectl.get("pvc data").status.phase == "Pending"

        volume = '{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}'
        mounted = '{"spec": {"volumes": [%s]}}' % volume
        kubectl("run web --image=nginx:1.30-alpine --overrides", mounted)
        wait.until("it binds", lambda: kubectl.get("pvc data").status.phase, equals="Bound")
"""


def test_storage_waits_for_a_pod(course, kept_cluster):
    course.write(LAB)

    ran = course.run("--cluster-name", kept_cluster["name"])

    assert course.verdicts() == {"storage": "confirmed"}, ran.text


def test_node_has_no_limit_on_processes_and_a_log_that_kind_can_read(kept_cluster):
    used = engine.find_or_install(Settings.load())

    (node,) = json.loads(used("inspect", f"{kept_cluster['name']}-control-plane").stdout)

    assert (node["HostConfig"]["PidsLimit"] or 0) <= 0
    assert used.name != "podman" or node["HostConfig"]["LogConfig"]["Type"] == "k8s-file"

"""What one claim leaves in no namespace never meets the next, and nobody else's is taken."""

import secrets

import pytest
from support.commands import Course, run

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("strays")]

CRD = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: boxes.NAME.example.com}
spec:
  group: NAME.example.com
  scope: Namespaced
  names: {kind: Box, plural: boxes}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
"""
# It refuses only this test's objects, since other tests share the cluster.
WEBHOOK = """
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: NAME}
webhooks:
  - name: check.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    objectSelector: {matchLabels: {test: NAME}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [configmaps]}]
    clientConfig: {url: "https://127.0.0.1:1/"}
"""
API_SERVICE = """
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.NAME.example.org}
spec: {group: NAME.example.org, version: v1, groupPriorityMinimum: 1, versionPriority: 1}
"""
LAB = """
import json, subprocess

LABELLED = {"apiVersion": "v1", "kind": "ConfigMap"}
LABELLED["metadata"] = {"name": "a", "labels": {"test": "NAME"}}
HELD = {"apiVersion": "NAME.example.com/v1", "kind": "Box"}
HELD["metadata"] = {"name": "a", "finalizers": ["example.com/never"]}

def answer(kubectl):
    return kubectl("create --dry-run=server -f -", stdin=json.dumps(LABELLED), check=False).stderr

@claim("It installs a chart with all three.", needs=["api"])
def test_by_helm(helm, kubectl, wait):
    helm("package operator")
    helm("install operator operator-1.0.0.tgz")
    kubectl.apply(HELD)
    wait.until("it refuses", lambda: answer(kubectl), contains="failed calling webhook")

@claim("It makes the same, in silence.", needs=["api"])
def test_in_silence(shell, kubectl):
    kubectl.apply(LABELLED)
    assert shell("kubectl create -f operator/crds -f operator/templates >/dev/null").stdout == ""

@claim("It installs them in a namespace of a fixed name.", needs=["api"])
def test_elsewhere(helm):
    assert helm("install operator ./operator -n NAME --create-namespace").status == 0

@claim("Somebody else's webhook is in its way.", needs=["api"])
def test_refused(shell, kubectl, wait):
    hook = ["-f", shell.folder / "operator/templates/hook.yaml"]
    subprocess.run(["kubectl", "create", *hook], env=shell.env, check=True)
    try:
        wait.until("it refuses", lambda: answer(kubectl))
        kubectl.apply(LABELLED)
    finally:
        subprocess.run(["kubectl", "delete", *hook], env=shell.env, check=True)

@claim("Something of its own makes one that points at it.", needs=["api"])
def test_by_a_program(api, namespace):
    role = {"kind": "ClusterRole", "name": "view"}
    subjects = [{"kind": "ServiceAccount", "name": "default", "namespace": namespace}]
    binding = {"metadata": {"name": "NAME"}, "roleRef": role, "subjects": subjects}
    api.create("clusterrolebindings", binding)

@claim("Meanwhile, somebody else makes one.", needs=["api"])
def test_bystander(shell, kubectl):
    subprocess.run(["kubectl", "create", "priorityclass", "NAME"], env=shell.env, check=True)
    assert kubectl.get("priorityclass NAME")

@claim("The cluster is as it was.", needs=["api"])
def test_next(kubectl, api):
    kubectl.apply(LABELLED)
    assert not api.find("customresourcedefinitions", "boxes.NAME.example.com")
    assert not api.find("apiservices", "v1.NAME.example.org")
    assert not api.find("clusterrolebindings", "NAME")
    assert api.get("priorityclasses", "NAME")
"""
SHARED = """
charts.boxes.path = "chart"
needs.NAME-a = { implies = ["chart:boxes"], install = "hooks.py:wait" }
needs.NAME = { implies = ["NAME-a"], namespace = "NAME", charts = [{ chart = "boxes" }] }
"""
SECOND = """
def wait(context):
    context.wait.until("the claim has made the CRD", (context.course / "made").exists)
"""
SHARING = """
from pathlib import Path

@claim("It is first to make the CRD, and last to end.", needs=["api", "chart:boxes"])
def test_first(helm, chart, wait):
    helm("install own", chart("boxes").path)
    Path("ROOT/made").touch()
    wait.until("the need is met", Path("ROOT/met").exists)

@claim("The need is met.", needs=["NAME"])
def test_with_the_need(api):
    Path("ROOT/met").touch()
    assert api.get("customresourcedefinitions", "boxes.NAME.example.com")
"""


def test_webhook_crd_and_api_service_go_with_their_claim(kept_cluster, tmp_path):
    course, name = Course(tmp_path), f"s{secrets.token_hex(4)}"
    course.write(LAB.replace("NAME", name))
    files = {
        "crds/box.yaml": CRD,
        "templates/hook.yaml": WEBHOOK,
        "templates/api.yaml": API_SERVICE,
    }
    files["Chart.yaml"] = "apiVersion: v2\nname: operator\nversion: 1.0.0"
    for file, text in files.items():
        course.add(f"manifests/demo/operator/{file}", text.replace("NAME", name))

    ran = course.run("--cluster-name", kept_cluster["name"], "-j", "1")
    kubectl = [f"{kept_cluster['tools']}/kubectl", f"--kubeconfig={kept_cluster['kubeconfig']}"]
    run([*kubectl, "delete", "priorityclass", name])

    others = {claim: it for claim, it in course.verdicts().items() if it != "confirmed"}
    assert (len(course.verdicts()), others) == (7, {"elsewhere": "error", "refused": "blocked"}), (
        ran.stdout
    )
    assert f"left namespace/{name} behind" in course.results()["elsewhere"]["reason"]
    note = course.results()["by-helm"]["transcript"][-1]["note"]
    assert note.endswith(f"CustomResourceDefinition boxes.{name}.example.com")


def test_crd_that_a_need_shares_with_an_earlier_claim_stays(kept_cluster, tmp_path):
    course, name = Course(tmp_path), f"s{secrets.token_hex(4)}"
    course.add("chart/Chart.yaml", "apiVersion: v2\nname: boxes\nversion: 1.0.0")
    course.add("chart/crds/box.yaml", CRD.replace("NAME", name))
    course.add("chart/templates/a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}")
    course.add("hooks.py", SECOND)
    course.add("kindlab.toml", SHARED.replace("NAME", name))
    course.write(SHARING.replace("NAME", name).replace("ROOT", str(tmp_path)))

    ran = course.run("--cluster-name", kept_cluster["name"], "-j", "2")
    kubectl = [f"{kept_cluster['tools']}/kubectl", f"--kubeconfig={kept_cluster['kubeconfig']}"]
    left = run([*kubectl, "delete", "--wait=false", f"crd/boxes.{name}.example.com", f"ns/{name}"])

    assert (ran.status, left.status) == (0, 0), ran.stdout + left.text

"""A course's needs and images on a real cluster. Two runs serve all these tests."""

import secrets

import pytest
from support.commands import Course, run

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("needs")]

TOML = """
images = ["nginx", "nginx:1.14.2", "busybox:1.28", "alpine", "postgres:17", "nginx:1.161"]
missing_images = ["nginx:1.161"]

[needs.kinds]
manifests = ["kinds.yaml"]

[needs.seeded]
implies = ["kinds"]
version = "2.1"
namespace = "NAME"
install = "hooks.py:seed"
ready = ["get configmap seed"]

[needs.unasked]
namespace = "NAME-unasked"

[needs.database]
manifests = ["database.yaml"]

[needs.refused]
manifests = ["refused.yaml"]

[needs.never]
ready = ["get configmap never"]
time_limit = 1

[needs.slip]
install = "hooks.py:slip"
"""
# The object stands before its CRD, as kubectl alone would not take it.
KINDS = """
---
{apiVersion: NAME.example.com/v1, kind: Crate, metadata: {name: first}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: crates.NAME.example.com}
spec:
  group: NAME.example.com
  scope: Cluster
  names: {kind: Crate, plural: crates}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
"""
HOOKS = """
def seed(context):
    with (context.course / "installs").open("a") as log:
        log.write("once\\n")
    context.kubectl("create configmap seed")

def slip(context):
    return 1 / 0
"""
LAB = """
def started(kubectl, wait, image, *command):
    kubectl(f"run it --image={image}", *command)
    wait.ready_pods(1)

@claim("It is there.", needs=["seeded"], erratum=Erratum("From 2 on.", seeded=">=2"))
def test_seeded(api):
    assert api.get("crates.NAME.example.com", "first")
    assert api.within("NAME").get("configmaps", "seed")

@claim("Untagged, it is pulled always.", needs=["pods"])
def test_untagged(kubectl, wait):
    started(kubectl, wait, "nginx")
    assert kubectl.get("pod it").spec.containers[0].imagePullPolicy == "Always"
    wait.until("it answers", lambda: kubectl("exec it -- curl -s localhost", check=False).stdout,
               contains="Welcome to nginx!")

@claim("BusyBox has its commands.", needs=["pods"])
def test_busybox(kubectl, wait):
    started(kubectl, wait, "busybox:1.28", "--command", "--", "sleep", "600")
    assert kubectl("exec it -- expr 1 + 1").stdout == "2\\n"

@claim("Redis stores.", needs=["image:redis:7"])
def test_redis(kubectl, wait):
    started(kubectl, wait, "redis:7")
    ask = f"exec it -- redis-cli -h {kubectl.get('pod it').status.podIP} ping"
    wait.until("it answers", lambda: kubectl(ask, check=False).stdout, contains="PONG")

@claim("httpd serves.", needs=["image:httpd:2.4"])
def test_httpd(kubectl, wait):
    started(kubectl, wait, "httpd:2.4")
    wait.until("it answers", lambda: kubectl.http("pods/it:80"), contains="It works!")

@claim("The pod stays down.", needs=["pods"])
def test_typing_slip(kubectl, wait):
    kubectl("run it --image=nginx:1.161")
    wait.until("it has failed", lambda: "Pull" in pod_state(kubectl.get("pod it")))

@claim("Alpine installs packages.", needs=["pods"])
def test_apk(kubectl, wait):
    started(kubectl, wait, "alpine", "--", "sleep", "600")
    kubectl("exec it -- apk --version")

@claim("It is that old.", needs=["pods"])
def test_version(kubectl, wait):
    started(kubectl, wait, "nginx:1.14.2")
    assert "1.14.2" in kubectl("exec it -- nginx -v").stderr

@claim("A false statement about a stand-in.", needs=["pods"])
def test_false(kubectl, wait):
    started(kubectl, wait, "busybox:1.28", "--", "sleep", "600")
    assert kubectl("exec it -- expr 1 + 1").stdout == "3\\n"

@claim("PostgreSQL runs.", needs=["pods"])
def test_postgres(kubectl, wait):
    started(kubectl, wait, "postgres:17")
"""
UNMET = """
@claim("It has NEED.", needs=["NEED"])
def test_NEED(api):
    assert api.namespace
"""


@pytest.fixture(scope="module")
def outcome(kept_cluster, tmp_path_factory):
    if kept_cluster["environment"]["sources"] != "packages":
        pytest.skip("these are the stand-ins of --sources packages")
    course, name = Course(tmp_path_factory.mktemp("course")), f"n{secrets.token_hex(4)}"
    files = {"kindlab.toml": TOML, "kinds.yaml": KINDS, "hooks.py": HOOKS}
    files["database.yaml"] = "spec: {template: {spec: {containers: [{image: 'mysql:8'}]}}}"
    files["refused.yaml"] = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: Not_A_Name}"
    for file, text in files.items():
        course.add(file, text.replace("NAME", name))
    unmet = (UNMET.replace("NEED", need) for need in ("database", "refused", "never", "slip"))
    course.write(LAB.replace("NAME", name) + "".join(unmet))

    def kubectl(*args):
        tool = f"{kept_cluster['tools']}/kubectl"
        return run([tool, f"--kubeconfig={kept_cluster['kubeconfig']}", *args])

    course.run("--cluster-name", kept_cluster["name"], "-j", "3")
    first = course.report()
    course.run("demo/seeded", "--cluster-name", kept_cluster["name"])
    results = {result["id"].partition("/")[2]: result for result in first["claims"]}
    yield results, first["environment"], course, kubectl("get", "namespaces").stdout, name
    kubectl("delete", "--wait=false", f"namespace/{name}", f"crd/crates.{name}.example.com")


def test_need_is_installed_once_after_what_it_implies_and_only_if_asked_for(outcome):
    results, environment, course, namespaces, name = outcome

    assert results["seeded"]["verdict"] == course.verdicts()["seeded"] == "erratum"
    assert environment["seeded_addon"] == "2.1"
    assert (course.root / "installs").read_text() == "once\n"
    assert (name in namespaces, f"{name}-unasked" in namespaces) == (True, False)


@pytest.mark.parametrize("claim", ["untagged", "busybox", "redis", "httpd", "typing-slip"])
def test_any_tag_runs_and_a_missing_one_stays_missing(outcome, claim):
    assert outcome[0][claim]["verdict"] == "confirmed", outcome[0][claim]["reason"]


def test_each_stand_in_is_reported_as_an_alias(outcome):
    aliases = {c["pinned"] for c in outcome[1]["substitutions"] if c["why"] == "alias"}

    assert aliases == {
        *("nginx:latest", "nginx:1.14.2", "busybox:1.28", "alpine:latest", "redis:7", "httpd:2.4")
    }


@pytest.mark.parametrize(
    ("claim", "verdict", "words"),
    [
        ("postgres", "blocked", "the image postgres:17"),
        ("database", "blocked", "The image mysql:8 cannot be had"),
        ("apk", "blocked", "the real alpine:latest"),
        ("version", "blocked", "the real nginx:1.14.2"),
        ("false", "broken", "assert"),
        ("refused", "error", "Not_A_Name"),
        ("never", "error", "kubectl get configmap never"),
        ("slip", "error", "hooks.py:8: ZeroDivisionError"),
    ],
)
def test_only_a_false_statement_is_held_against_the_lesson(outcome, claim, verdict, words):
    result = outcome[0][claim]

    assert (result["verdict"], words in result["reason"]) == (verdict, True), result["reason"]

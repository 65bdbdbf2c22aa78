"""What Helm knows, and does, when the cluster changes behind its back."""

from kindlab import Control, Erratum, claim, names

from .lesson import COMMANDS, DRIFT

LOOKS_AT_THE_CLUSTER = Erratum(
    "The status does stay deployed. But helm status also asks the cluster for the release's "
    "objects, and a deleted one drops out of that list without a warning.",
    helm=">=4",
    severity="minor",
    wording="Dòng STATUS lấy từ Secret release nên vẫn là deployed. Mục RESOURCES thì được hỏi "
    "trực tiếp từ cụm: Service đã xoá biến mất khỏi đó, không kèm cảnh báo nào.",
)


@claim(
    "After a Service is deleted by hand, helm status still says deployed, because it only reads "
    "the release's Secret and does not look at the cluster.",
    section=DRIFT,
    needs=["api"],
    erratum=LOOKS_AT_THE_CLUSTER,
    control=Control("the Secret is deleted instead", fails_on='"STATUS: deployed" in after'),
)
def test_status_after_deleted_service(demo, as_written, control):
    status = "helm status thu | grep -e ^STATUS -e 'v1/Service$'"
    demo("helm create thu && helm install thu ./thu --set replicaCount=0")
    before = demo.show(status).stdout

    demo.show("kubectl delete secret -l owner=helm" if control else "kubectl delete service thu")

    after = demo.show(status, check=False).stdout
    assert "STATUS: deployed" in after
    if not as_written(after == before):
        assert after == before.replace("==> v1/Service\n", "")


@claim(
    "Helm is not a controller and watches nothing, so by itself it does not undo drift.",
    section=DRIFT,
    needs=["api"],
    control=Control(
        "the object is a ReplicaSet, which a controller watches", fails_on="it stays missing"
    ),
)
def test_no_self_healing(scaffold, helm, kubectl, api, wait, control):
    kind = "replicasets" if control else "services"
    helm("install thu ./thu")
    wait.until("the Deployment has a ReplicaSet", lambda: api.all("replicasets"))

    kubectl("delete service,replicaset -l app.kubernetes.io/instance=thu")

    # The Deployment's controller shows how long an answer takes on this cluster.
    wait.until("the ReplicaSet is replaced", lambda: api.all("replicasets"))
    wait.holds("it stays missing", lambda: names(api.all(kind)), equals=[], seconds=2)
    assert helm.history("thu") == [(1, "deployed")]


@claim(
    "helm upgrade brings back a Service that was deleted by hand, because it applies the whole "
    "manifest again.",
    section=DRIFT,
    needs=["api"],
    control=Control("the Service is not in the manifest", fails_on='== ["thu"]'),
)
def test_upgrade_restores_service(scaffold, helm, kubectl, shell, control):
    if control:
        shell("rm thu/templates/service.yaml")
        kubectl("create service clusterip thu --tcp=80")
    helm("install thu ./thu")
    kubectl("delete service thu")
    assert kubectl.get("services") == []

    helm("upgrade thu ./thu")

    assert names(kubectl.get("services")) == ["thu"]


ADDITIONS_SURVIVE = Erratum(
    "An upgrade resets only the fields that the chart sets. What was added by hand, such as an "
    "environment variable, survives it.",
    severity="error",
    wording="helm upgrade chỉ đặt lại những trường mà chart có khai. Thứ được thêm bằng tay, ví dụ "
    "một biến môi trường, vẫn còn nguyên sau khi upgrade.",
)
EDITS_CONFLICT = Erratum(
    "If the edit changed a field that the chart sets, the upgrade fails with a conflict and the "
    "edit stays. It takes --force-conflicts to overwrite it.",
    helm=">=4",
    severity="error",
    wording="Nếu ai đó sửa tay một trường do chart khai, Helm 4 không lặng lẽ ghi đè: helm upgrade "
    "báo conflict và thất bại, cho tới khi bạn thêm --force-conflicts.",
)


@claim(
    "A change made by hand to a Deployment lasts until the next helm upgrade, which wipes it out "
    "without asking.",
    section=DRIFT,
    needs=["api"],
    erratum=[ADDITIONS_SURVIVE, EDITS_CONFLICT],
    control=Control(
        "the upgrade replaces each object instead of merging into it",
        fails_on='as_written("DEBUG=1" not in',
    ),
)
def test_manual_edit_then_upgrade(demo, as_written, helm, api, wait, versions, control):
    def image():
        return api.get("deployments", "thu").spec.template.spec.containers[0].image

    replace = " --force-replace --server-side=false" if versions["helm"].major >= 4 else " --force"
    demo(f"""
        helm create thu && helm install thu ./thu --set replicaCount=0
        kubectl set env deployment/thu DEBUG=1
        helm upgrade thu ./thu{replace if control else ""}
    """)
    variables = demo.show("kubectl set env deployment/thu --list  # after the upgrade").stdout
    if not as_written("DEBUG=1" not in variables, ADDITIONS_SURVIVE):
        assert helm.history("thu") == [(1, "superseded"), (2, "deployed")]

    editor = "sed -i.bak s/nginx:1.16.0/nginx:1.30-alpine/"
    demo(f"TMPDIR=$PWD KUBE_EDITOR='{editor}' kubectl edit deployment thu")
    wait.holds("the edit lasts", image, equals="nginx:1.30-alpine", seconds=2)
    upgrade = demo.show("helm upgrade thu ./thu 2>&1 | grep -e ^Error -e ^STATUS", check=False)
    if not as_written(image() == "nginx:1.16.0", EDITS_CONFLICT):
        assert 'conflict with "kubectl-edit"' in upgrade.stdout
        assert helm.status("thu") == "failed"
        demo("helm upgrade thu ./thu --force-conflicts")
        assert image() == "nginx:1.16.0"


@claim(
    "helm get manifest gives what was last installed.",
    section=COMMANDS,
    needs=["api"],
    control=Control("the change is made through Helm", fails_on='recorded.data.message == "hello"'),
)
def test_get_manifest_is_a_record(helm, kubectl, control):
    helm("install note ./plain")

    if control:
        helm("upgrade note ./plain --set message=changed")
    else:
        kubectl.patch("configmap note", {"data": {"message": "changed"}})

    (recorded,) = helm.manifest("note")
    assert kubectl.get("configmap note").data.message == "changed"
    assert recorded.data.message == "hello"

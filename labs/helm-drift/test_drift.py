"""What Helm knows, and does, when the cluster changes behind its back."""

from kindlab import Control, Erratum, claim, names

from .lesson import COMMANDS, DRIFT


@claim(
    "After its Service is deleted by hand, helm status still says deployed, because it reads "
    "nothing but the release Secret.",
    section=DRIFT,
    needs=["api"],
    erratum=Erratum(
        "The status does stay deployed, but Helm 4 also queries the cluster: it appends a live "
        "RESOURCES section, from which the deleted Service is dropped without a warning.",
        helm=">=4",
    ),
    control=Control("the Service is not deleted", fails_on='kubectl.get("services") == []'),
)
def test_status_after_deleted_service(scaffold, helm, kubectl, versions, control):
    helm("install thu ./thu")
    before = helm("status thu").stdout

    if not control:
        kubectl("delete service thu")

    assert kubectl.get("services") == []
    after = helm("status thu").stdout
    assert "STATUS: deployed" in after
    if versions["helm"].major >= 4:
        assert "==> v1/Service\n" in before
        assert "==> v1/Service\n" not in after
        assert "==> v1/Deployment\n" in after
    else:
        assert after == before


@claim(
    "Helm is no controller: nothing of it runs in the cluster, and a deleted Service stays gone.",
    section=DRIFT,
    needs=["api"],
    control=Control("something applies the manifest again", fails_on="the Service stays missing"),
)
def test_no_self_healing(scaffold, helm, kubectl, shell, api, wait, control):
    helm("install thu ./thu")

    kubectl("delete service thu")
    if control:
        shell("helm get manifest thu | kubectl apply -f -")

    wait.holds("the Service stays missing", lambda: api.all("services"), equals=[], seconds=3)
    images = kubectl("get pods -A -o", "jsonpath={.items[*].spec.containers[*].image}").stdout
    assert "kube-apiserver" in images
    assert [image for image in images.split() if "helm" in image or "tiller" in image] == []


@claim(
    "helm upgrade, with nothing changed, brings back a Service that was deleted by hand.",
    section=DRIFT,
    needs=["api"],
    control=Control("the upgrade is a dry run", fails_on='== ["thu"]'),
)
def test_upgrade_restores_service(scaffold, helm, kubectl, control):
    helm("install thu ./thu")
    kubectl("delete service thu")
    assert kubectl.get("services") == []

    helm("upgrade thu ./thu", *(["--dry-run=server"] if control else []))

    assert names(kubectl.get("services")) == ["thu"]


@claim(
    "A change made with kubectl edit lasts until the next helm upgrade, which wipes it out without "
    "asking.",
    section=DRIFT,
    needs=["api"],
    erratum=[
        Erratum(
            "An upgrade resets only the fields that the chart sets. A field added by hand, such as "
            "minReadySeconds, survives it."
        ),
        Erratum(
            "Helm 4 does not silently reset the chart's own fields either: the upgrade fails with "
            "a conflict and leaves the edit in place, unless it is given --force-conflicts.",
            helm=">=4",
        ),
    ],
    control=Control("the upgrade comes at once", fails_on="the edits last"),
)
def test_manual_edit_then_upgrade(scaffold, helm, kubectl, shell, api, wait, versions, control):
    def edited_fields():
        spec = api.get("deployments", "thu").spec
        return spec.template.spec.containers[0].image, spec.get("minReadySeconds")

    helm("install thu ./thu")
    editor = "sed -i.bak s/nginx:1.16.0/nginx:1.30-alpine/"
    shell(f"TMPDIR=$PWD KUBE_EDITOR='{editor}' kubectl edit deployment thu")
    kubectl.patch("deployment thu", {"spec": {"minReadySeconds": 7}})
    force = ["--force-conflicts"] if versions["helm"].major >= 4 else []
    if control:
        helm("upgrade thu ./thu", *force)
    wait.holds("the edits last", edited_fields, equals=("nginx:1.30-alpine", 7), seconds=2)

    if force:
        assert 'conflict with "kubectl-edit"' in helm.fails("upgrade thu ./thu").stderr
        assert helm.history("thu") == [(1, "deployed"), (2, "failed")]
        assert edited_fields() == ("nginx:1.30-alpine", 7)
    helm("upgrade thu ./thu", *force)

    assert edited_fields() == ("nginx:1.16.0", 7)


@claim(
    "helm get manifest shows what was last installed, not what the cluster now holds.",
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

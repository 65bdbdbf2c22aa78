"""The labels and annotations by which Helm knows its own objects."""

from kindlab import Control, Erratum, claim, names

from .lesson import METADATA

MANAGED_BY = {"app.kubernetes.io/managed-by": "Helm"}
SCAFFOLD_OBJECTS = "serviceaccount/thu service/thu deployment/thu"


def ownership(release, namespace):
    return {"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": namespace}


def annotate_as_owned(kubectl, release, namespace):
    annotations = [f"{key}={value}" for key, value in ownership(release, namespace).items()]
    kubectl(f"annotate configmap {release}", *annotations)


@claim(
    "Helm adds five labels to every object: managed-by, instance, name, version and chart.",
    section=METADATA,
    needs=["api"],
    erratum=Erratum(
        "Helm adds one label, app.kubernetes.io/managed-by. The other four come from the "
        "_helpers.tpl that helm create writes, so a template that does not use it gets none of "
        "them.",
        severity="error",
        wording="Helm tự gắn nhãn managed-by và hai chú thích meta.helm.sh. Bốn nhãn còn lại do "
        "_helpers.tpl của chart mẫu sinh ra, nên chart khác có thể không có. Với chart mẫu:",
    ),
    control=Control("the added template uses the chart's helper", fails_on="as_written("),
)
def test_five_labels(demo, as_written, kubectl, control):
    labels = '  labels: {{- include "thu.labels" . | nindent 4 }}\n' if control else ""
    demo("helm create thu")
    demo.write(
        "thu/templates/extra.yaml",
        f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: extra\n{labels}",
    )
    demo("helm install thu ./thu --set replicaCount=0")

    extra = demo.show("kubectl get configmap extra -o jsonpath='{.metadata.labels}'").json()

    five = MANAGED_BY | {
        "app.kubernetes.io/instance": "thu",
        "app.kubernetes.io/name": "thu",
        "app.kubernetes.io/version": "1.16.0",
        "helm.sh/chart": "thu-0.1.0",
    }
    assert [item.metadata.labels for item in kubectl.get(SCAFFOLD_OBJECTS)] == [five] * 3
    if not as_written(extra == five):
        assert extra == MANAGED_BY


@claim(
    "Helm annotates every object with meta.helm.sh/release-name and release-namespace.",
    section=METADATA,
    needs=["api"],
    control=Control("kubectl applies the rendered chart", fails_on="== ownership("),
)
def test_ownership_annotations(scaffold, helm, kubectl, shell, namespace, control):
    if control:
        shell("helm template thu ./thu --skip-tests | kubectl apply -f -")
    else:
        helm("install thu ./thu")

    for item in kubectl.get(SCAFFOLD_OBJECTS):
        annotations = item.metadata.annotations.items()
        helms = {key: value for key, value in annotations if key.startswith("meta.helm.sh/")}
        assert helms == ownership("thu", namespace)
    assert "meta.helm.sh" not in helm("get manifest thu").stdout  # Helm's doing, not the chart's


@claim(
    "Helm refuses to install over an existing object that lacks the two annotations.",
    section=METADATA,
    needs=["api"],
    control=Control("the object has the annotations", fails_on='helm.fails("install'),
)
def test_foreign_object_refused(helm, kubectl, namespace, control):
    kubectl("create configmap note --from-literal=message=hello")
    kubectl("label configmap note app.kubernetes.io/managed-by=Helm")
    if control:
        annotate_as_owned(kubectl, "note", namespace)
    before = kubectl.get("configmap note")

    refusal = helm.fails("install note ./plain").stderr

    assert "exists and cannot be imported into the current release" in refusal
    assert 'missing key "meta.helm.sh/release-name"' in refusal
    assert 'missing key "meta.helm.sh/release-namespace"' in refusal
    assert kubectl.get("configmap note") == before


ADOPTION_CONFLICTS = Erratum(
    "This works if the object agrees with the chart. If the two give a field different values, "
    "the command fails with a conflict, and needs --force-conflicts as well.",
    helm=">=4.0.1",
    severity="minor",
    wording="Khi đã có đủ hai chú thích và nhãn managed-by, một đối tượng có sẵn sẽ qua được "
    "bước kiểm tra sở hữu của helm upgrade --install. Nếu nó có trường mang giá trị khác với "
    "chart, Helm 4 còn đòi thêm --force-conflicts.",
)
ADOPTION_FAILS = Erratum(
    "The command fails with `metadata.managedFields must be nil`, even if the object agrees with "
    "the chart. That is a bug in Helm, since mended, and no mistake of the lesson's.",
    helm="==4.0.0",
    severity="minor",
    wording="Nếu Helm báo metadata.managedFields must be nil, hãy nâng lên Helm 4.0.1 trở lên.",
)


@claim(
    "Given the two annotations and the managed-by label by hand, an existing object is taken over "
    "by helm upgrade --install.",
    section=METADATA,
    needs=["api"],
    erratum=[ADOPTION_CONFLICTS, ADOPTION_FAILS],
    control=Control("the label is left out", fails_on="agreeing.status == 0"),
)
def test_adopt_by_hand(demo, as_written, helm, kubectl, namespace, control):
    kubectl("create configmap note --from-literal=message=hello")  # as in the chart
    annotate_as_owned(kubectl, "note", namespace)
    if not control:
        kubectl("label configmap note app.kubernetes.io/managed-by=Helm")
    agreeing = helm("upgrade --install note ./plain", check=False)
    can_adopt = as_written(agreeing.status == 0, ADOPTION_FAILS)

    demo(f"""
        helm create thu && rm -r thu/templates/*
        kubectl create configmap thu --from-literal=from=chart --dry-run=client -o yaml \\
          > thu/templates/configmap.yaml
        kubectl create configmap thu --from-literal=from=hand
        kubectl label configmap thu app.kubernetes.io/managed-by=Helm
        kubectl annotate configmap thu meta.helm.sh/release-name=thu \\
          meta.helm.sh/release-namespace={namespace}
    """)
    uid = kubectl.get("configmap thu").metadata.uid
    differing = demo.show("helm upgrade --install thu ./thu > /dev/null", check=False)
    if not can_adopt:
        assert all("managedFields must be nil" in it.stderr for it in (agreeing, differing))
        return
    if not as_written(differing.status == 0, ADOPTION_CONFLICTS):
        assert 'conflict with "kubectl-create"' in differing.stderr
        demo("helm upgrade --install thu ./thu --force-conflicts")

    adopted = kubectl.get("configmap thu")
    assert (adopted.metadata.uid, adopted.data) == (uid, {"from": "chart"})
    helm("uninstall note thu")
    assert names(kubectl.get("configmaps")) == ["kube-root-ca.crt"]


@claim(
    "On the sample chart's objects, the label app.kubernetes.io/instance tells which release each "
    "belongs to, even when several releases of the chart share a namespace.",
    section=METADATA,
    needs=["api"],
    notes=[
        "The chart sets this label, and another chart may not. The annotation "
        "meta.helm.sh/release-name, which Helm sets, names the release there too."
    ],
    control=Control("the chart puts its own name in the label", fails_on='selected("thu") =='),
)
def test_instance_label_separates_releases(scaffold, helm, kubectl, shell, control):
    def selected(release):
        kinds = "serviceaccounts,services,deployments,configmaps"
        return names(kubectl.get(f"{kinds} -l app.kubernetes.io/instance={release}"))

    if control:
        shell("sed -i.bak /instance:/s/Release/Chart/ thu/templates/_* && rm thu/templates/*.bak")

    helm("install thu ./thu")
    helm("install hai ./thu")
    helm("install note ./plain")

    assert selected("thu") == ["thu"] * 3
    assert selected("hai") == ["hai-thu"] * 3
    assert selected("note") == []
    assert kubectl.get("configmap note").metadata.annotations["meta.helm.sh/release-name"] == "note"

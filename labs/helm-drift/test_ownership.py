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
        "Helm adds one label, app.kubernetes.io/managed-by=Helm. The other four come from the "
        "templates/_helpers.tpl that helm create writes, and another chart may have none of them."
    ),
    control=Control("the scaffold's helper loses a label", fails_on="labels == five"),
)
def test_five_labels(scaffold, helm, kubectl, shell, control):
    if control:
        shell("sed -i.bak '/^helm.sh.chart:/d' thu/templates/_* && rm thu/templates/*.bak")

    helm("install thu ./thu")
    helm("install bare ./plain")

    five = MANAGED_BY | {
        "app.kubernetes.io/instance": "thu",
        "app.kubernetes.io/name": "thu",
        "app.kubernetes.io/version": "1.16.0",
        "helm.sh/chart": "thu-0.1.0",
    }
    for item in kubectl.get(SCAFFOLD_OBJECTS):
        assert item.metadata.labels == five
    assert kubectl.get("configmap bare").metadata.labels == MANAGED_BY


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


@claim(
    "Given the two annotations and the managed-by label by hand, an existing object is taken over "
    "by helm upgrade --install.",
    section=METADATA,
    needs=["api"],
    erratum=Erratum(
        "Helm 4 takes the object over only if it agrees with the chart on every field that both "
        "set. Otherwise server-side apply reports a conflict and the release fails: add "
        "--force-conflicts.",
        helm=">=4",
    ),
    control=Control("the label is left out", fails_on="adoption.status == 0"),
)
def test_adopt_by_hand(helm, kubectl, namespace, versions, control):
    for name, message in {"same": "hello", "other": "goodbye"}.items():  # the chart says hello
        kubectl(f"create configmap {name} --from-literal=message={message}")
        annotate_as_owned(kubectl, name, namespace)
    if not control:
        kubectl("label configmap same other app.kubernetes.io/managed-by=Helm")
    uids = [item.metadata.uid for item in kubectl.get("configmaps same other")]

    adoption = helm("upgrade --install same ./plain", check=False)
    assert adoption.status == 0
    if versions["helm"].major >= 4:
        refusal = helm.fails("upgrade --install other ./plain").stderr
        assert 'conflict with "kubectl-create"' in refusal
        helm("upgrade --install other ./plain --force-conflicts")
    else:
        helm("upgrade --install other ./plain")

    adopted = kubectl.get("configmaps same other")
    assert [item.metadata.uid for item in adopted] == uids
    assert [item.data.message for item in adopted] == ["hello", "hello"]
    helm("uninstall same other")
    assert names(kubectl.get("configmaps")) == ["kube-root-ca.crt"]


@claim(
    "The label app.kubernetes.io/instance tells apart the objects of two releases of one chart in "
    "one namespace.",
    section=METADATA,
    needs=["api"],
    control=Control("the selector is the name label", fails_on='selected("thu") =='),
)
def test_instance_label_separates_releases(scaffold, helm, kubectl, control):
    helm("install thu ./thu")
    helm("install hai ./thu")
    label = "app.kubernetes.io/name" if control else "app.kubernetes.io/instance"

    def selected(release):
        return names(kubectl.get(f"serviceaccounts,services,deployments -l {label}={release}"))

    assert selected("thu") == ["thu"] * 3
    assert selected("hai") == ["hai-thu"] * 3

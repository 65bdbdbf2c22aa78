"""What Helm does not do with the CRDs in a chart's crds/ folder."""

from kindlab import Control, claim

from .lesson import LEFTOVERS


@claim(
    "helm upgrade does not update a CRD in crds/; it takes a kubectl apply.",
    section=LEFTOVERS,
    needs=["api"],
    control=Control("the CRD is among the templates", fails_on='served() == ["v1"]'),
)
def test_crds_not_upgraded(helm, kubectl, write_crd, control):
    path = "plain/templates/crate.yaml" if control else "plain/crds/crate.yaml"
    crd = write_crd(path, versions=["v1"])
    helm("install thu ./plain")

    def served():
        return [version.name for version in kubectl.get("crd", crd).spec.versions]

    write_crd(path, versions=["v1", "v2"])
    helm("upgrade thu ./plain")
    assert served() == ["v1"]

    kubectl("apply -f", path)
    assert served() == ["v1", "v2"]


@claim(
    "helm uninstall never deletes a CRD that came from crds/.",
    section=LEFTOVERS,
    needs=["api"],
    control=Control("the CRD is among the templates", fails_on="crd in lasting"),
)
def test_crds_survive_uninstall(helm, api, write_crd, control):
    crd = write_crd("plain/templates/crate.yaml" if control else "plain/crds/crate.yaml")
    helm("install thu ./plain")

    helm("uninstall thu")

    assert api.find("configmaps", "thu") is None
    crds = api.all("customresourcedefinitions", metadata_only=True)
    lasting = [item.metadata.name for item in crds if "deletionTimestamp" not in item.metadata]
    assert crd in lasting

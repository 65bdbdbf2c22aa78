"""What Helm knows, and does, when the cluster changes behind its back."""

from kindlab import Control, Erratum, claim


@claim(
    "After its Service is deleted by hand, helm status still says deployed, because it reads "
    "nothing but the release Secret.",
    section="Chỗ thứ nhất Helm không biết",
    needs=["api"],
    erratum=Erratum(
        "The status does stay deployed, but Helm 4 also queries the cluster: it appends a live "
        "RESOURCES section, from which the deleted Service is dropped without a warning.",
        helm=">=4",
    ),
    control=Control("the Service is not deleted", fails_on='kubectl.get("services") == []'),
)
def test_status_after_deleted_service(helm, kubectl, versions, control):
    helm("create thu")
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

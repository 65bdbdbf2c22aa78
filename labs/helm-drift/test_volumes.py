"""What helm uninstall leaves of a release's storage."""

from kindlab import Control, claim

SECTION = "Chỗ thứ hai: uninstall để lại thứ nó không tạo"


@claim(
    "helm uninstall deletes a StatefulSet, but the PVC made from its volumeClaimTemplates is not "
    "in Helm's manifest and stays Bound.",
    section=SECTION,
    needs=["pods"],
    control=Control("the StatefulSet's retention policy is Delete", fails_on="the PVC stays Bound"),
)
def test_statefulset_pvc_orphaned(helm, kubectl, api, wait, control):
    helm("install db ./store", *(["--set=whenDeleted=Delete"] if control else []))
    wait.ready_pods(1)
    assert [item.kind for item in helm.manifest("db")] == ["StatefulSet"]

    helm("uninstall db")
    wait.gone("pods", "db-0")

    def claims():
        return {pvc.metadata.name: pvc.status.phase for pvc in api.all("persistentvolumeclaims")}

    assert kubectl.get("statefulsets") == []
    wait.holds("the PVC stays Bound", claims, equals={"data-db-0": "Bound"}, seconds=2)
    assert "deletionTimestamp" not in kubectl.get("pvc data-db-0").metadata


@claim(
    "Installed again under the same name, a StatefulSet mounts the earlier PVC, data included.",
    section=SECTION,
    needs=["pods"],
    control=Control("the PVC is deleted in between", fails_on='== "first install\\n"'),
)
def test_reinstall_finds_old_data(helm, kubectl, wait, control):
    helm("install db ./store")
    (first,) = wait.ready_pods(1)
    kubectl("exec db-0 -- sh -c", "echo first install > /data/note")
    volume = kubectl.get("pvc data-db-0").spec.volumeName

    helm("uninstall db")
    wait.gone("pods", "db-0")
    if control:
        kubectl("delete pvc data-db-0")
    helm("install db ./store")
    (second,) = wait.ready_pods(1)

    assert second.metadata.uid != first.metadata.uid
    assert kubectl("exec db-0 -- cat /data/note", check=False).stdout == "first install\n"
    assert kubectl.get("pvc data-db-0").spec.volumeName == volume

"""What helm uninstall leaves of a release's storage."""

from kindlab import Control, claim

from .lesson import LEFTOVERS


def lasting_claims(api):
    """Each PVC's phase, but for those being deleted or with an owner to be collected with."""
    return {
        pvc.metadata.name: pvc.status.phase
        for pvc in api.all("persistentvolumeclaims")
        if not {"deletionTimestamp", "ownerReferences"} & pvc.metadata.keys()
    }


@claim(
    "helm uninstall deletes a PVC that is declared among the chart's templates.",
    section=LEFTOVERS,
    needs=["api"],
    control=Control("the PVC's resource policy is keep", fails_on="lasting_claims(api) == {}"),
)
def test_templated_pvc_removed(helm, api, wait, control):
    keep = r"--set=annotations.helm\.sh/resource-policy=keep"
    helm("install cache ./scratch", *([keep] if control else []))
    assert list(lasting_claims(api)) == ["cache"]

    helm("uninstall cache")

    assert lasting_claims(api) == {}
    wait.until("no PVC remains", lambda: api.all("persistentvolumeclaims"), equals=[])


@claim(
    "helm uninstall deletes a StatefulSet, but the PVC made from its volumeClaimTemplates is not "
    "in Helm's manifest and stays Bound.",
    section=LEFTOVERS,
    needs=["pods"],
    control=Control("the StatefulSet's retention policy is Delete", fails_on="the PVC stays Bound"),
)
def test_statefulset_pvc_orphaned(helm, kubectl, api, wait, control):
    helm("install db ./store", *(["--set=whenDeleted=Delete"] if control else []))
    wait.ready_pods(1)
    assert [item.kind for item in helm.manifest("db")] == ["StatefulSet"]

    helm("uninstall db")
    wait.gone("pods", "db-0")

    assert kubectl.get("statefulsets") == []
    bound = {"data-db-0": "Bound"}
    wait.holds("the PVC stays Bound", lambda: lasting_claims(api), equals=bound, seconds=2)


@claim(
    "Installed again under the same name, a StatefulSet mounts the earlier PVC, data included.",
    section=LEFTOVERS,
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


@claim(
    "After a few trials, orphaned PVCs have piled up in the namespace and still take up space.",
    section=LEFTOVERS,
    needs=["pods"],
    control=Control("every trial has the same name", fails_on="len(orphans) == 3"),
)
def test_orphans_accumulate(helm, kubectl, api, wait, control):
    for name in ["one"] * 3 if control else ["one", "two", "three"]:
        helm(f"install {name} ./store")
        bound = (f"data-{name}-0", "Bound")
        wait.until("its PVC is Bound", lambda: lasting_claims(api).items(), contains=bound)
        helm(f"uninstall {name}")
    wait.until("the pods are gone", lambda: api.all("pods"), equals=[])

    orphans = kubectl.get("pvc")
    assert len(orphans) == 3
    assert list(lasting_claims(api).values()) == ["Bound"] * 3
    volumes = kubectl.get("pv", *(pvc.spec.volumeName for pvc in orphans))
    assert [(pv.status.phase, pv.spec.capacity.storage) for pv in volumes] == [
        ("Bound", "10Mi")
    ] * 3

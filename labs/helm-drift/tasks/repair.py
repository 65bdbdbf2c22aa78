"""Drift: Helm calls a release deployed, whatever kubectl has done to its objects."""

from kindlab.learn import Solution, Work, Workshop, expect, task, tr

from . import kiosk
from .checks import expect_deployed, expect_kept, expect_no_drift, only_kubectl_removes


@task(
    "Repair a drifted release",
    brief="""
        Somebody has changed the release kiosk in {namespace} with kubectl, and Helm still calls
        it deployed. Its chart is in ./kiosk. Make the live objects match the manifest again, with
        nothing missing, changed or added by hand, and end with the latest revision deployed.
        The manifest must declare what it declares now, and the Deployment must not be recreated.
    """,
    hints=[
        "`kindlab drift -n {namespace}` lists the differences. There are four.",
        "An upgrade or a rollback applies the manifest again: "
        "`helm upgrade kiosk ./kiosk -n {namespace} --reset-values`. On Helm 4, add "
        "--force-conflicts to take back a field that kubectl changed.",
        "Neither removes a field that the chart never set. This does: "
        "`kubectl set env deployment/kiosk DEBUG- -n {namespace}`.",
    ],
    namespace="hm",
    files=["kiosk"],
    errata={
        "manifest-diff": "The lesson's kubectl diff needs the namespace too, or it shows every "
        "object as new: `kubectl diff -n {namespace} -f mong-muon.yaml`.",
        "manual-edit-then-upgrade": "An upgrade does not wipe out every change made by hand. On "
        "Helm 3 and 4, a field that was added survives it. On Helm 4, a field that was changed "
        "makes it fail with a conflict, unless you add --force-conflicts, which Helm 3 lacks.",
        "benign-drift": "A short diff need not be harmless, so read it rather than count its "
        "lines. A variable or an annotation that was added by hand gives no lines at all.",
    },
)
def repair(work: Work) -> None:
    expect_kept(work, "Deployment", "kiosk", tr("That takes a real service down."))
    latest = kiosk.latest_revision(work)
    expect_deployed(work, latest)
    expect(
        kiosk.digest(latest) == work.facts["manifest"],
        tr("the manifest that the release had at the start"),
        found=tr("revision {number} declares something else", number=latest.version),
        look=tr("Bring the cluster to the manifest, not the manifest to the cluster. Roll back."),
    )
    expect_no_drift(work, "kiosk")
    # Drift knows an addition by its field manager, which the object may have lost.
    containers = kiosk.pod_spec(work).containers
    expect(
        all(variable.name != "DEBUG" for each in containers for variable in each.get("env", [])),
        tr("the live objects of {name} to match its manifest", name="kiosk"),
        found=tr("the Deployment still has the variable DEBUG"),
        look=only_kubectl_removes(),
    )


@repair.scene
def _(shop: Workshop) -> dict[str, str]:
    facts = kiosk.install(shop)
    shop.kubectl("scale deployment kiosk --replicas=0")
    shop.kubectl("set env deployment/kiosk DEBUG=1")
    shop.kubectl.patch("configmap kiosk", {"data": {"greeting": "Closed"}})
    shop.kubectl("delete service kiosk")
    return facts


@repair.solution
def _(shop: Workshop) -> Solution:
    why = tr(
        "A rollback applies the stored manifest, which restores the Service and the fields that "
        "the chart sets. Helm leaves alone the variable that was added by hand."
    )
    return kiosk.restored(shop, why, removing="DEBUG")

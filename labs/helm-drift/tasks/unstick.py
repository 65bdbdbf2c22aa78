"""A release that is left pending-upgrade, by a Helm that really was killed."""

import signal

from kindlab.learn import Solution, Work, Workshop, expect, task, tr

from . import kiosk
from .checks import expect_deployed, expect_kept, expect_no_drift


@task(
    "Free a release that is stuck in pending-upgrade",
    brief="""
        Helm was killed while it upgraded the release kiosk in {namespace} to a bad value, and now
        refuses every upgrade. The chart is in ./kiosk. End with the latest revision deployed,
        declaring what revision 1 declared, and with the live objects matching it. The Deployment
        must not be recreated.
    """,
    hints=[
        "`helm history kiosk -n {namespace}` shows the revision that never ended.",
        "Waiting will not help, because the Helm that was to finish the upgrade is gone. "
        "One command that writes a new revision does not mind a pending one.",
        "Run `helm rollback kiosk 1 -n {namespace}`.",
    ],
    namespace="hm",
    files=["kiosk"],
    errata={
        "atomic-upgrade": "--atomic does not prevent pending-upgrade, which comes from Helm being "
        "killed midway. An upgrade that merely fails is marked failed, and does not block the "
        "next one.",
        "drift-scan-script": "The lesson's closing loop stops with a TypeError and finds nothing. "
        'Remove -q from helm list, add -n "$ns" to kubectl diff, and drop 2>/dev/null, which '
        "hides a diff that fails. Or run `kindlab drift`.",
    },
)
def unstick(work: Work) -> None:
    expect_kept(work, "Deployment", "kiosk", tr("That takes a real service down."))
    latest = kiosk.latest_revision(work)
    expect_deployed(work, latest)
    expect(
        kiosk.digest(latest) == work.facts["manifest"],
        tr("the manifest of revision 1"),
        found=tr("revision {number} declares something else", number=latest.version),
        look=tr("The release is free, but not back where it was. Roll back to revision 1."),
    )
    expect(
        _system(work) != "plan9",
        tr("the Deployment as revision 1 declared it"),
        found=tr("it still asks for plan9 nodes, as the killed upgrade left it"),
        look=tr("Deleting a revision's Secret changes only Helm's records. Upgrade or roll back."),
    )
    expect_no_drift(work, "kiosk")


@unstick.scene
def _(shop: Workshop) -> dict[str, str]:
    facts = kiosk.install(shop)
    # No node runs that system, so Helm would wait to the end of its time-out.
    with shop.helm.background("upgrade kiosk ./kiosk --set os=plan9 --wait --timeout 10m") as helm:
        reached = tr("the upgrade has reached the Deployment")
        shop.wait.until(reached, lambda: _system(shop), equals="plan9")
        helm.send(signal.SIGKILL)  # on any other signal it would record a failure
        helm.finish()
    return facts


@unstick.solution
def _(shop: Workshop) -> Solution:
    why = tr(
        "A rollback does not wait for the pending revision. It applies the old manifest as a new "
        "one, which also undoes the half of the upgrade that reached the cluster."
    )
    return kiosk.restored(shop, why)


def _system(work: Work) -> str:
    return str(kiosk.pod_spec(work).get("nodeSelector", {}).get("kubernetes.io/os", ""))

"""The state in which an upgrade that goes wrong leaves its release."""

import signal

from kindlab import Control, Erratum, claim

from .lesson import COMMANDS


def interrupt_upgrade(helm, wait, release, flag, how=signal.SIGKILL):
    """Signals Helm while it waits for a Deployment that will never be ready."""
    upgrade = f"upgrade --install {release} ./fragile --set fault=stuck {flag} --timeout 5m"
    with helm.background(upgrade) as job:
        wait.exists("deployments", release)
        job.send(how)
        job.finish()


@claim(
    "With --atomic, an upgrade that fails midway is rolled back, where without it the release "
    "would be left pending-upgrade.",
    section=COMMANDS,
    needs=["api"],
    erratum=Erratum(
        "--atomic does roll a failed upgrade back, but without it the release is left failed, "
        "which does not block the next upgrade. pending-upgrade comes from Helm being killed "
        "midway, and --atomic does not prevent that."
    ),
    control=Control("--atomic is left out", fails_on='helm.history("atomic") =='),
)
def test_atomic_upgrade(helm, kubectl, wait, control):
    for release in ("atomic", "plain"):
        helm(f"install {release} ./fragile")

    flag = "--wait" if control else "--atomic"
    helm.fails(f"upgrade --install atomic ./fragile --set fault=rejected {flag} --timeout 5m")
    assert helm.history("atomic") == [(1, "superseded"), (2, "failed"), (3, "deployed")]
    assert kubectl.get("configmap atomic").data.fault == "none"

    helm.fails("upgrade --install plain ./fragile --set fault=rejected --timeout 5m")
    assert kubectl.get("configmap plain").data.fault == "rejected"  # half applied
    helm.fails("upgrade --install plain ./fragile --set fault=stuck --wait --timeout 1s")
    assert helm.history("plain") == [(1, "deployed"), (2, "failed"), (3, "failed")]
    helm("upgrade plain ./fragile --set fault=none")

    interrupt_upgrade(helm, wait, "atomic", "--atomic")
    assert helm.history("atomic")[2:] == [(3, "deployed"), (4, "pending-upgrade")]


@claim(
    "A release that is pending-upgrade cannot be upgraded again.",
    section=COMMANDS,
    needs=["api"],
    control=Control("Helm gets SIGTERM, and so can record a failure", fails_on="helm.fails("),
)
def test_pending_upgrade_blocks(helm, wait, control):
    helm("install thu ./fragile")
    interrupt_upgrade(helm, wait, "thu", "--wait", signal.SIGTERM if control else signal.SIGKILL)

    refusal = helm.fails("upgrade thu ./fragile --set fault=none").stderr

    assert "another operation (install/upgrade/rollback) is in progress" in refusal
    assert helm.history("thu") == [(1, "deployed"), (2, "pending-upgrade")]
    helm("rollback thu 1")  # the way out
    helm("upgrade thu ./fragile --set fault=none")
    assert helm.status("thu") == "deployed"

"""The state in which an upgrade that goes wrong leaves its release."""

import signal

from kindlab import Control, Erratum, claim

from .lesson import COMMANDS

# No node has this label, so Helm waits for a pod that never starts.
STUCK = "helm upgrade thu ./thu --set nodeSelector.disk=none"
STATUS = "helm status thu | grep ^STATUS"


def killed_midway(flag):
    return f"""
        {STUCK} {flag} --timeout 5m &
        kubectl wait deployment/thu --for=jsonpath='{{.spec.replicas}}'=1 --timeout=2m
        kill -9 $!
    """


@claim(
    "With --atomic, an upgrade that fails midway is rolled back, instead of leaving the release "
    "pending-upgrade.",
    section=COMMANDS,
    needs=["api"],
    erratum=Erratum(
        "--atomic does roll a failed upgrade back. But without it the release is left failed, "
        "which does not block the next upgrade. pending-upgrade comes from Helm being killed "
        "midway, which --atomic does not guard against. helm rollback gets out of it.",
        severity="error",
        wording="Có --atomic, một lần upgrade lỗi sẽ được rollback; không có thì release thành "
        "failed và vẫn upgrade tiếp được. Còn pending-upgrade xuất hiện khi tiến trình Helm bị "
        "kill lúc đang chạy, kể cả khi có --atomic; gỡ bằng helm rollback.",
    ),
    notes=["Helm 4 still takes --atomic, but warns that its new name is --rollback-on-failure."],
    control=Control("the upgrade fails because Helm is killed", fails_on="as_written("),
)
def test_atomic_upgrade(demo, as_written, helm, kubectl, versions, control):
    helm("install safe ./fragile")
    atomic = helm.fails(
        "upgrade --install safe ./fragile --set fault=rejected --atomic --timeout 5m"
    )
    assert helm.history("safe") == [(1, "superseded"), (2, "failed"), (3, "deployed")]
    assert kubectl.get("configmap safe").data.fault == "none"
    assert ("use --rollback-on-failure" in atomic.stderr) == (versions["helm"].major >= 4)

    demo("helm create thu && helm install thu ./thu --set replicaCount=0")
    demo(killed_midway("--wait") if control else f"{STUCK} --wait --timeout 2s", check=False)
    without_atomic = demo.show(f"{STATUS}  # timed out, without --atomic").stdout

    if not as_written("pending-upgrade" in without_atomic):
        assert without_atomic == "STATUS: failed\n"
        demo("helm upgrade thu ./thu --set replicaCount=0")
        demo(killed_midway("--atomic"))
        with_atomic = demo.show(f"{STATUS}  # killed, with --atomic").stdout
        assert with_atomic == "STATUS: pending-upgrade\n"
        helm("rollback thu")
        assert helm.status("thu") == "deployed"


@claim(
    "A release that is pending-upgrade cannot be upgraded again.",
    section=COMMANDS,
    needs=["api"],
    control=Control("Helm gets SIGTERM, and so can record a failure", fails_on="helm.fails("),
)
def test_pending_upgrade_blocks(helm, wait, control):
    helm("install thu ./fragile")
    with helm.background("upgrade thu ./fragile --set fault=stuck --wait --timeout 5m") as job:
        wait.exists("deployments", "thu")
        job.send(signal.SIGTERM if control else signal.SIGKILL)
        job.finish()

    refusal = helm.fails("upgrade thu ./fragile --set fault=none").stderr

    assert "another operation (install/upgrade/rollback) is in progress" in refusal
    assert helm.history("thu") == [(1, "deployed"), (2, "pending-upgrade")]
    helm("rollback thu 1")  # the way out
    helm("upgrade thu ./fragile --set fault=none")
    assert helm.status("thu") == "deployed"

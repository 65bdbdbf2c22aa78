"""The lesson's stalled rollout, with a failed attempt to mend it on top."""

from kindlab.learn import Solution, Work, Workshop, expect, task, tr

from ..lesson import NO_SUCH_IMAGE, V29, new_version
from .commands import Commands
from .deployments import (
    by_number,
    container,
    expect_replicas,
    expect_rolled_out,
    history,
    is_nginx,
    revision,
)
from .scenes import running_vitrine

MISTYPED_IMAGE = "nginx:1.30-alpin"
REPLICAS = 4


@task(
    "Rescue a stalled rollout",
    brief="""
        In the namespace {namespace}, an update of the Deployment `vitrine` has stalled, and a first
        attempt to mend it has not helped. Find out why. Then go back, or forward, to any nginx
        image that works, so that the rollout finishes with at least 4 pods that stay up. The old
        pods are still serving: do not delete the Deployment.
    """,
    hints=[
        "The cause is in the new pods: `kubectl get pods -n {namespace}`, then describe one.",
        "Kubernetes never rolls back by itself, and a plain undo goes back only one revision. "
        "`kubectl get rs -o wide -n {namespace}` shows which image still has ready pods.",
        "Find that revision with `kubectl rollout history deployment/vitrine -n {namespace}`, and "
        "give its number to `kubectl rollout undo --to-revision`.",
    ],
    namespace="ch19",
)
def rescue(work: Work) -> None:
    vitrine = work.get("deployment", "vitrine", look=work.start_again)
    expect(
        vitrine.metadata.uid == work.facts["uid"],
        tr("the same Deployment vitrine, changed in place"),
        found=tr("a new one: deleting the old one stopped its pods and threw its history away"),
        look=work.start_again,
    )
    expect_replicas(
        vitrine,
        REPLICAS,
        look=tr("Scaling down hides the failing pods, and mends nothing. Scale it up again."),
    )
    image, namespace = container(vitrine).image, work.namespace
    expect(
        image != NO_SUCH_IMAGE,
        tr("a template whose image exists"),
        found=tr("{image}, the update that stalled in the first place", image=image),
        look=tr(
            "A plain undo goes back one revision, whether it worked or not. See --to-revision."
        ),
    )
    expect(
        image != MISTYPED_IMAGE,
        tr("a template whose pods can start"),
        found=tr("the template that stalled, from which every new pod is made"),
        look=tr(
            "Run `kubectl get pods -n {namespace}`, then describe one that is not ready.",
            namespace=namespace,
        ),
    )
    expect(
        is_nginx(image),
        tr("an nginx image"),
        found=image,
        look=tr(
            "`kubectl get rs -o wide -n {namespace}` shows the one that worked.",
            namespace=namespace,
        ),
    )
    expect_rolled_out(work, vitrine)


@rescue.scene
def _(shop: Workshop) -> dict[str, str]:
    facts = running_vitrine(shop, REPLICAS)
    for image, cause in ((NO_SUCH_IMAGE, tr("update nginx")), (MISTYPED_IMAGE, tr("fix the tag"))):
        # One patch, so that the cause does not land on the revision before.
        metadata = {"annotations": {"kubernetes.io/change-cause": cause}}
        shop.kubectl.patch("deployment vitrine", {"metadata": metadata, **new_version(image=image)})
        vitrine = shop.wait.observed("deployment", "vitrine")
    shop.wait.until(
        tr("the rollout has stalled"),
        lambda: [each.spec.replicas for each in history(shop, vitrine)],
        equals=[3, 0, 2],
    )
    return facts


@rescue.solution
def _(shop: Workshop) -> Solution:
    why = tr(
        "Revisions 2 and 3 both name an image that does not exist, so a plain undo only swaps one "
        "for the other. Going back to the first keeps the pods that still serve. Setting an image "
        "that exists would do as well."
    )
    commands = Commands(shop, "vitrine")
    if not (vitrine := commands.found) or vitrine.metadata.uid != shop.facts["uid"]:
        afresh = tr(
            "The Deployment to rescue has been deleted. {start_again} Then run `kubectl rollout "
            "undo deployment/vitrine -n {namespace} --to-revision=1`.",
            start_again=shop.start_again,
            namespace=shop.namespace,
        )
        return Solution(f"{why}\n{afresh}")
    commands.resume_if_paused()  # a paused Deployment refuses an undo
    commands.scale_up_to(REPLICAS)
    if not (first := by_number(history(shop, vitrine)).get(1)):
        commands.set_image(V29)
    elif first.spec.template.spec != vitrine.spec.template.spec:
        commands.add("rollout undo", f"--to-revision={revision(first)}")
    commands.wait()
    return Solution(why, commands=commands)

"""Tasks that the lesson's own `vitrine` cannot prove, since it ends up the same either way."""

import re

from kindlab import from_yaml
from kindlab.learn import Solution, expect, task

from ..lesson import NO_SUCH_IMAGE, V29, V30
from .deployments import (
    Commands,
    container,
    expect_not_paused,
    expect_original,
    expect_rolled_out,
    history,
    numbers,
    revision,
    version,
)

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
def rescue(work):
    vitrine = work.get("deployment", "vitrine", look=work.start_again)
    expect_original(work, vitrine)
    expect(
        vitrine.spec.replicas >= REPLICAS,
        f"at least {REPLICAS} replicas",
        found=str(vitrine.spec.replicas),
        look="Scaling down hides the failing pods, and mends nothing. Scale it up again.",
    )
    image = container(vitrine).image
    expect(
        image != NO_SUCH_IMAGE,
        "a template whose image exists",
        found=f"{image}, the update that stalled in the first place",
        look="A plain undo goes back one revision, whether it worked or not. See --to-revision.",
    )
    expect(
        image != MISTYPED_IMAGE,
        "a template whose pods can start",
        found="the template that stalled, from which every new pod is made, even if you delete it",
        look=f"`kubectl get pods -n {work.namespace}`, then describe one that is not ready.",
    )
    expect(
        re.match(r"(.*/)?nginx([:@]|$)", image),
        "an nginx image",
        found=image,
        look=f"`kubectl get rs -o wide -n {work.namespace}` shows the one that worked.",
    )
    expect_not_paused(work, vitrine)
    expect_rolled_out(work, vitrine)


@rescue.scene
def _(shop):
    facts = _running_vitrine(shop, REPLICAS)
    for image, cause in ((NO_SUCH_IMAGE, "update nginx"), (MISTYPED_IMAGE, "fix the tag")):
        # One patch, so that the cause does not land on the revision before.
        template = {"spec": {"containers": [{"name": "nginx", "image": image}]}}
        metadata = {"annotations": {"kubernetes.io/change-cause": cause}}
        patch = {"metadata": metadata, "spec": {"template": template}}
        shop.kubectl.patch("deployment vitrine", patch)
        vitrine = shop.wait.observed("deployment", "vitrine")
    shop.wait.until(
        "the rollout has stalled",
        lambda: [each.spec.replicas for each in history(shop, vitrine)],
        equals=[3, 0, 2],
    )
    return facts


@rescue.solution
def _(shop):
    commands = _in_the_scene(shop)
    commands.resume_if_paused()  # a paused Deployment refuses an undo
    commands.scale_up_to(REPLICAS)
    if first := [each for each in history(shop, commands.found) if 1 in numbers(each)]:
        commands.add("rollout undo", f"--to-revision={revision(first[0])}")
    else:
        commands.set_image(V29)
    commands.wait()
    return Solution(
        "Revisions 2 and 3 both name an image that does not exist, so a plain undo only swaps one "
        "for the other. Going back to the first keeps the pods that still serve. Setting an image "
        "that exists would do as well.",
        commands=commands,
    )


@task(
    "Make two changes in one rollout",
    brief="""
        In the namespace {namespace}, the Deployment `vitrine` is at revision 1. Give it the image
        nginx:1.30-alpine and the environment variable MESSAGE=bonjour in a single rollout, so that
        revision 2 carries both. Keep the Deployment, leave it unpaused, and let the rollout finish
        with pods that stay up.
    """,
    hints=[
        "Each change to the template starts a rollout at once, unless something holds it back.",
        "A paused Deployment records changes to its template, and acts on them when it is resumed.",
        "On deployment/vitrine, with -n {namespace}: `kubectl rollout pause`, `kubectl set image`, "
        "`kubectl set env`, then `kubectl rollout resume`.",
    ],
    namespace="ch19",
)
def batch(work):
    vitrine = work.get("deployment", "vitrine", look=work.start_again)
    expect_original(work, vitrine)
    _expect_no_lone_change(work, vitrine)
    expect(
        _has_both(vitrine),
        "nginx 1.30 and MESSAGE=bonjour in the template",
        found=_described(vitrine),
        look="Pause the Deployment before you change its template.",
    )
    expect_not_paused(work, vitrine)
    expect_rolled_out(work, vitrine)


@batch.scene
def _(shop):
    return _running_vitrine(shop, replicas=1)


@batch.solution
def _(shop):
    commands = _in_the_scene(shop)
    _expect_no_lone_change(shop, commands.found)
    commands.scale_up_to(1)
    if not commands.found.spec.get("paused"):
        commands.add("rollout pause")
    commands.set_image(V30)
    commands.add("set env", "MESSAGE=bonjour")
    commands.add("rollout resume")
    commands.wait()
    return Solution(
        "While it is paused, the Deployment makes no ReplicaSet. On resuming it makes one, for the "
        "template as it then is. One patch or one apply with both changes would do as well.",
        commands=commands,
    )


def _running_vitrine(shop, replicas):
    (vitrine,) = from_yaml((shop.manifests / "vitrine.yaml").read_text())
    vitrine.spec.update(replicas=replicas, minReadySeconds=0)
    shop.api.create("deployments", vitrine)
    shop.kubectl("rollout status deployment/vitrine --timeout=3m")
    return {"uid": shop.api.get("deployment", "vitrine").metadata.uid}


def _in_the_scene(shop):
    expect_original(shop, shop.get("deployment", "vitrine", look=shop.start_again))
    return Commands(shop, "vitrine")


def _expect_no_lone_change(work, vitrine):
    for each in history(work, vitrine):
        expect(
            2 not in numbers(each) or _has_both(each),
            "both changes in revision 2",
            found=f"revision 2 was rolled out with {_described(each)}",
            look=f"Pause before the first change. {work.start_again}",
        )


def _message(item):
    return {each.name: each.get("value") for each in container(item).get("env", [])}.get("MESSAGE")


def _has_both(item):
    return (version(item), _message(item)) == ("1.30", "bonjour")


def _described(item):
    message = _message(item)
    return f"{container(item).image} and {f'MESSAGE={message}' if message else 'no MESSAGE'}"

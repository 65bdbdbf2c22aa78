"""Exercise 1."""

from kindlab.learn import Solution, expect, task

from ..lesson import V28, V29, V30
from .deployments import (
    Commands,
    annotation,
    container,
    expect_not_paused,
    expect_rolled_out,
    history,
    numbers,
    revision,
    version,
)

CAUSE = "kubernetes.io/change-cause"
IMAGES = {"1.28": V28, "1.29": V29, "1.30": V30}


@task(
    "Go back to an earlier revision",
    brief="""
        In the namespace {namespace}, create the Deployment `revs` on nginx 1.28
        (nginx:1.28-alpine). Update it to 1.29, then to 1.30, and note each version in the
        annotation kubernetes.io/change-cause. Then go back to 1.28, and let that rollout finish
        with pods that stay up. In the end `kubectl rollout history` must list all three, each
        with a cause that names its own version. See what became of revision 1.
    """,
    hints=[
        "The Deployment's change-cause is copied to whichever ReplicaSet is current.",
        "So set the image first, and annotate afterwards, with --overwrite.",
        "`kubectl rollout undo deployment/revs -n {namespace} --to-revision=1` brings back both "
        "the template and its cause.",
    ],
    namespace="ch19",
)
def revisions(work):
    revs = work.get("deployment", "revs")
    expect_not_paused(work, revs)
    replica_sets = history(work, revs)
    shown = f"`kubectl rollout history deployment/revs -n {work.namespace}`"
    course = _course(replica_sets)
    expect(
        _in_order(IMAGES, course),
        "revisions on nginx 1.28, 1.29 and 1.30, in that order",
        found=", ".join(course) or "none",
        look="Update the same Deployment each time, with `kubectl set image`.",
    )
    is_one_back = course[-2:] == ["1.30", "1.29"]
    expect(
        version(revs) == "1.28",
        "revs back on nginx 1.28",
        found=container(revs).image + (": a plain undo goes back only one" if is_one_back else ""),
        look=f"Find its number with {shown}, and give it to `kubectl rollout undo --to-revision`.",
    )
    expect_rolled_out(work, revs)
    for wanted in IMAGES:
        *_, latest = candidates = [each for each in replica_sets if version(each) == wanted]
        cause = annotation(latest, CAUSE)
        expect(
            any(wanted in annotation(each, CAUSE) for each in candidates),
            f"a change-cause that names {wanted} on the revision that runs it",
            found=f"revision {revision(latest)} " + (f"says {cause!r}" if cause else "has none"),
            look="The Deployment's cause is copied to the current revision: annotate after each "
            "`set image`, not before. Only `rollout undo` brings an old cause back. To mend it: "
            f"`kubectl annotate {'deployment/revs' if wanted == '1.28' else _named(latest)} "
            f"-n {work.namespace} --overwrite {CAUSE}='version {wanted}'`",
        )


@revisions.solution
def _(shop):
    commands = Commands(shop, "revs")

    def note(wanted):
        commands.add("annotate", f"--overwrite {CAUSE}='version {wanted}'")
        commands.wait()

    commands.resume_if_paused()
    commands.scale_up_to(1)
    for wanted, image in IMAGES.items():
        if wanted == "1.28" and not commands.found:
            commands.append(f"kubectl create deployment revs -n {shop.namespace} --image={image}")
        else:
            commands.set_image(image)
        note(wanted)
    if commands.found:  # the number that 1.28 will have depends on what went before
        commands.set_image(V28)
        note("1.28")
    else:
        commands.add("rollout undo", "--to-revision=1")
        commands.wait()
    return Solution(
        "Going back reuses the ReplicaSet of 1.28 under the next number, so revision 1 leaves the "
        "list. `kubectl rollout undo` brings its cause back with it. `set image` does not, and "
        "needs one more annotation.",
        commands=commands,
    )


def _course(replica_sets):
    """The version of each revision that there has been, as far as the ReplicaSets remember."""
    ran = {n: version(r) or container(r).image for r in replica_sets for n in numbers(r)}
    return [ran[number] for number in sorted(ran)]


def _in_order(wanted, course):
    remaining = iter(course)
    return all(each in remaining for each in wanted)


def _named(replica_set):
    return f"rs/{replica_set.metadata.name}"

"""Exercise 1."""

import re
from collections.abc import Iterable, Sequence

from kindlab import Fields
from kindlab.learn import Solution, Unsolved, Work, Workshop, expect, task, tr

from ..lesson import V28, V29, V30
from .commands import Commands
from .deployments import (
    annotation,
    by_number,
    container,
    expect_not_paused,
    expect_rolled_out,
    listed,
    revision,
    version,
)
from .evidence import Evidence, lost, never_ran

CAUSE = "kubernetes.io/change-cause"
IMAGES = {"1.28": V28, "1.29": V29, "1.30": V30}


@task(
    "Go back to an earlier revision",
    brief="""
        In the namespace {namespace}, create the Deployment `revs` on nginx 1.28
        (nginx:1.28-alpine). Update it to 1.29, then to 1.30, and wait each time until the new pod
        runs. Note each version in the annotation kubernetes.io/change-cause. Then go back to 1.28,
        and let that rollout finish with pods that stay up. In the end `kubectl rollout history`
        must list all three, each with a cause of its own that names its version. See what became
        of revision 1. Check within the hour: after that, the cluster forgets which pods it ran.
    """,
    hints=[
        "The Deployment's change-cause is copied to whichever ReplicaSet is current.",
        "So set the image first, and annotate afterwards, with --overwrite.",
        "`kubectl rollout undo deployment/revs -n {namespace} --to-revision=1` brings back both "
        "the template and its cause.",
    ],
    namespace="ch19",
)
def revisions(work: Work) -> None:
    revs = work.get("deployment", "revs")
    expect_not_paused(work, revs)
    evidence = Evidence(work, revs)
    course = list(by_number(evidence.replica_sets).values())
    expect(
        _is_in_order(course),
        tr("revisions on nginx 1.28, 1.29 and 1.30, in that order"),
        found=listed(course),
        look=tr("Update the same Deployment each time, with `kubectl set image`."),
    )
    image = container(revs).image
    is_one_back = [version(each) for each in course[-2:]] == ["1.30", "1.29"]
    expect(
        version(revs) == "1.28",
        tr("revs back on nginx 1.28"),
        found=tr("{image}: a plain undo goes back only one revision", image=image)
        if is_one_back
        else image,
        look=tr(
            "Find its number with `kubectl rollout history deployment/revs -n {namespace}`, and "
            "give it to `kubectl rollout undo --to-revision`.",
            namespace=work.namespace,
        ),
    )
    expect_rolled_out(work, revs)
    # The first pod may have been replaced before it started, but its image is running now.
    proven = [each for each in course if container(each).image == image or evidence.has_run(each)]
    _expect_proven(evidence, course, proven)
    _expect_causes(work, proven)


@revisions.solution
def _(shop: Workshop) -> Solution:
    commands = Commands(shop, "revs")

    def note(wanted: str) -> None:
        commands.add("annotate", f"--overwrite {CAUSE}='version {wanted}'")
        commands.wait()

    commands.resume_if_paused()
    commands.scale_up_to(1)
    commands.raise_to("revisionHistoryLimit", len(IMAGES))
    for wanted, image in IMAGES.items():
        if wanted == "1.28" and not commands.found:
            commands.create(image)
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
        tr(
            "Going back reuses the ReplicaSet of 1.28 under the next number, so revision 1 leaves "
            "the list. `kubectl rollout undo` brings its cause back with it. `set image` does "
            "not, and needs one more annotation."
        ),
        commands=commands,
    )


def _is_in_order(course: Iterable[Fields]) -> bool:
    remaining = map(version, course)
    return all(wanted in remaining for wanted in IMAGES)


def _expect_proven(evidence: Evidence, course: Sequence[Fields], proven: Sequence[Fields]) -> None:
    if _is_in_order(proven):
        return
    again = tr(
        "Go through 1.29, 1.30 and 1.28 again, and wait each time with `kubectl rollout status`."
    )
    doubtful = [each for each in course if each not in proven and version(each) in IMAGES]
    refuted = [each for each in doubtful if not evidence.is_lost(each)]
    if _is_in_order(each for each in course if each not in refuted):
        raise lost(str(next(version(each) for each in doubtful if each not in refuted)), again)
    found = never_ran(refuted[0])
    raise Unsolved(tr("pods that ran nginx 1.28, 1.29 and 1.30, in that order"), found, again)


def _expect_causes(work: Work, proven: Sequence[Fields]) -> None:
    taken: list[str] = []
    for wanted in IMAGES:
        *_, latest = candidates = [each for each in proven if version(each) == wanted]
        names_it = re.compile(rf"(?<!\d){re.escape(wanted)}(?!\d)").search
        causes = [annotation(each, CAUSE) for each in reversed(candidates)]
        if own := [cause for cause in causes if names_it(cause) and cause not in taken]:
            taken.append(own[0])
            continue
        number = revision(latest)
        if not causes[0]:
            found = tr("revision {number} has none", number=number)
        elif names_it(causes[0]):
            found = tr("revision {number} has the same cause as another version", number=number)
        else:
            found = tr("revision {number} says '{cause}'", number=number, cause=causes[0][:200])
        target = "deployment/revs" if wanted == "1.28" else f"rs/{latest.metadata.name}"
        raise Unsolved(
            tr("a change-cause that names {version} on the revision that ran it", version=wanted),
            found,
            tr(
                "The Deployment's cause is copied to the current revision: annotate after each "
                "`set image`, not before. Only `rollout undo` brings an old cause back. To mend "
                "it: `{command}`",
                command=f"kubectl annotate {target} -n {work.namespace} --overwrite "
                f"{CAUSE}='version {wanted}'",
            ),
        )

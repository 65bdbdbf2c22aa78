"""The lesson goes on to roll `vitrine` back and forth, stall it, pause it and scale it to 10.

None of that undoes these tasks, so they are judged by what it has run, not by its template.
"""

from math import inf

from kindlab import Fields
from kindlab.learn import Solution, Unsolved, Work, Workshop, expect, task, tr

from ..lesson import V29, V30
from .commands import HISTORY_LIMIT, Commands
from .deployments import (
    available,
    by_number,
    container,
    expect_replicas,
    expect_rolled_out,
    listed,
    numbers,
    version,
)
from .evidence import Evidence, lost, never_ran

REPLICAS, MIN_READY_SECONDS = 4, 5
IMAGES = {"1.29": V29, "1.30": V30}


@task(
    "Deploy vitrine",
    brief="""
        In the namespace {namespace}, create the Deployment `vitrine` as in the lesson, whose
        manifest is vitrine.yaml: at least 4 replicas of nginx:1.29-alpine, with a minReadySeconds
        of at least 5. Wait until its pods are available and stay up. The rest of the lesson does
        not undo this task.
    """,
    hints=[
        "A Deployment has a ReplicaSet's three fields: replicas, a selector and a pod template.",
        "minReadySeconds stands beside replicas, in the Deployment's spec and not in the pod's.",
        "Run `kubectl create namespace {namespace}` if you have not yet, and `kubectl apply -n "
        "{namespace} -f vitrine.yaml`. Wait with `kubectl rollout status deployment/vitrine -n "
        "{namespace}`.",
    ],
    namespace="ch19",
    files=["vitrine.yaml"],
)
def deploy(work: Work) -> None:
    vitrine = _vitrine(work)
    expect(
        vitrine.spec.get("minReadySeconds", 0) >= MIN_READY_SECONDS,
        tr("a minReadySeconds of at least {seconds}", seconds=MIN_READY_SECONDS),
        found=str(vitrine.spec.get("minReadySeconds") or tr("0, so a pod is available once ready")),
        look=tr("It goes in the Deployment's spec, beside replicas."),
    )
    _expect_finished(work, vitrine, Evidence(work, vitrine), "1.29")


@deploy.solution
def _(shop: Workshop) -> Solution:
    commands = Commands(shop, "vitrine")
    return Solution(
        tr(
            "The Deployment makes a ReplicaSet, which makes the pods. Each counts as available "
            "once it has been ready for minReadySeconds."
        ),
        files=_deploy(shop, commands),
        commands=commands,
    )


@task(
    "Update vitrine",
    brief="""
        Update `vitrine`, in the namespace {namespace}, from pods that run nginx:1.29-alpine to
        nginx:1.30-alpine, and let the rollout finish with at least 4 pods that stay up. Keep the
        Deployment and its old ReplicaSet: its history must show both versions. To see each step,
        run `kindlab follow vitrine -n {namespace}` in another terminal, which is also what
        suivre.sh does. The rest of the lesson does not undo this task, but check it within the
        hour: after that, the cluster forgets which pods it ran.
    """,
    hints=[
        "Any change to the pod template starts a rollout. Nothing has to be deleted.",
        "`kubectl set image` takes CONTAINER=IMAGE, and the lesson's container is called nginx.",
        f"Run `kubectl set image deployment/vitrine -n {{namespace}} nginx={V30}`, and wait with "
        "`kubectl rollout status deployment/vitrine -n {namespace}`.",
    ],
    namespace="ch19",
    files=["vitrine.yaml", "suivre.sh"],
)
def update(work: Work) -> None:
    vitrine = _vitrine(work)
    evidence = Evidence(work, vitrine)
    _expect_finished(work, vitrine, evidence, "1.30")
    again = tr("Roll out 1.29, then 1.30, and let each rollout finish.")
    if not _has_started_from_1_29(evidence):
        if evidence.may_be_lost("1.29") and not evidence.runs("1.29"):
            raise lost("1.29", again)
        raise Unsolved(
            tr("pods that ran nginx 1.29 before the update"),
            _revisions(evidence),
            again
            if evidence.on("1.29") or evidence.has_gaps
            else tr(
                "A Deployment that is deleted and made again is not updated: its pods all stop, "
                "and there is no revision to go back to. Roll out 1.29, then 1.30."
            ),
        )
    expect(
        _has_kept_history(evidence),
        tr("a history that shows both versions"),
        found=_revisions(evidence),
        look=tr(
            "An old ReplicaSet is the revision to go back to. Do not delete it, and leave "
            "revisionHistoryLimit at {count} or more. Roll out 1.29, then 1.30.",
            count=HISTORY_LIMIT,
        ),
    )
    if evidence.is_complete:
        first = min((run.started for run in evidence.runs("1.29")), default=-inf)
        _expect_finished(work, vitrine, evidence, "1.30", after=first)


@update.solution
def _(shop: Workshop) -> Solution:
    commands, files = Commands(shop, "vitrine"), {}
    commands.raise_to("revisionHistoryLimit", HISTORY_LIMIT)
    evidence = commands.found and Evidence(shop, commands.found)
    if evidence and any(
        each.spec.replicas and evidence.has_run(each) for each in evidence.on("1.29")
    ):
        commands.scale_up_to(REPLICAS)
        commands.set_image(V30)
        commands.resume_if_paused()
    else:
        files = _deploy(shop, commands)
        commands.set_image(V30)
    commands.wait()
    return Solution(
        tr(
            "A new template gets a new ReplicaSet, which grows while the old one shrinks. The old "
            "one stays, with no pods, as the revision to go back to."
        ),
        files=files,
        commands=commands,
    )


def _vitrine(work: Work) -> Fields:
    vitrine = work.get("deployment", "vitrine")
    expect_replicas(vitrine, REPLICAS, look=tr("Set spec.replicas, or use `kubectl scale`."))
    return vitrine


def _expect_finished(
    work: Work, vitrine: Fields, evidence: Evidence, wanted: str, after: float = -inf
) -> None:
    has_finished = evidence.has_finished(wanted, REPLICAS, after=after)
    if has_finished and available(vitrine):
        return
    if has_finished or version(vitrine) == wanted:
        expect_rolled_out(work, vitrine)
        return
    roll_out = tr(
        "Run `kubectl set image deployment/vitrine -n {namespace} {container}={image}`, and let "
        "the rollout finish.",
        namespace=work.namespace,
        container=container(vitrine).name,
        image=IMAGES[wanted],
    )
    if evidence.may_be_lost(wanted):
        raise lost(wanted, roll_out)
    if not (asked := evidence.on(wanted)):
        found = _revisions(evidence)
    elif evidence.runs(wanted):
        found = tr("its rollout was interrupted, or had fewer pods")
    else:
        found = never_ran(asked[-1])
    expected = tr(
        "a finished rollout of nginx {version}, with at least {count} pods",
        version=wanted,
        count=REPLICAS,
    )
    raise Unsolved(expected, found, roll_out)


def _has_started_from_1_29(evidence: Evidence) -> bool:
    course = by_number(evidence.replica_sets)
    last = max((max(numbers(each)) for each in evidence.on("1.30")), default=inf)
    before = [each for number, each in course.items() if number < last and version(each) == "1.29"]
    # The update is proven apart. Where it began, the lesson's very image is enough once the
    # events have gone, or this task would lapse while 1.30 is still running.
    return any(
        evidence.has_run(each) or (evidence.is_lost(each) and container(each).image == V29)
        for each in before
    ) or (evidence.has_gaps and bool(evidence.runs("1.29")))


def _has_kept_history(evidence: Evidence) -> bool:
    """Once the history is full, Kubernetes itself removes the oldest revisions."""
    return all(map(evidence.on, IMAGES)) or len(evidence.replica_sets) > HISTORY_LIMIT


def _revisions(evidence: Evidence) -> str:
    return tr("these revisions: {revisions}", revisions=listed(evidence.replica_sets))


def _deploy(shop: Workshop, commands: Commands) -> dict[str, str]:
    """Adds the commands, and returns the files that they need."""
    files = {}
    if vitrine := commands.found:
        # Not the manifest: its selector may differ from theirs, which cannot be changed.
        commands.scale_up_to(REPLICAS)
        commands.raise_to("minReadySeconds", MIN_READY_SECONDS)
        if container(vitrine).image != V29:
            commands.set_image(V29)
        commands.resume_if_paused()
    else:
        files["vitrine.yaml"] = (shop.manifests / "vitrine.yaml").read_text()
        commands.append(f"kubectl apply -n {shop.namespace} -f vitrine.yaml")
    commands.wait()
    return files

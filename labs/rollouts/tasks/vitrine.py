"""The lesson goes on to roll `vitrine` back and forth, stall it, pause it and scale it to 10.

None of that undoes these tasks, so they are judged by its history more than by its template.
"""

from kindlab.learn import Solution, expect, task

from ..lesson import V29, V30
from .deployments import (
    Commands,
    available,
    container,
    expect_not_paused,
    expect_rolled_out,
    expect_steady,
    history,
    listed,
    version,
)

REPLICAS, MIN_READY_SECONDS, HISTORY_LIMIT = 4, 5, 5
VERSIONS = {"1.29", "1.30"}


@task(
    "Deploy vitrine",
    brief="""
        In the namespace {namespace}, create the Deployment `vitrine` as in the lesson: at least 4
        replicas of nginx:1.29-alpine, with a minReadySeconds of at least 5. Wait until its pods
        are available and stay up. The rest of the lesson does not undo this task.
    """,
    hints=[
        "A Deployment has a ReplicaSet's three fields: replicas, a selector and a pod template.",
        "minReadySeconds stands beside replicas, in the Deployment's spec and not in the pod's.",
        "Save the lesson's manifest, `kubectl apply -n {namespace} -f vitrine.yaml`, and wait with "
        "`kubectl rollout status deployment/vitrine -n {namespace}`.",
    ],
    namespace="ch19",
)
def deploy(work):
    vitrine = _vitrine(work)
    expect(
        vitrine.spec.get("minReadySeconds", 0) >= MIN_READY_SECONDS,
        f"a minReadySeconds of at least {MIN_READY_SECONDS}",
        found=str(vitrine.spec.get("minReadySeconds", "none, so a pod is available once ready")),
        look="It goes in the Deployment's spec, beside replicas.",
    )
    replica_sets = history(work, vitrine)
    _expect_revision("1.29", replica_sets, f"The lesson starts from {V29}.")
    _expect_settled(work, vitrine, replica_sets)


@deploy.solution
def _(shop):
    commands = Commands(shop, "vitrine")
    return Solution(
        "The Deployment makes a ReplicaSet, which makes the pods. Each counts as available once "
        "it has been ready for minReadySeconds.",
        files=_deploy(shop, commands),
        commands=commands,
    )


@task(
    "Update vitrine",
    brief="""
        Update `vitrine`, in the namespace {namespace}, from nginx:1.29-alpine to nginx:1.30-alpine,
        and let the rollout finish with at least 4 pods that stay up. Keep the Deployment and its
        old ReplicaSet: its history must show both versions. To see each step, run `kindlab follow
        vitrine -n {namespace}` in another terminal. The rest of the lesson does not undo this task.
    """,
    hints=[
        "Any change to the pod template starts a rollout. Nothing has to be deleted.",
        "`kubectl set image` takes CONTAINER=IMAGE, and the lesson's container is called nginx.",
        f"`kubectl set image deployment/vitrine -n {{namespace}} nginx={V30}`",
    ],
    namespace="ch19",
)
def update(work):
    vitrine = _vitrine(work)
    replica_sets = history(work, vitrine)
    if not _has_run("1.30", replica_sets):
        expect_not_paused(work, vitrine)
    _expect_revision("1.30", replica_sets, f"Set the image in the Deployment's template to {V30}.")
    _expect_revision(
        "1.29",
        replica_sets,
        "A Deployment that is deleted and made again is not updated: its pods all stop, and there "
        "is no revision to go back to. Roll out 1.29, then 1.30.",
    )
    _expect_settled(work, vitrine, replica_sets)


@update.solution
def _(shop):
    commands, files = Commands(shop, "vitrine"), {}
    if commands.found and _has_run("1.29", history(shop, commands.found)):
        commands.scale_up_to(REPLICAS)
        commands.set_image(V30)
        commands.resume_if_paused()
    else:
        files = _deploy(shop, commands)
        commands.set_image(V30)
    commands.wait()
    return Solution(
        "A new template gets a new ReplicaSet, which grows while the old one shrinks. The old one "
        "stays, with no pods, as the revision to go back to.",
        files=files,
        commands=commands,
    )


def _vitrine(work):
    vitrine = work.get("deployment", "vitrine")
    expect(
        vitrine.spec.replicas >= REPLICAS,
        f"at least {REPLICAS} replicas",
        found=str(vitrine.spec.replicas),
        look="Set spec.replicas, or use `kubectl scale`.",
    )
    return vitrine


def _has_run(wanted, replica_sets):
    # Once the history is full, Kubernetes forgets the oldest revisions, and the proof with them.
    return wanted in map(version, replica_sets) or len(replica_sets) > HISTORY_LIMIT


def _expect_revision(wanted, replica_sets, look):
    expect(
        _has_run(wanted, replica_sets),
        f"a revision of vitrine on nginx {wanted}",
        found=f"the revisions {listed(replica_sets)}",
        look=look,
    )


def _expect_settled(work, vitrine, replica_sets):
    """Rolled out, or held on one good version by the lesson's pause or its missing image."""
    good = [each for each in replica_sets if version(each) in VERSIONS and each.spec.replicas]
    is_held = vitrine.spec.get("paused") or version(vitrine) not in VERSIONS
    if is_held and len(good) == 1 and available(good[0]) == good[0].spec.replicas:
        expect_steady(work, vitrine, good)
    else:
        expect_not_paused(work, vitrine)
        expect_rolled_out(work, vitrine)


def _deploy(shop, commands):
    """Adds the commands, and returns the files that they need."""
    files = {}
    if vitrine := commands.found:
        # Not the manifest: its selector may differ from theirs, which cannot be changed.
        commands.scale_up_to(REPLICAS)
        if vitrine.spec.get("minReadySeconds", 0) < MIN_READY_SECONDS:
            commands.add("patch", f"""-p '{{"spec":{{"minReadySeconds":{MIN_READY_SECONDS}}}}}'""")
        if container(vitrine).image != V29:
            commands.set_image(V29)
        commands.resume_if_paused()
    else:
        files["vitrine.yaml"] = (shop.manifests / "vitrine.yaml").read_text()
        commands.append(f"kubectl apply -n {shop.namespace} -f vitrine.yaml")
    commands.wait()
    return files

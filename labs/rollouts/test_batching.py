"""Several changes in one rollout, and a rollout with no change."""

from datetime import datetime

from kindlab import Control, claim, names

from .lesson import BATCHING, NO_SUCH_IMAGE, V29, V30


@claim(
    "While a Deployment is paused, changes to its template start nothing. On resuming, one new "
    "ReplicaSet carries them all, as revision 10.",
    section=BATCHING,
    needs=["pods"],
    control=Control("it is not paused", fails_on="len(paused.states[-1].replica_sets) == 3"),
)
def test_pause_batches_changes(
    kubectl, wait, deploy, revise, rolled_out, history, record, evidence, at_least, control
):
    deploy(replicas=0)
    revise(V30, V29, V30, V29, V30, NO_SUCH_IMAGE, V30)  # the lesson's revisions 2 to 8
    kubectl(f"scale deployment/vitrine --replicas={at_least(1)}")
    rolled_out()
    before = names(kubectl.get("rs"))

    with record("vitrine", "Two changes while paused") as paused:
        if not control:
            kubectl("rollout pause deployment/vitrine")
        revise(V29)
        kubectl("set env deployment/vitrine MESSAGE=bonjour")
        wait.observed("deployment", "vitrine")
    assert len(paused.states[-1].replica_sets) == 3
    assert paused.desired(V29, V30, NO_SUCH_IMAGE) == [(0, at_least(1), 0)]

    kubectl("rollout resume deployment/vitrine")
    rolled_out()

    (new,) = set(names(kubectl.get("rs"))) - set(before)
    tenth = " ".join(kubectl("rollout history deployment/vitrine --revision=10").stdout.split())
    assert f"pod-template-hash={new.removeprefix('vitrine-')}" in tenth
    assert f"Image: {V29}" in tenth
    assert "MESSAGE: bonjour" in tenth
    assert list(history()) == [7, 8, 9, 10]
    evidence.figure("hash", new.removeprefix("vitrine-"))
    evidence.note("9 never ran: between the two changes, the template was that of an old revision.")


@claim(
    "rollout restart replaces every pod, and changes nothing in the template but a dated "
    "annotation, kubectl.kubernetes.io/restartedAt.",
    section=BATCHING,
    needs=["pods"],
    control=Control("the Deployment itself is annotated instead", fails_on="survivors == set()"),
)
def test_rollout_restart(kubectl, wait, deploy, rolled_out, control):
    old_pods = deploy(replicas=2)
    before = kubectl.get("deployment vitrine").spec.template

    annotate = "annotate deployment vitrine kubectl.kubernetes.io/restartedAt=now"
    kubectl(annotate if control else "rollout restart deployment/vitrine")
    rolled_out()

    survivors = set(names(wait.ready_pods(2))) & set(names(old_pods))
    assert survivors == set()
    after = kubectl.get("deployment vitrine").spec.template
    ((key, date),) = after.metadata.pop("annotations").items()
    assert key == "kubectl.kubernetes.io/restartedAt"
    assert datetime.fromisoformat(date).tzinfo
    assert after == before

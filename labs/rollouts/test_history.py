"""Revisions and rollbacks. History lives on ReplicaSets, so much of it needs no pod."""

from kindlab import Control, claim, names

from .lesson import DEPLOYMENT, EXERCISES, HISTORY, ROLLING, TUNING, V28, V29, V30, image_of, table

CAUSE = "retour en 1.29, stratégie Recreate"
# As the source of kubectl 1.36 words it. The lesson's copy has a shorter ending.
APPLY_WARNING = (
    "Warning: resource deployments/vitrine was previously managed with 'kubectl apply'. Rolling "
    "back will not update the kubectl.kubernetes.io/last-applied-configuration annotation, which "
    "may cause unexpected behavior on future 'kubectl apply' operations. Consider using "
    "'kubectl apply' with your previous configuration file instead.\n"
)


@claim(
    "After an update the old ReplicaSet stays, with no pods and with its template, and the history "
    "lists revisions 1 and 2 without a cause.",
    section=ROLLING,
    needs=["pods"],
    control=Control("revisionHistoryLimit is 0", fails_on="both ReplicaSets remain"),
)
def test_old_replicaset_kept(kubectl, api, wait, deploy, rolled_out, history, at_least, control):
    deploy(replicas=at_least(1), revisionHistoryLimit=0 if control else 5)

    kubectl(f"set image deployment/vitrine nginx={V30}")
    rolled_out()

    wait.holds("both ReplicaSets remain", lambda: len(api.all("replicasets")), equals=2, seconds=2)
    by_image = {row[6]: row[1:4] for row in table(kubectl("get rs -o wide"))}
    assert by_image == {V29: ["0", "0", "0"], V30: [str(at_least(1))] * 3}
    assert history() == {1: "<none>", 2: "<none>"}


@claim(
    "kubectl scale resizes the current ReplicaSet and makes no revision.",
    section=ROLLING,
    needs=["pods"],
    control=Control("the template changes too", fails_on='history() == {1: "<none>"}'),
)
def test_scale_makes_no_revision(kubectl, deploy, rolled_out, history, control):
    deploy(replicas=1)
    (before,) = kubectl.get("rs")

    kubectl("scale deployment/vitrine --replicas=2")
    if control:
        kubectl("set env deployment/vitrine MESSAGE=bonjour")
    rolled_out()

    assert history() == {1: "<none>"}
    (after,) = kubectl.get("rs")
    assert (after.metadata.uid, after.status.readyReplicas) == (before.metadata.uid, 2)


@claim(
    "revisionHistoryLimit is the number of old ReplicaSets that are kept.",
    section=DEPLOYMENT,
    needs=["api"],
    control=Control("the limit is 4, not 5", fails_on="list(history()) == [3, 4, 5, 6, 7, 8]"),
)
def test_revision_history_limit(api, wait, deploy, revise, history, control):
    limit = 4 if control else 5
    deploy(replicas=0, revisionHistoryLimit=limit)

    revise(*(f"nginx:version-{number}" for number in range(2, 9)))

    wait.until("the oldest are deleted", lambda: len(api.all("replicasets")) <= limit + 1)
    assert list(history()) == [3, 4, 5, 6, 7, 8]


@claim(
    "Going back to a template used before scales its ReplicaSet up again, under the next revision "
    "number, and creates none.",
    section=TUNING,
    needs=["pods"],
    control=Control("the third template is new", fails_on='names(kubectl.get("rs")) == known'),
)
def test_known_template_reused(kubectl, deploy, revise, rolled_out, history, control):
    deploy(replicas=1)
    (first,) = kubectl.get("rs")
    revise(V30)
    rolled_out()
    known = names(kubectl.get("rs"))

    revise(V28 if control else V29)
    rolled_out()

    assert names(kubectl.get("rs")) == known
    reused = kubectl.get(f"rs {first.metadata.name}")
    assert (reused.metadata.uid, reused.status.readyReplicas) == (first.metadata.uid, 1)
    assert reused.metadata.annotations["deployment.kubernetes.io/revision"] == "3"
    assert list(history()) == [2, 3]


@claim(
    "A revision can carry an explanation in the annotation kubernetes.io/change-cause, which "
    "rollout history shows.",
    section=HISTORY,
    needs=["api"],
    control=Control("the annotation has another key", fails_on="history() =="),
)
def test_change_cause(kubectl, deploy, revise, history, control):
    deploy(replicas=0)
    revise(V30, V29, V30, V29)

    key = "kindlab.example/cause" if control else "kubernetes.io/change-cause"
    kubectl("annotate deployment vitrine", f"{key}={CAUSE}")

    assert history() == {4: "<none>", 5: CAUSE}


@claim(
    "The history has one line for each ReplicaSet that is kept, with its latest number. After five "
    "revisions that alternate between two templates, only 4 and 5 are listed.",
    section=HISTORY,
    needs=["api"],
    control=Control("there are three templates", fails_on="list(history()) == [4, 5]"),
)
def test_history_is_per_replicaset(kubectl, deploy, revise, history, control):
    deploy(replicas=0)

    revise(V28 if control else V30, V29, V30, V29)

    assert list(history()) == [4, 5]
    assert len(kubectl.get("rs")) == 2
    gone = kubectl.fails("rollout history deployment/vitrine --revision=1")
    assert "unable to find the specified revision" in gone.stderr


@claim(
    "rollout undo from revision 5 makes a revision 6, with the template of 4 and no cause.",
    section=HISTORY,
    needs=["pods"],
    control=Control("set image goes back instead of undo", fails_on="history() =="),
)
def test_undo_is_new_revision(kubectl, wait, deploy, revise, rolled_out, history, control):
    deploy(replicas=0)
    revise(V30, V29, V30, V29)
    kubectl("annotate deployment vitrine", f"kubernetes.io/change-cause={CAUSE}")
    kubectl("scale deployment/vitrine --replicas=1")
    rolled_out()
    fourth = kubectl("rollout history deployment/vitrine --revision=4 -o json").json()

    back = f"set image deployment/vitrine nginx={V30}"
    undo = kubectl(back if control else "rollout undo deployment/vitrine")
    rolled_out()

    assert history() == {5: CAUSE, 6: "<none>"}
    assert undo.stdout == "deployment.apps/vitrine rolled back\n"
    sixth = kubectl("rollout history deployment/vitrine --revision=6 -o json").json()
    assert sixth.spec.template == fourth.spec.template
    assert image_of(kubectl.get("deployment vitrine")) == image_of(wait.ready_pods(1)[0]) == V30


@claim(
    "rollout undo changes the Deployment without going through its file, so the next kubectl apply "
    "brings back what the file says.",
    section=HISTORY,
    needs=["api"],
    notes=[
        "The warning that the lesson shows came with kubectl 1.36. A reader with an older kubectl "
        "sees none, though the next apply has the same effect."
    ],
    control=Control("the file is corrected first", fails_on="image_of(reapplied) == V30"),
)
def test_undo_versus_apply(kubectl, deploy, write_vitrine, versions, control):
    deploy(replicas=0)
    deploy(replicas=0, image=V30)

    undo = kubectl("rollout undo deployment/vitrine")

    assert undo.stderr == (APPLY_WARNING if versions["kubectl"].minor >= 36 else "")
    undone = kubectl.get("deployment vitrine")
    assert image_of(undone) == V29
    assert V30 in undone.metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]

    if control:
        write_vitrine(image=V29)
    reapplied = kubectl("apply -f vitrine.yaml -o json").json()
    assert image_of(reapplied) == V30


@claim(
    "undo --to-revision=1 turns revision 1 into revision 4, and its cause follows it. "
    "rollout history --revision=N shows what a revision holds.",
    section=EXERCISES,
    needs=["pods"],
    control=Control("set image goes back instead of undo", fails_on='4: "version 1.28"'),
)
def test_undo_to_revision(kubectl, rolled_out, history, pace, control):
    kubectl(f"create deployment revs --image={V28} --replicas={pace(lesson=1, fast=0)}")
    for version in ("1.28", "1.29", "1.30"):
        kubectl(f"set image deployment/revs nginx=nginx:{version}-alpine")
        cause = f"kubernetes.io/change-cause=version {version}"
        kubectl("annotate deployment revs --overwrite", cause)
        rolled_out("revs")
    assert history("revs") == {1: "version 1.28", 2: "version 1.29", 3: "version 1.30"}

    back = f"set image deployment/revs nginx={V28}"
    undo = kubectl(back if control else "rollout undo deployment/revs --to-revision=1")

    assert history("revs") == {2: "version 1.29", 3: "version 1.30", 4: "version 1.28"}
    assert undo.stdout == "deployment.apps/revs rolled back\n"
    assert image_of(kubectl.get("deployment revs")) == V28
    assert f"Image:\t{V29}" in kubectl("rollout history deployment/revs --revision=2").stdout

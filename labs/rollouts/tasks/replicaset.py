"""The lesson deletes its ReplicaSet again, so this task asks what the learner saw."""

from kindlab.learn import Solution, expect, task

from .spellings import count, quoted


@task(
    "Say what a ReplicaSet does with its pods",
    brief="""
        Start the pod `orpheline` with the label app=copies, then apply the lesson's ReplicaSet
        `copies`: 3 replicas of nginx:1.30-alpine, selected by that label. Change the image in its
        template to nginx:1.29-alpine. Last, delete one of its pods. Say what happens at each step.
    """,
    hints=[
        "A ReplicaSet only counts. What does it count, and when does it need its template?",
        "It counts the pods that match its selector, whoever made them and whatever they run.",
        "After each step, run `kubectl get pods -l app=copies -o custom-columns=NAME:.metadata."
        "name,OWNER:.metadata.ownerReferences[0].name,IMAGE:.spec.containers[0].image`.",
    ],
    questions={
        "created": "How many pods does the ReplicaSet create when it is applied?",
        "updated": "Once its template has changed, how many pods run nginx 1.29?",
        "after-deletion": "Once one pod has been deleted and replaced, how many run nginx 1.29?",
    },
)
def replicaset(work):
    expect(
        count(work, "created") == 2,
        "the number of pods that were missing",
        found=quoted(work, "created"),
        look="A ReplicaSet adopts any pod that matches its selector and has no owner.",
    )
    expect(
        count(work, "updated") == 0,
        "the number of pods that a new template changes",
        found=quoted(work, "updated"),
        look="The template serves only to make missing pods. Replacing them is a Deployment's job.",
    )
    expect(
        count(work, "after-deletion") == 1,
        "the number of pods made since the template changed",
        found=quoted(work, "after-deletion"),
        look="A missing pod is made from the template as it is now. The others are left alone.",
    )


@replicaset.solution
def _(shop):
    return Solution(
        "The ReplicaSet adopts orpheline, so two pods are missing. It uses its template only when "
        "a pod is missing: the new image reaches the one replacement, and no other pod.",
        answers={"created": 2, "updated": 0, "after-deletion": 1},
    )

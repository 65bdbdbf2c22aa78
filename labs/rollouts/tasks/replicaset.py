"""The lesson deletes its ReplicaSet again, so this task asks what the learner saw."""

from kindlab.learn import Question, Solution, Work, Workshop, grade, task, tr, wording

from .spellings import pod_count

ASKED = {
    "created": Question(
        "How many pods does the ReplicaSet create when it is applied?",
        "2",
        look="A ReplicaSet adopts any pod that matches its selector and has no owner.",
        form=pod_count(),
    ),
    "updated": Question(
        "Once its template has changed, how many pods run nginx 1.29?",
        "0",
        look="The template serves only to make missing pods. Replacing them is a Deployment's job.",
        form=pod_count(),
    ),
    "after-deletion": Question(
        "Once one pod has been deleted and replaced, how many run nginx 1.29?",
        "1",
        look="A missing pod is made from the template as it is now. The others are left alone.",
        form=pod_count(),
    ),
}


@task(
    "Say what a ReplicaSet does with its pods",
    brief="""
        Start a pod with the label app=copies. Then apply the lesson's ReplicaSet, which asks for 3
        replicas of nginx:1.30-alpine and selects that label. Change the image in its template to
        nginx:1.29-alpine. Last, delete one of its pods. Say what happens at each step.

            kubectl create namespace ch19
            kubectl run orpheline -n ch19 --image=nginx:1.30-alpine --labels=app=copies
            kubectl apply -n ch19 -f replicaset.yaml
            kubectl set image rs/copies -n ch19 nginx=nginx:1.29-alpine
            kubectl delete pod orpheline -n ch19

        `kubectl get pods -n ch19` shows the pods. When you have your answers, remove them with
        `kubectl delete rs copies -n ch19`.
    """,
    hints=[
        "A ReplicaSet only counts. What does it count, and when does it need its template?",
        "It counts the pods that match its selector, whoever made them and whatever they run.",
        "After each step, run `kubectl get pods -n ch19 -l app=copies -o 'custom-columns=NAME:"
        ".metadata.name,OWNER:.metadata.ownerReferences[0].name,IMAGE:.spec.containers[0].image'`.",
    ],
    questions=wording(ASKED),
    files=["replicaset.yaml"],
)
def replicaset(work: Work) -> None:
    grade(work.answers, ASKED)


@replicaset.solution
def _(shop: Workshop) -> Solution:
    return Solution(
        tr(
            "The ReplicaSet adopts orpheline, so two pods are missing. It uses its template only "
            "when a pod is missing: the new image reaches the one replacement, and no other pod."
        ),
        answers={key: int(question.right) for key, question in ASKED.items()},
    )

"""A Deployment's fields, its first rollout, and what "available" means."""

from datetime import datetime

from kindlab import Control, Erratum, claim, condition, names

from .lesson import (
    BATCHING,
    DEPLOYMENT,
    EXERCISES,
    HELD,
    V29,
    V30,
    image_of,
    new_version,
    rolling,
    table,
)


@claim(
    "By default a Deployment rolls with 25% surge and 25% unavailable, keeps 10 old ReplicaSets "
    "and has a progress deadline of 600 s.",
    section=DEPLOYMENT,
    needs=["api"],
)
def test_deployment_defaults(kubectl, write_vitrine):
    write_vitrine(replicas=0, strategy=None, revisionHistoryLimit=None, minReadySeconds=None)

    kubectl("apply -f vitrine.yaml")

    spec = kubectl.get("deployment vitrine").spec
    assert spec.strategy == rolling("25%", "25%")
    assert spec.revisionHistoryLimit == 10
    assert spec.progressDeadlineSeconds == 600


@claim(
    "Once rollout status reports success, vitrine is 4/4 ready, 4 up to date and 4 available, "
    "with one ReplicaSet of four running pods.",
    section=DEPLOYMENT,
    needs=["pods"],
)
def test_first_rollout(kubectl, write_vitrine, rolled_out, evidence):
    write_vitrine()

    assert kubectl("apply -f vitrine.yaml").stdout == "deployment.apps/vitrine created\n"
    status = rolled_out()

    assert status.stdout.endswith('deployment "vitrine" successfully rolled out\n')
    assert [row[:4] for row in table(kubectl("get deployment"))] == [["vitrine", "4/4", "4", "4"]]
    assert [row[1:4] for row in table(kubectl("get rs"))] == [["4", "4", "4"]]
    assert [row[1:4] for row in table(kubectl("get pods"))] == [["1/1", "Running", "0"]] * 4
    evidence.figure("seconds until rolled out", round(status.seconds, 1), lesson=6)


@claim(
    "The template's hash ends a ReplicaSet's name, and is in its selector and in its pods' names "
    "and labels, so that two versions never share a pod.",
    section=DEPLOYMENT,
    needs=["pods"],
)
def test_pod_template_hash(kubectl, wait, deploy, evidence):
    deploy(replicas=1)
    kubectl.patch("deployment vitrine", new_version(image=V30, spec={"minReadySeconds": HELD}))
    wait.ready_pods(2)

    hashes = {}
    for replicaset in kubectl.get("rs"):
        name, image = replicaset.metadata.name, image_of(replicaset)
        hashes[image] = suffix = name.removeprefix("vitrine-")
        labels = {"app.kubernetes.io/name": "vitrine", "pod-template-hash": suffix}
        assert replicaset.spec.selector.matchLabels == labels
        (pod,) = kubectl.get(f"pods -l pod-template-hash={suffix}")
        assert pod.metadata.name.startswith(f"vitrine-{suffix}-")
        assert (pod.metadata.ownerReferences[0].name, image_of(pod)) == (name, image)
    assert hashes[V29] != hashes[V30]
    evidence.figure("hash for 1.29", hashes[V29], lesson="7c56cd65dc")
    evidence.figure("hash for 1.30", hashes[V30], lesson="7dfc8c89b5")


@claim(
    "A pod is available as soon as it is ready, or 5 s later with minReadySeconds: 5, a delay that "
    "keeps a pod which crashes ten seconds after starting from being taken for good.",
    section=DEPLOYMENT,
    needs=["pods"],
    erratum=Erratum(
        "minReadySeconds only screens out a pod that fails within that delay. With 5, a pod that "
        "crashes after ten seconds is available from the fifth, and the healthy version is removed "
        "in its favour. Choose a value longer than the time that a bad version takes to fail."
    ),
    control=Control("the delay outlasts the crash", fails_on="healthy.desired == 0"),
)
def test_min_ready_seconds(kubectl, api, wait, deploy, rolled_out, record, pace, control):
    delay = pace(lesson=5, fast=2)
    deploy(replicas=1, minReadySeconds=None)

    with record("vitrine", "Without minReadySeconds") as timeline:
        kubectl(f"set image deployment/vitrine nginx={V30}")
        rolled_out()
    assert {state.counts(V30)[1:] for state in timeline.states} == {(0, 0), (1, 1)}

    kubectl.patch("deployment vitrine", new_version(image=V29, spec={"minReadySeconds": delay}))
    rolled_out()
    # Both dates are the cluster's, so a slow observer cannot shorten the gap.
    ready = condition(wait.ready_pods(1)[0], "Ready").lastTransitionTime
    done = condition(kubectl.get("deployment vitrine"), "Progressing").lastUpdateTime
    assert (datetime.fromisoformat(done) - datetime.fromisoformat(ready)).total_seconds() >= delay

    crash = ["sh", "-c", "sleep 10; exit 1"]
    spec = {"minReadySeconds": HELD if control else delay}
    with record("vitrine", "To a version that crashes after 10 s") as timeline:
        kubectl.patch("deployment vitrine", new_version(image=V30, command=crash, spec=spec))
        wait.until(
            "the new pod has crashed",
            lambda: any(pod.status.containerStatuses[0].restartCount for pod in api.pods()),
        )
    *_, healthy, crashing = timeline.states[-1].replica_sets
    assert healthy.desired == 0
    assert (healthy.image, crashing.desired) == (V29, 1)


@claim(
    "Without health probes, being available does not mean that a pod serves anything.",
    section=EXERCISES,
    needs=["pods"],
    control=Control("the pod runs nginx", fails_on='"connection refused" in answer'),
)
def test_available_without_probe(kubectl, wait, deploy, control):
    idle = {"command": ["sh", "-c", "trap exit QUIT TERM; sleep 600 & wait"]}

    (pod,) = deploy(replicas=1, container=None if control else idle)

    assert kubectl.get("deployment vitrine").status.availableReplicas == 1
    target = f"pods/{pod.metadata.name}:80"
    if control:  # nginx too is available for a moment before it listens
        wait.until("nginx listens", lambda: kubectl.http(target), contains="Welcome")
    answer = kubectl.http(target)
    assert "connection refused" in answer


@claim(
    "A Deployment's selector cannot change, even along with its template's labels: the error "
    "quotes it as JSON and calls it immutable. Start a second Deployment, then delete the first.",
    section=BATCHING,
    needs=["pods"],
    erratum=Erratum(
        "Before Kubernetes 1.34 the refusal is the same, but it quotes the selector in Go's "
        "syntax, `v1.LabelSelector{MatchLabels:map[string]string{...}, ...}`, and not as JSON.",
        kubernetes="<1.34",
    ),
    control=Control("only the template gains a label", fails_on="kubectl.fails"),
)
def test_selector_immutable(kubectl, shell, wait, deploy, rolled_out, versions, control):
    deploy(replicas=1)
    original = (shell.folder / "vitrine.yaml").read_text()
    relabelled = original.replace("io/name: vitrine", "io/name: autre")
    labelled_more = original.replace("\n      labels:\n", "\n      labels:\n        tier: web\n")
    shell.write("autre.yaml", labelled_more if control else relabelled)

    refusal = kubectl.fails("apply -f autre.yaml")

    labels = '{"app.kubernetes.io/name":"autre"}'
    value = f'{{"matchLabels":{labels}}}'
    if versions["kubernetes"].minor < 34:
        value = (
            f"v1.LabelSelector{{MatchLabels:map[string]string{labels}, "
            "MatchExpressions:[]v1.LabelSelectorRequirement(nil)}"
        )
    assert refusal.stderr == (
        'The Deployment "vitrine" is invalid: '
        f"spec.selector: Invalid value: {value}: field is immutable\n"
    )

    shell.write("autre.yaml", relabelled.replace("name: vitrine", "name: autre"))
    kubectl("apply -f autre.yaml")
    rolled_out("autre")
    kubectl("delete deployment vitrine")
    assert names(wait.ready_pods(1))[0].startswith("autre-")

"""A Deployment's fields, its first rollout, and what "available" means."""

from datetime import datetime

from kindlab import Control, claim, condition, names

from .lesson import (
    BATCHING,
    DEPLOYMENT,
    EXERCISES,
    HELD,
    V28,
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
    evidence.figure("seconds until rolled out", round(status.seconds, 1))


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
    evidence.figure("hash for 1.29", hashes[V29])
    evidence.figure("hash for 1.30", hashes[V30])


@claim(
    "With minReadySeconds: 5, a new pod counts as available once it has stayed ready for five "
    "seconds, and without it at once. In real use, such a delay keeps a pod that crashes ten "
    "seconds after starting from being taken for good.",
    section=DEPLOYMENT,
    needs=["pods"],
    notes=[
        "The delay has to be longer than the time that the pod takes to crash. With the manifest's "
        "5 seconds, a pod that crashes after ten does become available, and replaces a healthy one."
    ],
    control=Control("the crashing version has no delay", fails_on="guarded.desired(V30)"),
)
def test_min_ready_seconds(kubectl, api, wait, deploy, counts, rolled_out, record, control):
    (pod,) = deploy(replicas=1, minReadySeconds=5)
    # Both dates are the cluster's, so a slow observer cannot shorten the gap.
    ready = condition(pod, "Ready").lastTransitionTime
    done = condition(kubectl.get("deployment vitrine"), "Progressing").lastUpdateTime
    assert (datetime.fromisoformat(done) - datetime.fromisoformat(ready)).total_seconds() >= 5

    with record("vitrine", "Without minReadySeconds") as timeline:
        kubectl.patch("deployment vitrine", new_version(image=V30, spec={"minReadySeconds": None}))
        rolled_out()
    assert {state.counts(V30)[1:] for state in timeline.states} == {(0, 0), (1, 1)}

    crash = ["sh", "-c", "sleep 10; exit 1"]
    delay = {"minReadySeconds": 0 if control else HELD}
    with record("vitrine", "To a version that crashes after 10 s, with a longer delay") as guarded:
        kubectl.patch("deployment vitrine", new_version(image=V28, command=crash, spec=delay))
        wait.until(
            "the new pod has crashed",
            lambda: any(pod.status.containerStatuses[0].restartCount for pod in api.pods()),
        )
    assert guarded.desired(V30) == [(1,)]
    assert {state.counts(V28)[1:] for state in guarded.states} == {(0, 0), (1, 0)}

    with record("vitrine", "The same version, with a delay of 5 s") as exposed:
        kubectl.patch("deployment vitrine", {"spec": {"minReadySeconds": 5}})
        wait.until("the healthy pod is removed", lambda: counts(V30), equals=[(0, 0, 0)])
    assert (1, 1, 1) in [state.counts(V28) for state in exposed.states]


@claim(
    "Without health probes, it means little that a pod is available.",
    section=EXERCISES,
    needs=["pods"],
    control=Control("the same pod has a readiness probe", fails_on="available() == 1"),
)
def test_available_without_probe(kubectl, api, wait, write_vitrine, control):
    serves_nothing = {"command": ["sh", "-c", "trap exit QUIT TERM; sleep 600 & wait"]}
    probe = {"readinessProbe": {"tcpSocket": {"port": 80}, "periodSeconds": 1}} if control else {}
    write_vitrine(replicas=1, container=serves_nothing | probe)

    def available():
        return api.get("deployment", "vitrine").status.get("availableReplicas", 0)

    def is_judged():
        return available() or any(event.reason == "Unhealthy" for event in api.all("events"))

    kubectl("apply -f vitrine.yaml")
    wait.until("the pod is available, or has failed a probe", is_judged)

    assert available() == 1
    assert "connection refused" in kubectl.http(f"pods/{names(api.pods())[0]}:80")


@claim(
    "A Deployment's selector cannot change, even along with its template's labels: the field is "
    "immutable. To change labels, start a Deployment under another name, then delete the old one.",
    section=BATCHING,
    needs=["pods"],
    notes=[
        "The message is the one that Kubernetes gives from 1.34 on. Version 1.33 refuses too, but "
        "writes the selector as `v1.LabelSelector{...}`."
    ],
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

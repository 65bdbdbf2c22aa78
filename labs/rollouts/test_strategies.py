"""The extremes of maxSurge and maxUnavailable, and Recreate."""

from kindlab import Control, Erratum, claim, pod_state

from .lesson import (
    EXERCISES,
    HELD,
    RECREATE,
    SLOW_TO_STOP,
    TUNING,
    V29,
    V30,
    new_version,
    rolling,
)

TO_RECREATE = [
    {"op": "remove", "path": "/spec/strategy/rollingUpdate"},
    {"op": "replace", "path": "/spec/strategy/type", "value": "Recreate"},
]


@claim(
    "With surge 0 and unavailable 1, pods are replaced one at a time, with never more than 4 and "
    "always 3 available.",
    section=TUNING,
    needs=["pods"],
    erratum=Erratum(
        "With maxSurge: 0 the ReplicaSets never ask for more than 4 pods, but a replacement is "
        "created as soon as the old pod starts to terminate, so more than 4 can run at once. On a "
        "cluster with no room, the replacement waits until the old pod has stopped."
    ),
    control=Control("maxSurge is 1", fails_on="timeline.most_desired == 4"),
)
def test_no_surge(kubectl, deploy, rolled_out, record, evidence, control):
    deploy(image=V30, container=SLOW_TO_STOP)
    kubectl.patch("deployment vitrine", {"spec": {"strategy": rolling(1 if control else 0, 1)}})

    with record("vitrine", "Surge 0, unavailable 1", pods=True) as timeline:
        kubectl(f"set image deployment/vitrine nginx={V29}")
        rolled_out()

    assert timeline.most_desired == 4
    assert timeline.fewest_available == 3
    one_by_one = [(4, 0), (3, 0), (3, 1), (2, 1), (2, 2), (1, 2), (1, 3), (0, 3), (0, 4)]
    assert timeline.desired(V30, V29) == one_by_one
    assert timeline.most_pods > 4
    evidence.figure("most pods at once, terminating ones included", timeline.most_pods, lesson=4)
    evidence.figure("seconds", timeline.seconds, lesson=20.6)


@claim(
    "With surge 100% and unavailable 0, eight pods run until the new ones are available, then the "
    "old ones go at once. Four are always available.",
    section=TUNING,
    needs=["pods"],
    control=Control("maxUnavailable is 1", fails_on="timeline.fewest_available == 4"),
)
def test_full_surge(kubectl, wait, deploy, counts, rolled_out, record, control):
    deploy()
    kubectl.patch("deployment vitrine", {"spec": {"strategy": rolling("100%", int(control))}})

    # Ending the delay by hand makes the four available together, however far apart they started.
    with record("vitrine", "Surge 100%, unavailable 0", pods=True) as timeline:
        kubectl.patch("deployment vitrine", new_version(image=V30, spec={"minReadySeconds": HELD}))
        wait.until("the new pods are ready", lambda: counts(V30), equals=[(4, 4, 0)])
        kubectl.patch("deployment vitrine", {"spec": {"minReadySeconds": 0}})
        rolled_out()

    assert timeline.fewest_available == 4
    assert timeline.desired(V29, V30) == [(4, 0), (4, 4), (0, 4)]
    assert max(sum(pod.ready for pod in state.pods) for state in timeline.pod_states) == 8


@claim(
    "maxSurge: 0 with maxUnavailable: 0, which the lesson suggests trying, allows no rollout.",
    section=TUNING,
    needs=["api"],
    control=Control("maxUnavailable is 1", fails_on="kubectl.fails"),
)
def test_both_bounds_zero(kubectl, write_vitrine, evidence, control):
    write_vitrine(replicas=0, strategy=rolling(0, 1 if control else 0))

    refusal = kubectl.fails("apply -f vitrine.yaml")

    assert "spec.strategy.rollingUpdate.maxUnavailable: Invalid value" in refusal.stderr
    assert "may not be 0 when `maxSurge` is 0" in refusal.stderr
    evidence.note("The lesson gives no answer: the API server refuses the Deployment.")


@claim(
    "Recreate takes both ReplicaSets to zero, at which point no pod exists, and only then starts "
    "the new version. The service is interrupted while no pod is ready or available.",
    section=RECREATE,
    needs=["pods"],
    erratum=Erratum(
        "When both ReplicaSets show zero, the old pods may still exist: the counters leave out "
        "pods that are terminating, and the controller waits for them to stop. The outage lasts "
        "through that wait and ends when a new pod is ready, not when it is available, since a "
        "Service ignores minReadySeconds."
    ),
    control=Control("it rolls, with no pod kept available", fails_on="len(images) == 1"),
)
def test_recreate(kubectl, api, wait, deploy, counts, rolled_out, record, min_ready, control):
    deploy(image=V30, container=SLOW_TO_STOP, strategy=rolling(0, "100%" if control else 1))
    kubectl("expose deployment vitrine --port=80")
    if not control:
        kubectl.patch("deployment vitrine --type=json", TO_RECREATE)

    def answer():
        return kubectl.http("services/vitrine:80")

    with record("vitrine", "Recreate", pods=True) as timeline:
        kubectl.patch("deployment vitrine", new_version(image=V29, spec={"minReadySeconds": HELD}))
        wait.until("the old ReplicaSet is at zero", lambda: counts(V30), equals=[(0, 0, 0)])
        at_zero = [pod_state(pod) for pod in api.all("pods")]
        wait.until("the new pods are ready", lambda: counts(V29), equals=[(4, 4, 0)])
        wait.until("they serve, though none is available", answer, contains="Welcome to nginx!")
        kubectl.patch("deployment vitrine", {"spec": {"minReadySeconds": min_ready}})
        rolled_out()

    for images in ({pod.image for pod in state.unended} for state in timeline.pod_states):
        assert not images or len(images) == 1
    assert at_zero == ["Terminating"] * 4
    assert timeline.desired(V30, V29) == [(4, 0), (0, 0), (0, 4)]
    trace = [(state.counts(V30), state.counts(V29)) for state in timeline.states]
    assert ((0, 0, 0), (4, 0, 0)) in trace
    assert trace[-1] == ((0, 0, 0), (4, 4, 4))


@claim(
    "Where there is no room for a fourth pod, surge 0 and unavailable 1 update three replicas "
    "without asking for one more, and two of the three stay available.",
    section=EXERCISES,
    needs=["pods"],
    control=Control("room is made, and maxSurge is 1", fails_on="timeline.most_desired == 3"),
)
def test_strategy_for_full_cluster(kubectl, api, wait, deploy, rolled_out, record, control):
    deploy(replicas=3, strategy=rolling(1 if control else 0, 1))
    # A quota stands in for the full cluster, which other experiments share.
    kubectl("create quota full --hard=pods=3")
    wait.until(
        "the quota is used up", lambda: api.get("resourcequota", "full").status.used.pods == "3"
    )
    assert "exceeded quota" in kubectl.fails(f"run fourth --image={V30}").stderr
    if control:
        kubectl("delete quota full")

    with record("vitrine", "3 replicas and no room, surge 0, unavailable 1") as timeline:
        kubectl(f"set image deployment/vitrine nginx={V30}")
        rolled_out()

    assert timeline.most_desired == 3
    assert timeline.fewest_available == 2
    assert timeline.states[-1].counts(V30) == (3, 3, 3)

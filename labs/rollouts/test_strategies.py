"""The extremes of maxSurge and maxUnavailable, and Recreate."""

from kindlab import Control, claim, condition

from .lesson import (
    EXERCISES,
    HELD,
    RECREATE,
    TUNING,
    UNSCHEDULABLE,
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
    "With surge 0 and unavailable 1, pods are replaced one at a time. The ReplicaSets' total never "
    "exceeds 4, and the service runs on three of its four copies meanwhile.",
    section=TUNING,
    needs=["pods"],
    control=Control("maxSurge is 1", fails_on="timeline.most_desired == 4"),
)
def test_no_surge(kubectl, deploy, rolled_out, record, evidence, pace, control):
    deploy(image=V30)
    kubectl.patch("deployment vitrine", {"spec": {"strategy": rolling(1 if control else 0, 1)}})

    with record("vitrine", "Surge 0, unavailable 1") as timeline:
        kubectl(f"set image deployment/vitrine nginx={V29}")
        rolled_out()

    assert timeline.most_desired == 4
    assert timeline.fewest_available == 3
    one_by_one = [(4, 0), (3, 0), (3, 1), (2, 1), (2, 2), (1, 2), (1, 3), (0, 3), (0, 4)]
    assert timeline.desired(V30, V29) == one_by_one
    evidence.figure("seconds", timeline.seconds, lesson=pace(lesson=20.6, fast=None))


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
    "maxUnavailable: 0 allows no loss of capacity, and maxSurge: 0 allows no extra pod. The reader "
    "is invited to try the two together in the simulator.",
    section=TUNING,
    needs=["pods"],
    notes=["On a cluster, the API server refuses a Deployment in which both bounds are 0."],
    control=Control("maxUnavailable is 1, not 0", fails_on="keeping.fewest_available == 1"),
)
def test_both_bounds_zero(kubectl, deploy, write_vitrine, rolled_out, rests_at, record, control):
    deploy(replicas=1, strategy=rolling(1, 1 if control else 0))

    # A new pod that never starts leaves the controller pressed against the bound.
    with record("vitrine", "Surge 1, unavailable 0") as keeping:
        kubectl.patch("deployment vitrine", new_version(UNSCHEDULABLE, image=V30))
        rests_at(V29, V30, old=0 if control else 1, new=1, available=0)
        kubectl("rollout undo deployment/vitrine")
        rolled_out()
    assert keeping.fewest_available == 1

    kubectl.patch("deployment vitrine", {"spec": {"strategy": rolling(0, 1)}})
    with record("vitrine", "Surge 0, unavailable 1") as replacing:
        kubectl.patch("deployment vitrine", new_version(UNSCHEDULABLE, image=V30))
        rests_at(V29, V30, old=0, new=1, available=0)
    assert replacing.most_desired == 1

    write_vitrine(strategy=rolling(0, 0))
    refusal = kubectl.fails("apply -f vitrine.yaml")
    assert "spec.strategy.rollingUpdate.maxUnavailable: Invalid value" in refusal.stderr
    assert "may not be 0 when `maxSurge` is 0" in refusal.stderr


@claim(
    "Recreate removes all the old pods before it creates the new ones. In the lesson's run, both "
    "ReplicaSets are at zero and no pod exists. Then no pod is ready for a while, and none is "
    "available for longer: the service is interrupted.",
    section=RECREATE,
    needs=["pods"],
    notes=[
        "The interruption ends when a new pod is ready. A Service does not wait for "
        "minReadySeconds, so it answers while no pod counts as available yet."
    ],
    control=Control("the strategy stays RollingUpdate", fails_on="{V29, V30} not in together"),
)
def test_recreate(kubectl, wait, deploy, counts, rolled_out, record, at_least, control):
    replicas = at_least(2)
    deploy(image=V30, replicas=replicas)
    kubectl("expose deployment vitrine --port=80")
    if not control:
        kubectl.patch("deployment vitrine --type=json", TO_RECREATE)

    def new_pods_are_ready():
        desired, ready, _ = counts(V29)[0] or (0, 0, 0)
        return 0 < desired == ready

    def answer():
        return kubectl.http("services/vitrine:80")

    with record("vitrine", "Recreate", pods=True) as timeline:
        kubectl.patch("deployment vitrine", new_version(image=V29, spec={"minReadySeconds": HELD}))
        wait.until("the new pods are ready", new_pods_are_ready)
        wait.until("the Service answers", answer, contains="Welcome to nginx!")
        answered_at = counts(V30, V29)
        kubectl.patch("deployment vitrine", {"spec": {"minReadySeconds": 0}})
        rolled_out()

    together = [{pod.image for pod in state.unended} for state in timeline.pod_states]
    assert {V29, V30} not in together
    assert set() in together
    assert timeline.desired(V30, V29) == [(replicas, 0), (0, 0), (0, replicas)]
    trace = [(state.counts(V30), state.counts(V29)) for state in timeline.states]
    assert ((0, 0, 0), (replicas, 0, 0)) in trace
    assert answered_at == [(0, 0, 0), (replicas, replicas, 0)]
    assert trace[-1] == ((0, 0, 0), (replicas, replicas, replicas))


@claim(
    "For three replicas on a full cluster, surge 0 and unavailable 1 leave no extra pod to place, "
    "and keep two of the three copies during the update.",
    section=EXERCISES,
    needs=["pods"],
    control=Control("the bounds are the defaults", fails_on="counts(V30) == [(3, 3, 3)]"),
)
def test_strategy_for_full_cluster(kubectl, api, wait, deploy, counts, record, control):
    deploy(replicas=3, strategy=None if control else rolling(0, 1))
    # A quota stands in for the full cluster, which other experiments share.
    kubectl("create quota full --hard=pods=3")
    wait.until(
        "the quota is used up", lambda: api.get("resourcequota", "full").status.used.pods == "3"
    )
    assert "exceeded quota" in kubectl.fails(f"run fourth --image={V30}").stderr

    def has_ended():
        old, new = counts(V29, V30)
        if (old, new) == ((3, 3, 3), (1, 0, 0)):  # no old pod has made way for the new one
            failure = condition(api.get("deployment", "vitrine"), "ReplicaFailure")
            return "exceeded quota" in failure.message
        return new == (3, 3, 3)

    with record("vitrine", "3 replicas and no room, surge 0, unavailable 1") as timeline:
        kubectl(f"set image deployment/vitrine nginx={V30}")
        wait.until("the update is done, or stuck for want of room", has_ended)

    assert counts(V30) == [(3, 3, 3)]
    assert (timeline.most_desired, timeline.fewest_available) == (3, 2)

"""The order and the bounds of a rolling update, on every state that the controller published."""

import json

from kindlab import Control, Erratum, claim

from .lesson import (
    EXERCISES,
    GATED,
    HELD,
    ROLLING,
    TUNING,
    UNSCHEDULABLE,
    V29,
    V30,
    new_version,
    rolling,
)

# The pause outlasts the rollout, so that the same pods are listed on a fast and on a slow machine.
SLOW_TO_STOP = new_version(
    {"terminationGracePeriodSeconds": 120}, lifecycle={"preStop": {"sleep": {"seconds": 120}}}
)


@claim(
    "With 4 replicas and both bounds at 25%, there are never more than 5 pods at once, and always "
    "at least 3 available.",
    section=ROLLING,
    needs=["pods"],
    erratum=Erratum(
        "Once the lesson's pod is made slow to stop, here by adding a preStop pause, well over 5 "
        "pods run at once. maxSurge limits what the ReplicaSets ask for, which does stay within 5. "
        "A pod leaves that count as soon as it is Terminating, but it runs until it has stopped. "
        "The minimum of 3 available pods holds.",
        severity="minor",
        wording="Les ReplicaSets ne demanderont donc jamais plus de 5 Pods à eux deux. Ceux qui "
        "sont en cours d'arrêt (Terminating) échappent à ce compte : si l'application est lente à "
        "s'arrêter, kubectl get pods en affiche davantage.",
    ),
    control=Control("the pod has no preStop pause", fails_on="as_written(sum(listed.values())"),
)
def test_rolling_default_bounds(demo, as_written, api, record, control):
    demo(f"kubectl create deployment vitrine --image={V29} --replicas=0")
    if not control:
        patch = json.dumps(SLOW_TO_STOP, separators=(",", ":"))
        demo(f"kubectl patch deployment vitrine -p '{patch}'")
    demo("""
        kubectl patch deployment vitrine -p '{"spec":{"replicas":4,"minReadySeconds":5}}'
        kubectl rollout status deployment/vitrine --timeout=4m
    """)

    with record("vitrine", "Surge 25%, unavailable 25%, slow to stop", pods=True) as timeline:
        demo(f"""
            kubectl set image deployment/vitrine nginx={V30}
            kubectl rollout status deployment/vitrine --timeout=4m
        """)
        shown = demo.show(
            "kubectl get pods --no-headers | tr -s ' ' | cut -d' ' -f3 | sort | uniq -c"
        )

    assert (timeline.most_desired, timeline.fewest_available) == (5, 3)
    listed = {status: int(count) for count, status in map(str.split, shown.stdout.splitlines())}
    if not as_written(sum(listed.values()) <= 5):
        assert listed == {"Running": 4, "Terminating": 4}
        states = [list(pod.status.containerStatuses[0].state) for pod in api.all("pods")]
        assert states == [["running"]] * 8


@claim(
    "With the default bounds the controller adds a pod, removes one, adds another and waits at 3 "
    "old and 2 new. When those two are available it goes to 1 and 4, and it ends at 0 and 4.",
    section=ROLLING,
    needs=["pods"],
)
def test_rolling_default_sequence(kubectl, deploy, arrive, rests_at, record):
    deploy()

    with record("vitrine", "Surge 25%, unavailable 25%, two pods at a time") as timeline:
        kubectl.patch("deployment vitrine", new_version(GATED, image=V30))
        rests_at(V29, V30, old=3, new=2, available=0)
        arrive(2)
        rests_at(V29, V30, old=1, new=4, available=2)
        arrive(2)
        rests_at(V29, V30, old=0, new=4, available=4)

    assert timeline.desired(V29, V30)[:4] == [(4, 0), (4, 1), (3, 1), (3, 2)]
    assert (timeline.most_desired, timeline.fewest_available) == (5, 3)


@claim(
    "A percentage of the replicas is rounded up for maxSurge, and down for maxUnavailable.",
    section=ROLLING,
    needs=["pods"],
    control=Control(
        "the bounds are the nearest whole numbers", fails_on="timeline.fewest_available == 2"
    ),
)
def test_percent_rounding(kubectl, deploy, rests_at, record, control):
    # Of 3 replicas these are 1.2 and 1.8, so each is rounded away from the nearest whole number.
    surge, unavailable = (1, 2) if control else ("40%", "60%")
    deploy(replicas=3, strategy=rolling(surge, unavailable))

    # New pods that never start leave the controller pressed against both bounds.
    with record("vitrine", f"3 replicas, surge {surge}, unavailable {unavailable}") as timeline:
        kubectl.patch("deployment vitrine", new_version(UNSCHEDULABLE, image=V30))
        rests_at(V29, V30, old=1 if control else 2, new=3, available=0)

    assert timeline.fewest_available == 2
    assert timeline.most_desired == 5


@claim(
    "With 10 replicas, surge 3 and unavailable 2, the ReplicaSets' old and new pods go 8/5, 3/10 "
    "and 0/10, with at most 13 in all and at least 8 available. A real run also passes through 8/3 "
    "at the start, and through 1/10 when two of the last five pods are available first.",
    section=EXERCISES,
    needs=["pods"],
)
def test_ten_replica_sequence(kubectl, deploy, arrive, rests_at, record):
    deploy(replicas=10, strategy=rolling(3, 2), image=V30)

    with record("vitrine", "10 replicas, surge 3, unavailable 2") as timeline:
        kubectl.patch("deployment vitrine", new_version(GATED, image=V29))
        rests_at(V30, V29, old=8, new=5, available=0)
        arrive(5)
        rests_at(V30, V29, old=3, new=10, available=5)
        arrive(2)
        rests_at(V30, V29, old=1, new=10, available=7)
        arrive(3)
        rests_at(V30, V29, old=0, new=10, available=10)

    assert timeline.desired(V30, V29)[:4] == [(10, 0), (10, 3), (8, 3), (8, 5)]
    assert (timeline.most_desired, timeline.fewest_available) == (13, 8)


@claim(
    "For the lesson's Deployment, the simulator shows at most 5 pods and at least 3 available. It "
    "supposes that pods created together become available together. On a real cluster they can "
    "arrive apart, which adds steps in between.",
    section=TUNING,
    needs=["pods"],
    control=Control("the first two become available together", fails_on="(2, 3) in"),
)
def test_simulator_matches_controller(
    kubectl, wait, deploy, counts, arrive, rests_at, record, control
):
    deploy()
    delay = {"minReadySeconds": HELD if control else 0}

    with record("vitrine", "Surge 25%, unavailable 25%, one pod ahead of the other") as timeline:
        kubectl.patch("deployment vitrine", new_version(GATED, image=V30, spec=delay))
        rests_at(V29, V30, old=3, new=2, available=0)
        arrive(1)
        if control:  # ending the delay by hand makes both available in one step
            arrive(1)
            wait.until("both are ready", lambda: counts(V30), equals=[(2, 2, 0)])
            kubectl.patch("deployment vitrine", {"spec": {"minReadySeconds": 0}})
        else:
            rests_at(V29, V30, old=2, new=3, available=1)
            arrive(1)
        rests_at(V29, V30, old=1, new=4, available=2)
        arrive(2)
        rests_at(V29, V30, old=0, new=4, available=4)

    assert (timeline.most_desired, timeline.fewest_available) == (5, 3)
    assert (2, 3) in timeline.desired(V29, V30)

"""The order and the bounds of a rolling update, on every state that the controller published."""

import pytest

from kindlab import Control, Erratum, claim, predict

from .lesson import (
    EXERCISES,
    GATED,
    ROLLING,
    SLOW_TO_STOP,
    TUNING,
    UNSCHEDULABLE,
    V29,
    V30,
    new_version,
    rolling,
)


def pauses(*settings):
    """The old and new pods wanted each time that, by the model, the controller has to wait."""
    return [(step.old, step.new) for step in predict(*settings) if step.event == "scale"]


@pytest.fixture
def rests_at(wait, counts):
    """Waits for the old version's pods, and for the new one's desired and available."""

    def wait_for(old_image, new_image, *, old, new, available):
        expected = [(old, old, old), (new, available, available)]
        what = f"{old} old pods remain and {available} of {new} new ones are available"
        wait.until(what, lambda: counts(old_image, new_image), equals=expected)

    return wait_for


@claim(
    "With 4 replicas and the default bounds there are never more than 5 pods at once, and never "
    "fewer than 3 available.",
    section=ROLLING,
    needs=["pods"],
    erratum=Erratum(
        "maxSurge bounds the pods that the ReplicaSets ask for, here 5. A pod that is being "
        "deleted no longer counts, yet it runs and holds its resources until it has stopped, so "
        "`kubectl get pods` can show more than 5, some of them Terminating."
    ),
    control=Control("maxUnavailable is 50%", fails_on="timeline.fewest_available == 3"),
)
def test_rolling_default_bounds(kubectl, deploy, rolled_out, record, evidence, control):
    deploy(container=SLOW_TO_STOP, strategy=rolling("25%", "50%" if control else "25%"))

    with record("vitrine", "Surge 25%, unavailable 25%", pods=True) as timeline:
        kubectl(f"set image deployment/vitrine nginx={V30}")
        rolled_out()

    assert timeline.fewest_available == 3
    assert timeline.most_desired == 5
    assert timeline.most_pods > 5
    assert timeline.desired(V29, V30)[-1] == (0, 4)
    evidence.figure("most pods at once, terminating ones included", timeline.most_pods, lesson=5)
    evidence.figure("seconds", timeline.seconds, lesson=10.1)


@claim(
    "By default the controller adds a pod, removes one, adds another and waits at 3 old and 2 new. "
    "When those are available it goes to 1 and 4, then 0 and 4: the simulator's five steps.",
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
    assert pauses(4) == [(3, 2), (1, 4), (0, 4)]
    assert len([step for step in predict(4) if step.event != "start"]) == 5


@claim(
    "A percentage rounds up for maxSurge and down for maxUnavailable: 25% of 10 is 3 and 2.",
    section=ROLLING,
    needs=["pods"],
    control=Control("both are 30%, which is 3 exactly", fails_on="timeline.fewest_available == 8"),
)
def test_percent_rounding(kubectl, deploy, rests_at, record, control):
    share = "30%" if control else "25%"
    deploy(replicas=10, strategy=rolling(share, share))
    old, new = pauses(10, share, share)[0]

    # New pods that never start leave the controller pressed against both bounds.
    with record("vitrine", f"10 replicas, surge {share}, unavailable {share}") as timeline:
        kubectl.patch("deployment vitrine", new_version(UNSCHEDULABLE, image=V30))
        rests_at(V29, V30, old=old, new=new, available=0)

    assert timeline.fewest_available == 8
    assert timeline.most_desired == 13


@claim(
    "With 10 replicas, surge 3 and unavailable 2, old and new go 8/5, 3/10, 0/10 as predicted, "
    "asking for at most 13 pods with at least 8 available. A real run adds 8/3 at the start, and "
    "1/10 if two of the last five pods arrive first.",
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
    assert pauses(10, 3, 2) == [(8, 5), (3, 10), (0, 10)]


@claim(
    "The simulator replays the controller's logic for any setting, if pods that are created "
    "together arrive together.",
    section=TUNING,
    needs=["pods"],
)
def test_simulator_matches_controller(kubectl, deploy, arrive, rests_at, record):
    # The oddest corner: both bounds round to 0, and the controller allows one pod less anyway.
    settings = 3, "0%", "10%"
    deploy(replicas=3, strategy=rolling(*settings[1:]))

    with record("vitrine", "3 replicas, surge 0%, unavailable 10%") as timeline:
        kubectl.patch("deployment vitrine", new_version(GATED, image=V30))
        for step in predict(*settings):
            if step.event == "scale":
                rests_at(V29, V30, old=step.old, new=step.new, available=step.new_available)
                arrive(step.new - step.new_available)
        rests_at(V29, V30, old=0, new=3, available=3)

    assert timeline.most_desired == timeline.bounds.max_pods == 3
    assert timeline.fewest_available == timeline.bounds.min_available == 2

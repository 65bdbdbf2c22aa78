"""Exercises 2 and 3. The rollout model judges both, so they need no cluster."""

from itertools import groupby, zip_longest

from kindlab import UsageError, rollout_bounds
from kindlab import predict as predict_rollout
from kindlab.learn import Solution, Unsolved, expect, task

from .spellings import count, pairs, quoted, strategy

TEN = {"replicas": 10, "max_surge": 3, "max_unavailable": 2}


@task(
    "Predict a rollout of ten replicas",
    brief="""
        A Deployment of 10 replicas is updated with maxSurge: 3 and maxUnavailable: 2. Predict its
        rollout, supposing that pods created together become available together. Count the pods
        that the ReplicaSets ask for: those that are terminating come on top. Afterwards, try it on
        `vitrine` with `kindlab follow`, and see which steps a real cluster adds.
    """,
    hints=[
        "Add maxSurge to the replicas for a ceiling, and take maxUnavailable off for a floor.",
        "The controller removes old pods down to the floor and adds new ones up to the ceiling, "
        "until it can do neither. Then it waits for the new pods to become available.",
        "`kindlab predict --replicas 10 --max-surge 3 --max-unavailable 2` shows every step.",
    ],
    questions={
        "most-pods": "How many pods are asked for at most, old and new together?",
        "fewest-available": "How many pods are available at the lowest point?",
        "sequence": "The pods asked for, as old/new, each time that the controller has done all "
        "it can, to the end. For 4 replicas with 1 and 1, it would be [3/2, 1/4, 0/4].",
    },
)
def predict(work):
    bounds = rollout_bounds(**TEN)
    expect(
        count(work, "most-pods") == bounds.max_pods,
        "the ceiling that maxSurge sets",
        found=quoted(work, "most-pods"),
        look="maxSurge counts the pods allowed on top of the replicas.",
    )
    expect(
        count(work, "fewest-available") == bounds.min_available,
        "the floor that maxUnavailable sets",
        found=quoted(work, "fewest-available"),
        look="maxUnavailable counts the pods that may be missing from the replicas.",
    )
    steps = [pair for pair, _ in groupby(pairs(work, "sequence")) if pair != (bounds.replicas, 0)]
    for number, (given, right) in enumerate(zip_longest(steps, _sequence()), start=1):
        if given != right:
            raise Unsolved(
                f"the model's step {number}" if right else "no step after the last old pod goes",
                "{}/{}".format(*given) if given else "the sequence ends before it",
                _slip(given, right, bounds),
            )


@predict.solution
def _(shop):
    bounds = rollout_bounds(**TEN)
    return Solution(
        "Each old pod that goes makes room under the ceiling for a new one, and each new pod that "
        "becomes available lets an old one go. Real pods arrive one by one, which adds smaller "
        "steps within the same bounds.",
        answers={
            "most-pods": bounds.max_pods,
            "fewest-available": bounds.min_available,
            "sequence": [f"{old}/{new}" for old, new in _sequence()],
        },
    )


@task(
    "Choose a strategy for three applications",
    brief="""
        Choose an update strategy for each of three applications. Answer with Recreate, or with
        bounds such as {maxSurge: 2, maxUnavailable: 50%}. A bound that you leave out is 25%, as in
        Kubernetes. Every setting that meets the application's constraints is right.
    """,
    hints=[
        "For each one, ask what must never happen: an extra pod, a missing pod, or an overlap.",
        "maxSurge limits extra pods, and its percentage rounds up. maxUnavailable limits missing "
        "pods, and its percentage rounds down. Neither keeps two versions apart.",
        "Try a setting with `kindlab predict --replicas 3 --max-surge 0 --max-unavailable 1`, and "
        "compare it with `--strategy Recreate`.",
    ],
    questions={
        "colis": "The Colis API has 3 replicas on a full cluster. It must never ask for a fourth "
        "pod, and at least 2 must stay available.",
        "payments": "A payment service has 4 replicas, and room for as many again. All 4 must "
        "stay available.",
        "migration": "An application with 2 replicas migrates its database when it starts. Two "
        "versions must never run together, even for a moment. A short outage is acceptable.",
    },
)
def strategies(work):
    colis = _steps(work, "colis", replicas=3)
    most = max(step.pods for step in colis)
    expect(
        most <= 3,
        "no fourth pod for colis",
        found=f"{quoted(work, 'colis')} asks for {most} pods",
        look="maxSurge allows the extra pods. It is 25% unless you set it, and it rounds up.",
    )
    _expect_available(work, "colis", colis, 2)
    _expect_available(work, "payments", _steps(work, "payments", replicas=4), 4)
    overlaps = any(step.old and step.new for step in _steps(work, "migration", replicas=2))
    expect(
        strategy(work, "migration").get("strategy") == "Recreate",
        "never two versions of migration together",
        found=f"{quoted(work, 'migration')} starts new pods while old ones "
        + ("are serving" if overlaps else "are still terminating"),
        look="No rolling update waits for the old pods to be gone. The other strategy does.",
    )


@strategies.solution
def _(shop):
    return Solution(
        "With no room, remove a pod before adding one. With no capacity to lose, add before "
        "removing. Only Recreate waits until the old pods are gone before it starts new ones.",
        answers={
            "colis": {"maxSurge": 0, "maxUnavailable": 1},
            "payments": {"maxSurge": "100%", "maxUnavailable": 0},
            "migration": "Recreate",
        },
    )


def _sequence():
    return [(step.old, step.new) for step in predict_rollout(**TEN) if step.event == "scale"]


def _slip(given, right, bounds):
    if not given or not right:
        return "The sequence ends when no old pod is left."
    old, new = given
    if (new, old) == right:
        return "Write the old pods first, then the new."
    if old + new > bounds.max_pods:
        return f"That makes {old + new} pods, which is over the ceiling."
    if new > bounds.replicas:
        return "The new ReplicaSet never grows beyond the replicas."
    if old < right[0]:
        return "That falls below the floor: a new pod does not count until it is available."
    if old > right[0]:
        return "More old pods can go without falling below the floor, and the controller goes on."
    return "The old pods that went made room under the ceiling, which the controller fills at once."


def _steps(work, key, replicas):
    try:
        return list(predict_rollout(replicas, **strategy(work, key)))
    except UsageError as refusal:
        found = f"{quoted(work, key)}. {refusal.cause[:200]}"
        raise Unsolved("a strategy that Kubernetes accepts", found, refusal.fix) from None


def _expect_available(work, key, steps, floor):
    fewest = min(step.available for step in steps)
    expect(
        fewest >= floor,
        f"at least {floor} pods of {key} available throughout",
        found=f"{quoted(work, key)} leaves {fewest}",
        look="maxUnavailable lets pods go missing, and is 25% unless you set it. Recreate stops "
        "them all.",
    )

"""Exercises 2 and 3. The rollout model judges both, so they need no cluster."""

from itertools import groupby, zip_longest

from kindlab import UsageError, rollout_bounds
from kindlab import predict as predict_rollout
from kindlab.learn import Solution, Unsolved, Work, Workshop, expect, task, tr

from .spellings import Strategy, pairs, pod_count, strategy

REPLICAS, MAX_SURGE, MAX_UNAVAILABLE = 10, 3, 2
BOUNDS = rollout_bounds(REPLICAS, MAX_SURGE, MAX_UNAVAILABLE)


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
def predict(work: Work) -> None:
    expect(
        int(pod_count().of(work.answers, "most-pods")) == BOUNDS.max_pods,
        tr("the ceiling that maxSurge sets"),
        found=work.answers.quote_of("most-pods"),
        look=tr("maxSurge counts the pods allowed on top of the replicas."),
    )
    expect(
        int(pod_count().of(work.answers, "fewest-available")) == BOUNDS.min_available,
        tr("the floor that maxUnavailable sets"),
        found=work.answers.quote_of("fewest-available"),
        look=tr("maxUnavailable counts the pods that may be missing from the replicas."),
    )
    steps = [pair for pair, _ in groupby(pairs(work, "sequence"))]
    if steps[0] == (REPLICAS, 0):
        del steps[0]
    for number, (given, right) in enumerate(zip_longest(steps, _sequence()), start=1):
        if given != right:
            raise Unsolved(
                tr("the model's step {number}", number=number)
                if right
                else tr("no step after the last old pod goes"),
                "{}/{}".format(*given) if given else tr("the sequence ends before it"),
                _slip(given, right),
            )


@predict.solution
def _(shop: Workshop) -> Solution:
    return Solution(
        tr(
            "Each old pod that goes makes room under the ceiling for a new one, and each new pod "
            "that becomes available lets an old one go. Real pods arrive one by one, which adds "
            "smaller steps within the same bounds."
        ),
        answers={
            "most-pods": BOUNDS.max_pods,
            "fewest-available": BOUNDS.min_available,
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
def strategies(work: Work) -> None:
    most = max(old + new for old, new, _ in _steps(work, "colis", replicas=3))
    expect(
        most <= 3,
        tr("no fourth pod for colis"),
        found=tr(
            "{answer} asks for {count} pods", answer=work.answers.quote_of("colis"), count=most
        ),
        look=tr("maxSurge allows the extra pods. It is 25% unless you set it, and it rounds up."),
    )
    _expect_available(work, "colis", replicas=3, floor=2)
    _expect_available(work, "payments", replicas=4, floor=4)
    overlaps = any(old and new for old, new, _ in _steps(work, "migration", replicas=2))
    answer = work.answers.quote_of("migration")
    expect(
        strategy(work, "migration").name == "Recreate",
        tr("never two versions of migration together"),
        found=tr("{answer} starts new pods while old ones are serving", answer=answer)
        if overlaps
        else tr("{answer} starts new pods while old ones are still terminating", answer=answer),
        look=tr("No rolling update waits for the old pods to be gone. The other strategy does."),
    )


@strategies.solution
def _(shop: Workshop) -> Solution:
    return Solution(
        tr(
            "With no room, remove a pod before adding one. With no capacity to lose, add before "
            "removing. Only Recreate waits until the old pods are gone before it starts new ones."
        ),
        answers={
            "colis": {"maxSurge": 0, "maxUnavailable": 1},
            "payments": {"maxSurge": "100%", "maxUnavailable": 0},
            "migration": "Recreate",
        },
    )


def _sequence() -> list[tuple[int, int]]:
    steps = predict_rollout(REPLICAS, MAX_SURGE, MAX_UNAVAILABLE)
    return [(step.old, step.new) for step in steps if step.event == "scale"]


def _slip(given: tuple[int, int] | None, right: tuple[int, int] | None) -> str:
    if not given or not right:
        return tr("The sequence ends when no old pod is left.")
    old, new = given
    if (new, old) == right:
        return tr("Write the old pods first, then the new.")
    if old + new > BOUNDS.max_pods:
        return tr("That makes {count} pods, which is over the ceiling.", count=old + new)
    if new > REPLICAS:
        return tr("The new ReplicaSet never grows beyond the replicas.")
    if old < right[0]:
        return tr("That falls below the floor: a new pod does not count until it is available.")
    if old > right[0]:
        return tr(
            "More old pods can go without falling below the floor, so the controller goes on."
        )
    return tr("The old pods that went made room under the ceiling, and the controller fills it.")


def _steps(work: Work, key: str, replicas: int) -> list[tuple[int, int, int]]:
    """The old pods, the new ones and those that are available, at each step."""
    chosen = strategy(work, key)
    try:
        steps = predict_rollout(replicas, chosen.max_surge, chosen.max_unavailable, chosen.name)
    except UsageError:
        expected = tr("a strategy that Kubernetes accepts")
        raise Unsolved(expected, work.answers.quote_of(key), _why_refused(chosen)) from None
    return [(step.old, step.new, step.available) for step in steps]


def _why_refused(chosen: Strategy) -> str:
    if chosen.name == "Recreate":
        return tr("Recreate takes neither maxSurge nor maxUnavailable.")
    if {chosen.max_surge, chosen.max_unavailable} <= {"0", "0%"}:
        return tr("maxSurge and maxUnavailable cannot both be 0: no pod could be added or removed.")
    return tr(
        "A bound is a number of pods, such as 1, or a whole percentage, such as 25%. "
        "maxUnavailable cannot be over 100%."
    )


def _expect_available(work: Work, key: str, replicas: int, floor: int) -> None:
    fewest = min(available for _, _, available in _steps(work, key, replicas))
    expect(
        fewest >= floor,
        tr("at least {count} pods of {name} available throughout", count=floor, name=key),
        found=tr("{answer} leaves {count}", answer=work.answers.quote_of(key), count=fewest),
        look=tr(
            "maxUnavailable lets pods go missing, and is 25% unless you set it. Recreate stops "
            "them all."
        ),
    )

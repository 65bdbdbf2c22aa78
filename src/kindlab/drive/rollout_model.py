"""Predicts a rollout without a cluster, by the Deployment controller's own arithmetic.

It assumes that the old pods are all available, and that pods created together become available
together. When they arrive one by one, the real controller takes smaller steps within the same
bounds.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from kindlab.errors import UsageError, suggest

_STRATEGIES = ("RollingUpdate", "Recreate")
_DEFAULT = "25%"
_LARGEST = 2**31 - 1  # the API's integers have 32 bits
_AMOUNT = re.compile(r"([0-9]{1,10})(%?)")

Amount = int | str


@dataclass(frozen=True)
class Bounds:
    """What the controller keeps to. Pods that are terminating come on top of `max_pods`."""

    replicas: int
    max_pods: int
    min_available: int


@dataclass(frozen=True)
class Step:
    """The pods wanted of each version, after the controller has scaled or new pods have arrived."""

    event: Literal["start", "scale", "arrive"]
    old: int
    new: int
    new_available: int

    @property
    def pods(self) -> int:
        return self.old + self.new

    @property
    def available(self) -> int:
        return self.old + self.new_available


def resolve(
    replicas: int,
    max_surge: Amount | None = None,
    max_unavailable: Amount | None = None,
    strategy: str = "RollingUpdate",
) -> Bounds:
    """Turns a Deployment's settings into numbers of pods, and refuses what the API would."""
    if type(replicas) is not int or not 0 <= replicas <= _LARGEST:
        raise UsageError(
            f"replicas cannot be {replicas!r}.", f"Give a whole number from 0 to {_LARGEST}."
        )
    if strategy not in _STRATEGIES:
        raise UsageError(f"There is no strategy {strategy!r}.", suggest(strategy, _STRATEGIES))
    if strategy == "Recreate":
        if max_surge is not None or max_unavailable is not None:
            raise UsageError(
                "Recreate takes neither maxSurge nor maxUnavailable.",
                "Leave them out, or use RollingUpdate.",
            )
        return Bounds(replicas, max_pods=replicas, min_available=0)

    surge, surge_is_percent = _parse("maxSurge", max_surge)
    unavailable, unavailable_is_percent = _parse("maxUnavailable", max_unavailable)
    if surge == unavailable == 0:
        raise UsageError(
            "maxSurge and maxUnavailable cannot both be 0: no pod could be added or removed.",
            "Raise one of them.",
        )
    if unavailable_is_percent and unavailable > 100:
        raise UsageError(f"maxUnavailable cannot be {unavailable}%.", "Give at most 100%.")
    if surge_is_percent:
        surge = (surge * replicas + 99) // 100
    if unavailable_is_percent:
        unavailable = unavailable * replicas // 100
    if surge == unavailable == 0:
        unavailable = 1  # rounding alone must not block a rollout
    return Bounds(replicas, replicas + surge, max(replicas - unavailable, 0))


def predict(
    replicas: int,
    max_surge: Amount | None = None,
    max_unavailable: Amount | None = None,
    strategy: str = "RollingUpdate",
) -> Iterator[Step]:
    """The steps from all old pods to all new ones. Bad input is refused before the first."""
    bounds = resolve(replicas, max_surge, max_unavailable, strategy)
    return _recreate(replicas) if strategy == "Recreate" else _roll(bounds)


def _roll(bounds: Bounds) -> Iterator[Step]:
    step = Step("start", old=bounds.replicas, new=0, new_available=0)
    yield step
    while step.old or step.new_available < bounds.replicas:
        # The controller alternates between these two moves until neither is left to make.
        old = max(bounds.min_available - step.new_available, 0)
        new = min(bounds.max_pods - old, bounds.replicas)
        if (old, new) != (step.old, step.new):
            step = Step("scale", old, new, step.new_available)
        else:
            step = Step("arrive", old, new, new)
        yield step


def _recreate(replicas: int) -> Iterator[Step]:
    yield Step("start", replicas, 0, 0)
    if replicas:
        yield Step("scale", 0, 0, 0)
        yield Step("scale", 0, replicas, 0)
        yield Step("arrive", 0, replicas, replicas)


def _parse(name: str, amount: Amount | None) -> tuple[int, bool]:
    match = _AMOUNT.fullmatch(str(_DEFAULT if amount is None else amount))
    if not match or int(match[1]) > _LARGEST:
        raise UsageError(
            f"{name} cannot be {amount!r}.",
            "Give a number of pods, such as 1, or a whole percentage, such as 25%.",
        )
    return int(match[1]), bool(match[2])

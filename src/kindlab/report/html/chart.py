"""The geometry of a recorded rollout's step chart.

Places are percentages of the plot, so that it stretches to any width while its labels keep their
size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

# The last state has no end of its own, so the axis runs on a little to show it.
_TAIL = 1.06


@dataclass
class Level:
    value: float
    at: float


@dataclass
class Series:
    line: str
    area: str
    least: int
    most: int


@dataclass
class Lane:
    """One ReplicaSet."""

    name: str
    image: str
    desired: Series
    available: Series


@dataclass
class Chart:
    title: str
    desired: Series
    available: Series
    pods: Series | None
    max_pods: Level
    min_available: Level
    counts: list[Level]
    times: list[Level]
    lanes: list[Lane]


@dataclass
class _Plot:
    seconds: float
    top: float

    def across(self, seconds: float) -> Level:
        return Level(seconds, round(100 * seconds / self.seconds, 2))

    def up(self, pods: int) -> Level:
        return Level(pods, round(100 - 100 * pods / self.top, 1))

    def series(self, states: Sequence[dict[str, Any]], key: str) -> Series:
        values = [state[key] for state in states]
        # The first state is the one before the change, so it holds from the start.
        path = f"0 {self.up(values[0]).at:g}"
        for state, before in zip(states[1:], values, strict=False):
            if state[key] != before:
                path += f"H{self.across(state['seconds']).at:g}V{self.up(state[key]).at:g}"
        return Series(f"M{path}H100", f"M{path}H100V100H0Z", min(values), max(values))


def chart(timeline: dict[str, Any]) -> Chart | None:
    """None if the recording ended before its first state."""
    states, pod_states, bounds = timeline["states"], timeline["pod_states"], timeline["bounds"]
    if not states:
        return None
    highest = max(
        1,
        bounds["max_pods"],
        *(state["desired"] for state in states),
        *(state["pods"] for state in pod_states),
    )
    last = max(state["seconds"] for state in [*states, *pod_states])
    plot = _Plot(max(last, 0.1) * _TAIL, highest * 1.15)
    interval = _round_step(plot.seconds / 6)
    return Chart(
        title=timeline["title"],
        desired=plot.series(states, "desired"),
        available=plot.series(states, "available"),
        pods=plot.series(pod_states, "pods") if pod_states else None,
        max_pods=plot.up(bounds["max_pods"]),
        min_available=plot.up(bounds["min_available"]),
        counts=[plot.up(n) for n in range(0, highest + 1, math.ceil(_round_step(highest / 8)))],
        times=[
            plot.across(round(n * interval, 3)) for n in range(int(plot.seconds / interval) + 1)
        ],
        lanes=_lanes(states, plot.seconds),
    )


def _round_step(least: float) -> float:
    """The first of 0.01, 0.02, 0.05, 0.1 ... that is no smaller."""
    steps = (digit * 10.0**power for power in count(-2) for digit in (1, 2, 5))
    return next(step for step in steps if step >= least)


def _lanes(states: Sequence[dict[str, Any]], seconds: float) -> list[Lane]:
    used = [each for state in states for each in state["replica_sets"] if each["desired"]]
    most = max((max(each["desired"], each["available"]) for each in used), default=1)
    plot = _Plot(seconds, most * 1.05)
    lanes = []
    for name, image in {each["name"]: each["image"] for each in used}.items():
        own = [
            {"seconds": state["seconds"], "desired": 0, "available": 0}
            | next((each for each in state["replica_sets"] if each["name"] == name), {})
            for state in states
        ]
        lanes.append(Lane(name, image, plot.series(own, "desired"), plot.series(own, "available")))
    return lanes

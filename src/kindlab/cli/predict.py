"""`kindlab predict`."""

from dataclasses import asdict
from itertools import islice
from typing import Annotated

import typer

from kindlab.cli.common import AsJson, print_json, say
from kindlab.drive import rollout_model
from kindlab.errors import UsageError

_MOST_STEPS = 10_000
_EVENTS = {
    "start": "before the update",
    "scale": "the controller scales",
    "arrive": "new pods become available",
}
_ROW = "{:>4}  {:>5}  {:>5}  {:>5}  {:>9}  {}"

_Surge = Annotated[
    str | None, typer.Option(metavar="N|N%", help="Extra pods allowed. Default: 25%.")
]
_Unavailable = Annotated[
    str | None, typer.Option(metavar="N|N%", help="Missing pods allowed. Default: 25%.")
]


def predict(
    replicas: Annotated[int, typer.Option(metavar="N", help="The pods wanted.")] = 4,
    max_surge: _Surge = None,
    max_unavailable: _Unavailable = None,
    strategy: Annotated[
        str, typer.Option(metavar="NAME", help="RollingUpdate or Recreate.")
    ] = "RollingUpdate",
    as_json: AsJson = False,
) -> None:
    """Work out the steps of a rollout. It needs no cluster."""
    strategy = {"rollingupdate": "RollingUpdate", "recreate": "Recreate"}.get(
        strategy.lower(), strategy
    )
    settings = (replicas, max_surge, max_unavailable, strategy)
    steps = list(islice(rollout_model.predict(*settings), _MOST_STEPS + 1))
    if len(steps) > _MOST_STEPS:
        raise UsageError(
            f"That rollout has more than {_MOST_STEPS} steps.",
            "Give fewer replicas, or wider bounds.",
        )
    most, fewest = max(step.pods for step in steps), min(step.available for step in steps)
    if as_json:
        print_json(
            {
                "strategy": strategy,
                "bounds": asdict(rollout_model.resolve(*settings)),
                "steps": [asdict(s) | {"pods": s.pods, "available": s.available} for s in steps],
                "most_pods": most,
                "fewest_available": fewest,
            }
        )
        return
    say(_ROW.format("step", "old", "new", "pods", "available", "").rstrip(), "bold")
    rows = (
        _ROW.format(number, step.old, step.new, step.pods, step.available, _EVENTS[step.event])
        for number, step in enumerate(steps)
    )
    for row in rows:
        say(row)
    say(f"Most pods: {most}, not counting terminating ones. Fewest available: {fewest}.")
    say("Here, pods created together arrive together. A real rollout may add smaller steps.", "dim")

"""The lesson's four choices for Traefik, whether they come from a file or from a release."""

import json
import math
import re
from dataclasses import dataclass

FILE = "traefik-values.yaml"
SOLUTION = """\
deployment:
  replicas: 2

podDisruptionBudget:
  enabled: true
  minAvailable: 1

providers:
  kubernetesGateway:
    enabled: true

gateway:
  enabled: false
"""
UNSET = object()

# By key: the values that make the choice, and the choice in words.
_CHOICES = {
    "deployment.replicas": ((2,), "two replicas"),
    "podDisruptionBudget.enabled": ((True,), "a disruption budget"),
    "providers.kubernetesGateway.enabled": ((True,), "the Gateway API provider on"),
    "gateway.enabled": ((False, None), "the chart's own Gateway off"),
}
_UNDOING = {
    "deployment.enabled": (False, "leaves Traefik with no pods"),
    "deployment.kind": ("DaemonSet", "makes the chart ignore the two replicas"),
    "autoscaling.enabled": (True, "makes the chart ignore the two replicas"),
    "gatewayClass.enabled": (False, "leaves the provider without its GatewayClass"),
}
_BOUNDS = ("podDisruptionBudget.minAvailable", "podDisruptionBudget.maxUnavailable")
KEYS = (*_CHOICES, *_BOUNDS)


@dataclass(frozen=True)
class Fault:
    path: tuple[str, ...]
    text: str


def unmet(values):
    for key, (accepted, choice) in _CHOICES.items():
        if (value := value_at(values, key.split("."))) is UNSET:
            yield _fault(key, f"nothing asks for {choice}")
        elif not any(same(value, wanted) for wanted in accepted):
            yield _fault(key, f"{key} is {shown(value)}, and the task wants {choice}")
    for key, (undoing, effect) in _UNDOING.items():
        if same(value_at(values, key.split(".")), undoing):
            yield _fault(key, f"{key}: {shown(undoing)} {effect}")
    if value_at(values, ["podDisruptionBudget", "enabled"]) is True:
        yield from _budget_faults(values)


def _budget_faults(values):
    bounds = {key: value_at(values, key.split(".")) for key in _BOUNDS}
    bounds = {key: bound for key, bound in bounds.items() if bound and bound is not UNSET}
    if not bounds:
        yield _fault(_BOUNDS[0], "the budget does not say how many pods must stay")
    elif len(bounds) == 2:
        yield _fault(_BOUNDS[1], "Kubernetes refuses minAvailable and maxUnavailable together")
    for key, bound in bounds.items():
        if (pods := _of_two_pods(bound)) is None:
            yield _fault(key, f"{key} is {shown(bound)}, not a number of pods or a percentage")
        elif pods != 1:
            blocks = (pods > 1) == (key == _BOUNDS[0])
            effect = "no pod may leave, so a drain hangs" if blocks else "both pods may leave"
            yield _fault(key, f"with {key}: {shown(bound)}, {effect}")


def _of_two_pods(bound):
    """The chart prints a bound unquoted, so "1" does as well as 1. Kubernetes rounds up."""
    if not (found := re.fullmatch(r"([0-9]{1,9})(?:\.0)?(%?)", str(bound))):
        return None
    return math.ceil(int(found[1]) * 2 / 100) if found[2] else int(found[1])


def _fault(key, text):
    return Fault(tuple(key.split(".")), text)


def value_at(values, path):
    for key in path:
        if not isinstance(values, dict) or key not in values:
            return UNSET
        values = values[key]
    return values


def same(one, other):
    """Equality in which true is not 1."""
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def shown(value):
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 40 else f"{text[:37]}..."

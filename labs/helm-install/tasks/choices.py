"""The lesson's four choices for Traefik.

What Helm renders decides whether they are made. The values only serve to name the cause.
"""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kindlab import Fields, from_yaml
from kindlab.learn import tr

KeyPath = tuple[str, ...]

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

_BOUNDS = ("minAvailable", "maxUnavailable")
KEYS = (
    "deployment.replicas",
    "podDisruptionBudget.enabled",
    *(f"podDisruptionBudget.{bound}" for bound in _BOUNDS),
    "providers.kubernetesGateway.enabled",
    "gateway.enabled",
)
_PROVIDER = "--providers.kubernetesgateway"


@dataclass(frozen=True)
class Fault:
    path: KeyPath
    text: str


def unmet_in_manifest(manifest: str) -> Iterator[str]:
    # Objects that the learner adds through extraObjects are not the chart's own.
    parts = re.split(r"^---$", manifest, flags=re.M)
    own = "---".join(part for part in parts if not re.search(r"# Source: .*/extra-objects", part))
    made = {item.get("kind"): item for item in from_yaml(own) if isinstance(item, Fields)}
    if not (deployment := made.get("Deployment")):
        yield tr("Helm renders no Deployment")
    else:
        if (replicas := deployment.spec.get("replicas", 1)) != 2:
            yield tr("Helm renders a Deployment whose replicas are {count}", count=replicas)
        if not _has_provider(deployment):
            yield tr("Helm renders a Traefik whose Gateway API provider is off")
    if budget := made.get("PodDisruptionBudget"):
        yield from (fault.text for fault in _budget_faults(budget.spec))
    else:
        yield tr("Helm renders no PodDisruptionBudget")
    if "GatewayClass" not in made:
        yield tr("Helm renders no GatewayClass")
    if "Gateway" in made:
        yield tr("Helm renders the chart's own Gateway")


def _has_provider(deployment: Fields) -> bool:
    """Of several arguments for one option, Traefik takes the last."""
    arguments = deployment.spec.template.spec.containers[0].get("args") or []
    given = dict(str(argument).lower().partition("=")[::2] for argument in arguments)
    return given.get(_PROVIDER, "false") != "false"


def unmet_in_values(values: object) -> Iterator[Fault]:
    choices: dict[str, tuple[Sequence[object], str]] = {
        "deployment.replicas": ([2], tr("nothing asks for two replicas")),
        "podDisruptionBudget.enabled": ([True], tr("nothing asks for a disruption budget")),
        "providers.kubernetesGateway.enabled": (
            [True],
            tr("nothing turns the Gateway API provider on"),
        ),
        "gateway.enabled": ([False, None], tr("nothing turns the chart's own Gateway off")),
    }
    for key, (accepted, missing) in choices.items():
        if (value := value_at(values, key.split("."))) is UNSET:
            yield _fault(key, missing)
        elif not any(same(value, wanted) for wanted in accepted):
            said = {"key": key, "value": shown(value), "wanted": shown(accepted[0])}
            yield _fault(key, tr("{key} is {value}, and the task wants {wanted}", **said))
    undoing = {
        "deployment.enabled": (False, tr("deployment.enabled: false leaves Traefik with no pods")),
        "deployment.kind": ("DaemonSet", tr("a DaemonSet makes the chart ignore the two replicas")),
        "autoscaling.enabled": (True, tr("autoscaling makes the chart ignore the two replicas")),
        "gatewayClass.enabled": (False, tr("the provider is left without its GatewayClass")),
    }
    for key, (value, effect) in undoing.items():
        if same(value_at(values, key.split(".")), value):
            yield _fault(key, effect)
    if value_at(values, ["podDisruptionBudget", "enabled"]) is True:
        yield from _budget_faults(value_at(values, ["podDisruptionBudget"]))


def _budget_faults(budget: Mapping[str, object]) -> Iterator[Fault]:
    """Of the chart's section or of the object's spec, which have the same keys."""
    least, most = (f"podDisruptionBudget.{name}" for name in _BOUNDS)
    bounds = {f"podDisruptionBudget.{name}": budget[name] for name in _BOUNDS if budget.get(name)}
    if not bounds:
        yield _fault(least, tr("the budget does not say how many pods must stay"))
    elif len(bounds) == 2:
        yield _fault(most, tr("Kubernetes refuses minAvailable and maxUnavailable together"))
    for key, bound in bounds.items():
        said = {"key": key, "value": shown(bound)}
        if (pods := _of_two_pods(bound)) is None:
            yield _fault(key, tr("{key} is {value}, not a number of pods or a percentage", **said))
        elif pods != 1 and (pods > 1) == (key == least):
            yield _fault(key, tr("with {key}: {value}, no pod may leave, so a drain hangs", **said))
        elif pods != 1:
            yield _fault(key, tr("with {key}: {value}, both pods may leave", **said))


def _of_two_pods(bound: object) -> int | None:
    """The chart prints a bound unquoted, so "1" does as well as 1. Kubernetes rounds up."""
    if not (found := re.fullmatch(r"([0-9]{1,9})(?:\.0)?(%?)", str(bound))):
        return None
    return math.ceil(int(found[1]) * 2 / 100) if found[2] else int(found[1])


def _fault(key: str, text: str) -> Fault:
    return Fault(tuple(key.split(".")), text)


def value_at(values: Any, path: Sequence[str]) -> Any:
    for key in path:
        if not isinstance(values, dict) or key not in values:
            return UNSET
        values = values[key]
    return values


def same(one: object, other: object) -> bool:
    """Equality in which true is not 1."""
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 40 else f"{text[:37]}..."

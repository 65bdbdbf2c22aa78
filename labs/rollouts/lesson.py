"""The lesson's images and headings, and the few ways in which experiments alter its pods."""

from typing import TYPE_CHECKING, Any

from kindlab import Fields

if TYPE_CHECKING:
    from kindlab import Output

V28, V29, V30 = "nginx:1.28-alpine", "nginx:1.29-alpine", "nginx:1.30-alpine"
NO_SUCH_IMAGE = "nginx:9.99-alpine"

REPLICASET = "Le ReplicaSet"
DEPLOYMENT = "Le Deployment"
ROLLING = "La mise à jour progressive"
TUNING = "Régler maxSurge et maxUnavailable"
RECREATE = "Recreate"
HISTORY = "Historique et retour arrière"
STUCK = "Un déploiement bloqué"
BATCHING = "Regrouper des changements"
EXERCISES = "Exercices"

# A minReadySeconds that outlasts any experiment: pods get ready, and stay unavailable.
HELD = 500
# Such a pod is ready only once the `arrive` fixture says so, which fixes the order of arrival.
GATE = "kindlab.example/arrived"
GATED = {"readinessGates": [{"conditionType": GATE}]}
UNSCHEDULABLE = {"nodeSelector": {"kindlab.example/node": "none"}}


def rolling(surge: int | str, unavailable: int | str) -> dict[str, Any]:
    bounds = {"maxSurge": surge, "maxUnavailable": unavailable}
    return {"type": "RollingUpdate", "rollingUpdate": bounds}


def new_version(
    pod: dict[str, Any] | None = None, /, *, spec: dict[str, Any] | None = None, **container: Any
) -> dict[str, Any]:
    """A patch for the nginx container and, with it, for its pod's spec and the Deployment's."""
    template = {"spec": {**(pod or {}), "containers": [{"name": "nginx", **container}]}}
    return {"spec": {**(spec or {}), "template": template}}


def image_of(item: Fields) -> str:
    """Of a pod, or of the template of a ReplicaSet or a Deployment."""
    return str(item.spec.get("template", item).spec.containers[0].image)


def table(output: "Output") -> list[list[str]]:
    """The rows under kubectl's heading line, as lists of cells."""
    return [line.split() for line in output.stdout.splitlines()[1:]]

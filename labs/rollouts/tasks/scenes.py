"""The scene for tasks that the lesson's own `vitrine` cannot prove: it ends the same either way."""

from kindlab import from_yaml
from kindlab.learn import Workshop


def running_vitrine(shop: Workshop, replicas: int) -> dict[str, str]:
    """Deploys the lesson's manifest, and returns the scene's facts."""
    (vitrine,) = from_yaml((shop.manifests / "vitrine.yaml").read_text())
    vitrine.spec.update(replicas=replicas, minReadySeconds=0)
    shop.api.create("deployments", vitrine)
    shop.kubectl("rollout status deployment/vitrine --timeout=3m")
    return {"uid": shop.api.get("deployment", "vitrine").metadata.uid}

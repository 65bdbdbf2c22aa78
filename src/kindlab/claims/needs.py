"""What a claim can ask for. Every claim gets the Helm client."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Need:
    meaning: str
    implies: tuple[str, ...] = ()


NEEDS = {
    "api": Need("a cluster's API server and controllers"),
    "pods": Need("a node that runs pods", implies=("api",)),
    "chart": Need("the Traefik chart, of any version"),
    "pinned-chart": Need("the Traefik chart exactly as pinned", implies=("chart",)),
    "gateway-api": Need("the Gateway API's CRDs, installed", implies=("api",)),
    "registry": Need("an OCI registry, in a pod and on loopback", implies=("pods",)),
    "argocd": Need("Argo CD's controllers and a Git server", implies=("pods",)),
    "argocd-schema": Need("Argo CD with its published CRDs", implies=("argocd",)),
    "internet": Need("the public internet"),
}


def with_implied(needs: Iterable[str]) -> frozenset[str]:
    return frozenset({"helm"}).union(*({n} | with_implied(NEEDS[n].implies) for n in needs))

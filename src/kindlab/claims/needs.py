"""What a claim can ask for. Every claim gets the Helm client."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from kindlab.errors import UsageError, suggest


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
# Such as host:ghcr.io, program:git and, where either will do, program:curl|wget.
_NAMED = re.compile(r"host:[a-z0-9.-]+(:\d+)?|program:[\w.+-]+(\|[\w.+-]+)*")


def check(need: object, who: str) -> None:
    if not (isinstance(need, str) and (need in NEEDS or _NAMED.fullmatch(need))):
        raise UsageError(f"{who} has the unknown need {need!r}.", suggest(str(need), NEEDS))


def with_implied(needs: Iterable[str]) -> frozenset[str]:
    found, waiting = {"helm"}, list(needs)
    while waiting:
        found.add(need := waiting.pop())
        waiting += NEEDS[need].implies if need in NEEDS else ()
    if any(need.startswith("host:") for need in found):
        found.add("internet")
    elif "internet" in found:
        found.add("host:*")  # with none named, one that is known to be up stands for all
    return frozenset(found)

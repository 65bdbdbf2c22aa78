"""The commands that the solutions share."""

import json

from kindlab.learn import Workshop

from .deployments import container

HISTORY_LIMIT = 5  # as in the lesson's manifest


class Commands(list[str]):
    """The lines of a solution, on one Deployment. `found` is that Deployment as it is now."""

    def __init__(self, shop: Workshop, name: str) -> None:
        self.namespace, self.name = shop.namespace, name
        self.found = shop.api.find("deployment", name)
        self._container = container(self.found).name if self.found else "nginx"
        if not self.found and not shop.api.find("namespaces", shop.namespace):
            self.append(f"kubectl create namespace {shop.namespace}")

    def add(self, verb: str, rest: str = "") -> None:
        self.append(f"kubectl {verb} deployment/{self.name} -n {self.namespace} {rest}".rstrip())

    def create(self, image: str) -> None:
        """Makes it from nothing, once the old one and its ReplicaSets have gone."""
        if self.found:
            self.add("delete", "--cascade=foreground")
        self.found, self._container = None, "nginx"
        self.append(f"kubectl create deployment {self.name} -n {self.namespace} --image={image}")

    def set_image(self, image: str) -> None:
        self.add("set image", f"{self._container}={image}")

    def resume_if_paused(self) -> None:
        if self.found and self.found.spec.get("paused"):
            self.add("rollout resume")

    def scale_up_to(self, replicas: int) -> None:
        if self.found and self.found.spec.replicas < replicas:
            self.add("scale", f"--replicas={replicas}")

    def raise_to(self, field: str, least: int) -> None:
        if self.found and self.found.spec.get(field, 0) < least:
            self.add("patch", f"-p '{json.dumps({'spec': {field: least}})}'")

    def wait(self) -> None:
        self.add("rollout status", "--timeout=3m")

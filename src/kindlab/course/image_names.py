"""Names of container images, as lessons write them and as the kubelet asks for them."""

import re
from dataclasses import dataclass
from typing import Self

from kindlab.errors import UsageError

REFERENCE = re.compile(
    r"(?:(?P<registry>localhost|[^/\s]*[.:][^/\s]*)/)?(?P<repository>[a-z0-9][a-z0-9._/-]*)"
    r"(?::(?P<tag>[\w.-]+))?(?:@(?P<digest>sha256:[0-9a-f]{64}))?"
)
# How a lesson shows by the very name that it means an image to be missing.
MADE_UP = re.compile(
    r"(?i)(?<![\d.])(?:\d+\.)*99+(?:\.\d+)*\b|no-?such|not?n?-?exist|\b(?:bad|broken|invalid|typo)\b"
)


@dataclass(frozen=True)
class Reference:
    registry: str
    repository: str
    tag: str
    digest: str

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := REFERENCE.fullmatch(text)):
            raise UsageError(f"{text!r} is no image name.", "Write NAME:TAG or NAME:TAG@sha256:...")
        registry, repository = match["registry"] or "docker.io", match["repository"]
        if registry == "docker.io" and "/" not in repository:
            repository = f"library/{repository}"
        return cls(registry, repository, match["tag"] or "latest", match["digest"] or "")

    @property
    def full_name(self) -> str:
        """The name under which the kubelet asks containerd for it."""
        return f"{self.registry}/{self.repository}:{self.tag}"

    @property
    def short_name(self) -> str:
        return self.full_name.removeprefix("docker.io/library/")

    def endpoint(self, mirror: str | None) -> str:
        if mirror:
            return f"{mirror}/v2/"
        if self.registry == "docker.io":
            return "https://registry-1.docker.io/v2/"
        loopback = self.registry.partition(":")[0] in {"localhost", "127.0.0.1"}
        return f"{'http' if loopback else 'https'}://{self.registry}/v2/"


def short_name(text: str) -> str:
    """One spelling for all the ways to write it. What is no image name stays as it is."""
    return Reference.parse(text).short_name if REFERENCE.fullmatch(text) else text

"""Pulls a public image into an archive, by the OCI distribution protocol.

Going through the engine instead would put official names in the user's image store, and
`docker save` writes archives that kind cannot load when that store is containerd's.
"""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

from kindlab.errors import EnvironmentFailure, Unavailable, UsageError
from kindlab.host import machine
from kindlab.supply.archive import PLAIN_LAYER, LayerFile, write_archive
from kindlab.supply.download import Downloads

_MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)
_DOCKER_LAYER = "application/vnd.docker.image.rootfs.diff.tar.gzip"
_DIGEST = re.compile("sha256:([0-9a-f]{64})")
REFERENCE = re.compile(
    r"(?:(?P<registry>localhost|[^/]*[.:][^/]*)/)?(?P<repository>[a-z0-9._/-]+)"
    r"(?::(?P<tag>[\w.-]+))?(?:@(?P<digest>sha256:[0-9a-f]{64}))?"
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

    def endpoint(self, mirror: str | None) -> str:
        if mirror:
            return f"{mirror}/v2/"
        if self.registry == "docker.io":
            return "https://registry-1.docker.io/v2/"
        loopback = self.registry.partition(":")[0] in {"localhost", "127.0.0.1"}
        return f"{'http' if loopback else 'https'}://{self.registry}/v2/"


class Pull:
    def __init__(self, reference: Reference, downloads: Downloads) -> None:
        self._reference = reference
        self._downloads = downloads
        self._mirror = downloads.settings.registry_mirror
        self._headers = {"Accept": ", ".join(_MANIFEST_TYPES)}

    def write(self, to: Path, name: str) -> None:
        try:
            manifest = self._manifest(self._reference.digest or self._reference.tag)
            if "manifests" in manifest:
                manifest = self._manifest(self._for_this_machine(manifest["manifests"]))
            config = self._blob(manifest["config"], to.parent)
            layers = [self._blob(layer, to.parent) for layer in manifest["layers"]]
            settings = config.path.read_bytes()
            if not _runs_here(json.loads(settings)):
                raise self._lacks_platform()
        except (ValueError, LookupError, TypeError, AttributeError):
            raise EnvironmentFailure(
                f"The answer for {self._reference.full_name} is not that of a container registry.",
                "Check --registry-mirror and any proxy.",
            ) from None
        write_archive(to, name, settings, layers)

    def _for_this_machine(self, entries: list[dict[str, Any]]) -> str:
        for entry in entries:
            if _runs_here(entry.get("platform", {})):
                return f"sha256:{_sha256_in(entry)}"
        raise self._lacks_platform()

    def _lacks_platform(self) -> Unavailable:
        return Unavailable(
            f"{self._reference.full_name} has no build for linux/{machine.architecture()}.",
            "Pin the digest of its multi-platform index, not that of one platform.",
        )

    def _manifest(self, version: str) -> Any:
        url = self._url(f"manifests/{version}")
        self._authenticate(url)
        content = self._downloads.content(url, self._headers)
        if (pinned := _DIGEST.fullmatch(version)) and (
            hashlib.sha256(content).hexdigest() != pinned[1]
        ):
            raise EnvironmentFailure(
                f"The registry's {self._reference.full_name} does not have the digest {version}.",
                "Check --registry-mirror and any proxy.",
            )
        return json.loads(content)

    def _blob(self, descriptor: dict[str, Any], folder: Path) -> LayerFile:
        sha256 = _sha256_in(descriptor)
        # Tokens last a few minutes, which a large layer can outlast.
        self._authenticate(url := self._url(f"blobs/sha256:{sha256}"))
        self._downloads.save(url, folder / sha256, sha256, self._headers)
        media_type = descriptor["mediaType"].replace(_DOCKER_LAYER, f"{PLAIN_LAYER}+gzip")
        return LayerFile(folder / sha256, sha256, media_type)

    def _authenticate(self, url: str) -> None:
        """Gets an anonymous token if the registry asks for one."""
        with self._downloads.request(url, self._headers, method="HEAD") as response:
            challenge = response.headers.get("WWW-Authenticate", "")
        if response.status_code == 401 and challenge.lower().startswith("bearer"):
            terms = dict(re.findall(r'(\w+)="([^"]*)"', challenge))
            query = {"scope": f"repository:{self._reference.repository}:pull"}
            query |= {term: terms[term] for term in ("scope", "service") if term in terms}
            grant = json.loads(self._downloads.text(f"{terms['realm']}?{urlencode(query)}"))
            self._headers["Authorization"] = f"Bearer {grant.get('token') or grant['access_token']}"

    def _url(self, path: str) -> str:
        # `ns` tells a mirror of several registries which one is meant, as containerd does.
        query = f"?{urlencode({'ns': self._reference.registry})}" if self._mirror else ""
        return f"{self._reference.endpoint(self._mirror)}{self._reference.repository}/{path}{query}"


def _runs_here(platform: dict[str, Any]) -> bool:
    return (platform.get("os"), platform.get("architecture")) == ("linux", machine.architecture())


def _sha256_in(descriptor: dict[str, Any]) -> str:
    if not (digest := _DIGEST.fullmatch(descriptor["digest"])):
        raise ValueError(descriptor["digest"])
    return digest[1]

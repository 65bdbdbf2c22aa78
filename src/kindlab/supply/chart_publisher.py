"""Asks where a chart is published, an HTTP repository or an OCI registry, what it holds."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

import yaml

from kindlab.course.image_names import Reference
from kindlab.course.schema import ChartPin
from kindlab.errors import Unavailable
from kindlab.host.network import Refused, shown
from kindlab.supply.download import Downloads
from kindlab.supply.registry import Pull

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # a large index takes minutes without C


class NotListed(Unavailable):
    """The repository's index lacks that version."""


@dataclass(frozen=True)
class Publisher:
    name: str
    pin: ChartPin
    downloads: Downloads

    @property
    def address(self) -> str:
        return self.pin.repository or self.pin.url

    def releases(self) -> dict[str, str]:
        """The appVersion of each version, where the publisher tells it."""
        if self._is_oci:
            return {tag.replace("_", "+"): "" for tag in self._pull("latest").tags()}
        return {version: entry.get("appVersion", "") for version, entry in self._index().items()}

    def download(self, version: str, sha256: str = "") -> Path:
        """With no digest given, it is checked against the one that the publisher lists."""
        url = self.pin.url.replace("{version}", version)
        if self._is_oci:
            return self._pull(version).chart(sha256 or self._tagged_sha256(version))
        if self.pin.repository and not (url and sha256):
            url, listed = self._listed(version)
            sha256 = sha256 or listed
        return (
            self.downloads.get(url, sha256) if sha256 else self.downloads.unpinned(url, anew=True)
        )

    @property
    def _is_oci(self) -> bool:
        return self.pin.repository.startswith("oci://")

    def _pull(self, version: str) -> Pull:
        path = f"{self.pin.repository.removeprefix('oci://').rstrip('/')}/{self.name}"
        # As Helm does, since a tag cannot hold a plus.
        return Pull(Reference.parse(f"{path}:{version.replace('+', '_')}"), self.downloads)

    def _tagged_sha256(self, version: str) -> str:
        try:
            return self._pull(version).chart_sha256()
        except Refused:
            with suppress(Refused):  # some charts have a v in front of their versions
                return self._pull(f"v{version}").chart_sha256()
            raise

    def _listed(self, version: str) -> tuple[str, str]:
        url, index = self.pin.index_url, self._index()
        if not (entry := index.get(version) or index.get(f"v{version}")):
            raise NotListed(f"{shown(url)} lists no {self.name} chart {version}.")
        try:
            return urljoin(url, entry["urls"][0]), bytes.fromhex(entry.get("digest", "")).hex()
        except (LookupError, TypeError, ValueError):
            raise self._no_index() from None

    def _index(self) -> dict[str, dict[str, str]]:
        try:
            entries = yaml.load(self.downloads.text(self.pin.index_url), _Loader)["entries"]
            return {entry["version"]: entry for entry in entries.get(self.name, [])}
        except (yaml.YAMLError, LookupError, TypeError, AttributeError):
            raise self._no_index() from None

    def _no_index(self) -> Unavailable:
        return Unavailable(f"{shown(self.pin.index_url)} is no index of charts.")

"""Finds the Traefik chart: the one asked for, else the pinned one, else the one kept earlier."""

import re
import shutil
import tarfile
import zlib
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urljoin

import yaml

from kindlab.errors import Unavailable, UsageError
from kindlab.host import process
from kindlab.host.network import shown
from kindlab.settings import CHART_VERSION
from kindlab.supply.artifacts import Chart
from kindlab.supply.cache import sha256_of
from kindlab.supply.download import Downloads
from kindlab.supply.pins import ChartPin

NAME = "traefik"
_KEPT = "charts/kept"
_NOT_A_CHART = (
    *(tarfile.TarError, zlib.error, EOFError, OSError),
    *(yaml.YAMLError, LookupError, TypeError, ValueError),
)
_WAY_OUT = (
    "Give a chart folder or archive once with `kindlab prefetch --traefik-chart PATH`, "
    "or put the pinned archive in the --mirror folder."
)


class TraefikCharts:
    def __init__(
        self, pin: ChartPin, downloads: Downloads, helm: Callable[[], Path], may_download: bool
    ) -> None:
        self._pin = pin
        self._downloads = downloads
        self._cache = downloads.cache
        self._helm = helm
        self._may_download = may_download

    def find(self, wanted: Path | str | None) -> Chart:
        if isinstance(wanted, Path):
            return self._describe(self._stored(wanted))
        try:
            return self._describe(self._by_version(wanted or self._pin.version))
        except Unavailable as missing:
            if not wanted and (kept := self._remembered(_KEPT)):
                return self._describe(kept)
            raise Unavailable(missing.cause, _WAY_OUT) from None

    def keep(self, chart: Chart) -> None:
        """Makes this the chart for later runs that cannot have the pinned one."""
        self._cache.write(_KEPT, chart.archive.name)
        self._cache.write(f"charts/{chart.version}", chart.archive.name)

    def _by_version(self, version: str) -> Path:
        sha256 = self._pin.sha256 if version == self._pin.version else ""
        found = self._downloads.local(sha256) if sha256 else self._unpinned_copy(version)
        if found:
            return found
        if not self._may_download:
            raise Unavailable(
                f"Traefik's chart {version} is in neither the cache nor the mirror, "
                "and --sources packages does not contact its publisher."
            )
        if sha256:
            return self._downloads.get(self._pin.url.replace("{version}", version), sha256)
        archive = self._downloads.get(*self._in_index(version))
        self._cache.write(f"charts/{version}", archive.name)
        return archive

    def _unpinned_copy(self, version: str) -> Path | None:
        mirror = self._downloads.settings.mirror
        for archive in mirror.rglob(f"{NAME}-{version}.tgz") if mirror else ():
            return self._stored(archive)
        return self._remembered(f"charts/{version}")

    def _remembered(self, pointer: str) -> Path | None:
        sha256 = self._cache.read(pointer)
        return self._downloads.local(sha256) if re.fullmatch("[0-9a-f]{64}", sha256) else None

    def _in_index(self, version: str) -> tuple[str, str]:
        url = self._pin.index_url
        try:
            index = yaml.load(self._downloads.text(url), yaml.BaseLoader)
            for entry in index["entries"][NAME]:
                if entry["version"] == version:
                    return urljoin(url, entry["urls"][0]), bytes.fromhex(entry["digest"]).hex()
        except (yaml.YAMLError, LookupError, TypeError, ValueError):
            raise Unavailable(f"{shown(url)} is no index of Traefik's charts.") from None
        raise UsageError(f"{shown(url)} lists no {NAME} chart {version}.", "Check the version.")

    def _stored(self, given: Path) -> Path:
        with self._cache.scratch("packing the Traefik chart") as scratch:
            archive = self._packed(given, scratch) if given.is_dir() else given
            self._describe(archive, given)  # so that only charts enter the cache
            name = f"downloads/{sha256_of(archive)}"
            return self._cache.entry(name, lambda to: shutil.copyfile(archive, to))

    def _packed(self, folder: Path, scratch: Path) -> Path:
        if not (folder / "Chart.yaml").exists() and (folder / NAME / "Chart.yaml").exists():
            folder /= NAME  # a clone of the chart's repository
        packing = process.run(
            [self._helm(), "package", folder, "--destination", scratch],
            env={"HOME": str(scratch)},
            timeout=60,
            check=False,
        )
        if packing.status != 0:
            raise UsageError(
                f"{folder} is no chart: {packing.stderr.strip()}",
                "Give the folder that holds Traefik's Chart.yaml.",
            )
        return next(scratch.glob("*.tgz"))

    def _describe(self, archive: Path, given: Path | None = None) -> Chart:
        try:
            with tarfile.open(archive, "r:gz") as files:
                members = [m for m in files if m.name.partition("/")[2] == "Chart.yaml"]
                metadata = yaml.load(files.extractfile(members[0]) or "", yaml.BaseLoader)
            name, version = metadata["name"], metadata["version"]
            if not CHART_VERSION.fullmatch(version):
                raise ValueError(version)
        except PermissionError:
            raise UsageError(f"Cannot read {given or archive}.", "Check its permissions.") from None
        except _NOT_A_CHART:
            raise UsageError(
                f"{given or archive} is no chart archive.", "Give a .tgz made by `helm package`."
            ) from None
        if name != NAME:
            raise UsageError(f"{given or archive} holds the chart {name!r}, not Traefik's.")
        if not re.fullmatch(r"[\w.-]+", str(metadata.get("appVersion", ""))):
            raise UsageError(f"{given or archive} has no appVersion that names Traefik's image.")
        return Chart(archive, version, metadata["appVersion"], archive.name == self._pin.sha256)

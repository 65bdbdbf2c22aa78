"""Finds a chart: the one asked for, else the pinned one, else the one that `prefetch` kept."""

import re
import shutil
import tarfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from kindlab import old_names
from kindlab.course.schema import ChartPin, is_url
from kindlab.errors import Unavailable, UsageError
from kindlab.host import process
from kindlab.settings import CHART_VERSION
from kindlab.supply.artifacts import Chart
from kindlab.supply.cache import content_sha256, fingerprint, sha256_of
from kindlab.supply.chart_archive import chart_yaml
from kindlab.supply.chart_publisher import Publisher
from kindlab.supply.download import Downloads

_NOT_A_CHART = (
    *(tarfile.TarError, zlib.error, EOFError, OSError),
    *(yaml.YAMLError, LookupError, TypeError, ValueError),
)


@dataclass(frozen=True)
class ChartSource:
    name: str
    pin: ChartPin
    downloads: Downloads
    helm: Callable[[], Path]
    may_download: bool

    @property
    def publisher(self) -> Publisher:
        return Publisher(self.pin.name or self.name, self.pin, self.downloads)

    def find(self, wanted: Path | str | None) -> Chart:
        """`wanted` is a folder, an archive, a version or a URL."""
        if isinstance(wanted, Path):
            return self._describe(self._stored(wanted))
        if wanted and not CHART_VERSION.fullmatch(wanted):
            return self._describe(self._at(wanted), wanted)
        if self.pin.path and not wanted:
            return replace(self._describe(self._stored(Path(self.pin.path))), is_pinned=True)
        if not self.publisher.address:
            raise UsageError(
                f"The chart {self.name} has no repository in which to find the version {wanted}.",
                f"Give a folder or an archive: --chart {self.name}=PATH",
            )
        try:
            return self._describe(self._by_version(wanted or self.pin.version))
        except Unavailable as missing:
            if not wanted and (kept := self.downloads.remembered(f"{self._folder}/kept")):
                return self._describe(kept)
            raise Unavailable(
                missing.cause,
                "Give a chart folder or archive once with `kindlab prefetch --chart "
                f"{self.name}=PATH`, or put the pinned archive in the --mirror folder.",
            ) from None

    def keep(self, chart: Chart) -> None:
        """Makes this the chart for later runs that cannot have the pinned one."""
        for pointer in ("kept", chart.version):
            self.downloads.cache.write(f"{self._folder}/{pointer}", chart.archive.name)

    @property
    def _folder(self) -> str:
        """Courses share the cache, and two may give one name to different charts."""
        folder, origin = f"charts/{self.name}", (self.publisher.address, self.publisher.name)
        return old_names.CACHE_FOLDERS.get(folder, f"{folder}-{fingerprint(origin)}")

    def _by_version(self, version: str) -> Path:
        is_pinned = version.removeprefix("v") == self.pin.version.removeprefix("v")
        version, sha256 = (self.pin.version, self.pin.sha256) if is_pinned else (version, "")
        if found := self.downloads.local(sha256) if sha256 else self._unpinned_copy(version):
            return found
        if not self.may_download:
            raise Unavailable(
                f"The chart {self.name} {version} is in neither the cache nor the mirror, "
                "and --sources packages does not contact its publisher."
            )
        archive = self.publisher.download(version, sha256)
        self.downloads.cache.write(f"{self._folder}/{version}", archive.name)
        return archive

    def _unpinned_copy(self, version: str) -> Path | None:
        mirror = self.downloads.settings.mirror
        for archive in mirror.rglob(f"{self.publisher.name}-{version}.tgz") if mirror else ():
            return self._stored(archive)
        return self.downloads.remembered(f"{self._folder}/{version}")

    def _at(self, url: str) -> Path:
        """The user has given that address, so it is contacted under either source."""
        if is_url(url):
            return self.downloads.unpinned(url, anew=not self.downloads.settings.offline)
        repository, _, last = url.rpartition("/")
        name, _, version = last.partition(":")
        if not (version := version or self.pin.version):
            raise UsageError(f"{url} names no version.", f"Add one, as in {url}:1.2.3.")
        pin = ChartPin(repository=repository, name=name, version=version)
        return replace(self, name="oci", pin=pin, may_download=True)._by_version(version)

    def _stored(self, given: Path) -> Path:
        cache, inner = self.downloads.cache, given / self.publisher.name
        if not (given / "Chart.yaml").exists() and (inner / "Chart.yaml").exists():
            given = inner  # a clone of the chart's repository
        # Helm dates what it packs, so the same folder would else give a new archive each time.
        pointer = f"charts/packed/{content_sha256(given)}" if given.is_dir() else ""
        if pointer and (packed := self.downloads.remembered(pointer)):
            self._describe(packed, given)
            return packed
        with cache.scratch(f"packing the chart {self.name}") as scratch:
            archive = self._packed(given, scratch) if pointer else given
            self._describe(archive, given)  # so that only charts enter the cache
            sha256 = sha256_of(archive)
            if pointer:
                cache.write(pointer, sha256)
            return cache.entry(f"downloads/{sha256}", lambda to: shutil.copyfile(archive, to))

    def _packed(self, folder: Path, scratch: Path) -> Path:
        packing = process.run(
            [self.helm(), "package", folder, "--destination", scratch],
            env={"HOME": str(scratch)},
            timeout=60,
            check=False,
        )
        if packing.status != 0:
            raise UsageError(
                f"{folder} is no chart: {packing.stderr.strip()}",
                "Give the folder that holds Chart.yaml, with its dependencies in charts/.",
            )
        return next(scratch.glob("*.tgz"))

    def _describe(self, archive: Path, given: Path | str | None = None) -> Chart:
        try:
            metadata = yaml.load(chart_yaml(archive), yaml.BaseLoader)
            name, version = metadata["name"], metadata["version"]
            if not CHART_VERSION.fullmatch(version):
                raise ValueError(version)
        except PermissionError:
            raise UsageError(f"Cannot read {given or archive}.", "Check its permissions.") from None
        except _NOT_A_CHART:
            raise UsageError(
                f"{given or archive} is no chart archive.", "Give a .tgz made by `helm package`."
            ) from None
        if self.pin.repository and name != self.publisher.name:
            raise UsageError(
                f"{given or archive} holds the chart {name!r}, not {self.publisher.name!r}."
            )
        app_version = str(metadata.get("appVersion", ""))
        if self.pin.app_image and not re.fullmatch(r"[\w.-]+", app_version):
            raise UsageError(f"{given or archive} has no appVersion that names its image.")
        return Chart(archive, version, app_version, archive.name == self.pin.sha256)

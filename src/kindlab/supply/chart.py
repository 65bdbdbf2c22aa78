"""Finds a chart: the one asked for, else the pinned one, else the one that `prefetch` kept."""

import re
import shutil
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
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
from kindlab.supply.chart_publisher import NotListed, Publisher
from kindlab.supply.download import Downloads

_KEPT = "kept-"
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
        return self._named(wanted) if wanted else self._pinned_or_kept()

    def keep(self, chart: Chart) -> None:
        """Makes this the chart for later runs that cannot have the pinned one."""
        for pointer in ("kept", f"{_KEPT}{chart.version.removeprefix('v')}"):
            self.downloads.cache.write(f"{self._folder}/{pointer}", chart.archive.name)

    def versions(self) -> set[str]:
        """Those that the publisher lists if it may be asked, and those that are here already."""
        asks = self._asks_publisher and self.pin.repository
        found = set(self.publisher.releases() if asks else ())
        pointers = (self.downloads.cache.root / self._folder).glob("*.*.*")
        here = {pointer.name.removeprefix(_KEPT) for pointer in pointers}
        here |= {*self._in_mirror(), self.pin.version}
        return found | {version for version in here - found if self._copy_of(version)}

    def check_has(self, version: str) -> None:
        """It downloads nothing, and so trusts an address that has no list of versions."""
        is_listed = any(_is_same(version, other) for other in self.versions())
        if not (is_listed or (self._asks_publisher and not self.pin.repository)):
            raise Unavailable("It is not among the versions that can be seen from here.")

    @property
    def _asks_publisher(self) -> bool:
        return self.may_download and not self.downloads.settings.offline

    @property
    def _folder(self) -> str:
        """Courses share the cache, and two may give one name to different charts."""
        folder, origin = f"charts/{self.name}", (self.publisher.address, self.publisher.name)
        return old_names.CACHE_FOLDERS.get(folder, f"{folder}-{fingerprint(origin)}")

    def _named(self, version: str) -> Chart:
        try:
            chart = self._describe(self._by_version(version))
        except UsageError as unfit:  # the archive is at fault, and not the command
            raise Unavailable(unfit.cause) from None
        if not _is_same(chart.version, version):
            raise Unavailable(f"The archive for {version} holds the version {chart.version}.")
        return chart

    def _pinned_or_kept(self) -> Chart:
        try:
            return self._describe(self._by_version(self.pin.version))
        except NotListed as wrong:
            raise UsageError(wrong.cause, "Check the version.") from None
        except Unavailable as missing:
            # What was fetched for a pin with no digest may state another version than the pin.
            for pointer in ["kept"] if self.pin.sha256 else [self.pin.version, "kept"]:
                if kept := self.downloads.remembered(f"{self._folder}/{pointer}"):
                    return self._describe(kept)
            raise Unavailable(
                missing.cause,
                "Give a chart folder or archive once with `kindlab prefetch --chart "
                f"{self.name}=PATH`, or put the pinned archive in the --mirror folder.",
            ) from None

    def _by_version(self, version: str) -> Path:
        if found := self._copy_of(version):
            return found
        if not self.may_download:
            raise Unavailable(
                f"The chart {self.name} {version} is in neither the cache nor the mirror, "
                "and --sources packages does not contact its publisher.",
                f"Use --sources upstream, or put {self.publisher.name}-{version}.tgz "
                "in the --mirror folder.",
            )
        is_pinned = _is_same(version, self.pin.version)
        version, sha256 = (self.pin.version, self.pin.sha256) if is_pinned else (version, "")
        archive = self.publisher.download(version, sha256)
        self.downloads.cache.write(f"{self._folder}/{version}", archive.name)
        return archive

    def _copy_of(self, version: str) -> Path | None:
        """One that needs no download. A file's name is no proof of the version that it holds."""
        if _is_same(version, self.pin.version) and self.pin.sha256:
            return self.downloads.local(self.pin.sha256)
        copies = self._copies(version.removeprefix("v"))
        return next((c for c in copies if _is_same(self._describe(c).version, version)), None)

    def _copies(self, version: str) -> Iterator[Path]:
        yield from map(self._stored, self._in_mirror().get(version, []))
        # What `prefetch` kept may be somebody's own build, so the publisher's comes before it.
        prefixes = ["", "v", *([] if self._asks_publisher else [_KEPT])]
        pointers = (f"{self._folder}/{prefix}{version}" for prefix in prefixes)
        yield from filter(None, map(self.downloads.remembered, pointers))

    def _in_mirror(self) -> dict[str, list[Path]]:
        """By the versions in their names."""
        mirror, start = self.downloads.settings.mirror, f"{self.publisher.name}-"
        found = defaultdict(list)
        for archive in sorted(mirror.rglob(f"{start}*.tgz")) if mirror else ():
            if CHART_VERSION.fullmatch(version := archive.stem.removeprefix(start)):
                found[version.removeprefix("v")].append(archive)
        return found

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


def _is_same(version: str, other: str) -> bool:
    return version.removeprefix("v") == other.removeprefix("v")

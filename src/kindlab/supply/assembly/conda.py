"""Takes single files out of pinned conda-forge packages. Nothing is solved or installed."""

from collections.abc import Sequence
from pathlib import Path

from kindlab.errors import EnvironmentFailure
from kindlab.supply.download import Downloads
from kindlab.supply.pins import PackagePin


def file_in(packages: Sequence[PackagePin], path: str, downloads: Downloads) -> Path:
    for package in packages:
        if (found := _unpacked(package, downloads) / path).is_file():
            return found
    raise EnvironmentFailure(f"{path} is not in {', '.join(pin.file for pin in packages)}.")


def program_in(package: PackagePin, name: str, downloads: Downloads) -> Path:
    if not (found := _unpacked(package, downloads, f"bin/{name}") / "bin" / name).is_file():
        raise EnvironmentFailure(f"bin/{name} is not in {package.file}.")
    return found


def _unpacked(package: PackagePin, downloads: Downloads, program: str = "") -> Path:
    def unpack(to: Path) -> None:
        # Imported late: only a cold cache on Linux needs it.
        from rattler import Channel
        from rattler.package_streaming import extract

        channel = Channel(downloads.settings.conda_channel).base_url.rstrip("/")
        named = to.with_name(package.file)  # rattler tells the format by the name
        named.symlink_to(downloads.get(f"{channel}/linux-64/{package.file}", package.sha256))
        extract(named, to)

    return downloads.cache.entry(f"conda/{package.sha256}", unpack, program)

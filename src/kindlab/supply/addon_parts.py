"""Gathers what a declared need is installed from, and finds the images that those files name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from kindlab.course.image_names import REFERENCE, Reference, short_name
from kindlab.course.schema import Need, Release, is_url
from kindlab.errors import Unavailable, UsageError
from kindlab.host import process
from kindlab.host.network import shown
from kindlab.supply.supplier import Supplier

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PINNED = re.compile(rb"(?<=image: )pin:([\w.-]+)")


@dataclass(frozen=True)
class Parts:
    name: str
    need: Need
    version: str
    bundled: list[Path]
    manifests: list[tuple[str, bytes]]  # each with its path or URL
    releases: dict[str, list[str]]  # by name: the chart and Helm's arguments
    images: list[str]  # besides those that are pinned for it


def gather(name: str, supplier: Supplier) -> Parts:
    need = supplier.course.needs.declared[name]
    versions = [
        need.version,
        *(supplier.chart(release.chart).version for release in need.charts),
        *(supplier.pins.bundles[bundle].version for bundle in need.bundles),
    ]
    manifests = [each for given in need.manifests for each in _manifests(given, supplier)]
    releases = {r.name or r.chart: _arguments(r, supplier) for r in need.charts}
    found = [image for origin, text in manifests for image in images_in(text, origin)]
    for release in need.charts:
        found += chart_images(release, supplier)
    needs = supplier.course.needs.with_implied([name])
    pinned = {short_name(p.image) for p in supplier.pins.images.values() if p.loaded_for in needs}
    images = [*need.images, *(image for image in found if short_name(image) not in pinned)]
    version = next(filter(None, versions), "")
    return Parts(name, need, version, _bundled(name, need, supplier), manifests, releases, images)


def chart_images(release: Release, supplier: Supplier) -> list[str]:
    """None for a chart whose image is pinned, or that does not render without a cluster."""
    if supplier.pins.charts[release.chart].app_image:
        return []
    command = [str(supplier.helm.path), "template", *_arguments(release, supplier), "--skip-tests"]
    with supplier.cache.own_scratch() as home:
        rendered = process.run(command, env={"HOME": str(home)}, timeout=120, check=False)
    return [] if rendered.status else images_in(rendered.stdout.encode(), release.chart)


def images_in(text: bytes, origin: str) -> list[str]:
    try:
        found = list(_container_images(list(yaml.load_all(text, _Loader))))
    except (yaml.YAMLError, RecursionError) as problem:
        said = " ".join(str(problem).replace('in "<byte string>", ', "at ").split())
        raise UsageError(f"Cannot read {origin} as YAML: {said}") from None
    return [image for image in found if isinstance(image, str) and REFERENCE.fullmatch(image)]


def _bundled(name: str, need: Need, supplier: Supplier) -> list[Path]:
    try:
        return [file for bundle in need.bundles for file in supplier.bundle(bundle)]
    except Unavailable:
        if not need.fallback:
            raise
    pinned = ", ".join(supplier.pins.bundles[bundle].version for bundle in need.bundles)
    used = ", ".join(Path(file).name for file in need.fallback)
    supplier.substitute(f"{need.title or name}'s files", pinned, used, "not to be had here")
    return list(map(Path, need.fallback))


def _manifests(given: str, supplier: Supplier) -> Iterator[tuple[str, bytes]]:
    def pinned(found: re.Match[bytes]) -> bytes:
        pin = supplier.pins.images.get(found[1].decode())
        return Reference.parse(pin.image).full_name.encode() if pin else found[0]

    for file in [supplier.file(given)] if is_url(given) else _files(Path(given)):
        try:
            text = file.read_bytes()
        except OSError as error:
            fix = "A manifest is a file, or a folder with .yaml files in it."
            raise UsageError(f"Cannot read {file}: {error.strerror}.", fix) from None
        yield shown(given) if is_url(given) else str(file), _PINNED.sub(pinned, text)


def _files(given: Path) -> list[Path]:
    """A folder stands for its YAML and JSON files, as it does to kubectl."""
    within = sorted(given.iterdir()) if given.is_dir() else []
    return [file for file in within if file.suffix in {".yaml", ".yml", ".json"}] or [given]


def _arguments(release: Release, supplier: Supplier) -> list[str]:
    values = [f"--values={file}" for file in release.values]
    archive = supplier.chart(release.chart).archive
    return [str(archive), *values, *supplier.chart_overrides(release.chart)]


def _container_images(value: Any) -> Iterator[object]:
    if isinstance(value, list):
        for item in value:
            yield from _container_images(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in {"containers", "initContainers"} and isinstance(item, list):
                yield from (each.get("image") for each in item if isinstance(each, dict))
            else:
                yield from _container_images(item)

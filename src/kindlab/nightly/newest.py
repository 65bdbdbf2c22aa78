"""Asks the publishers for their newest releases, and turns those into a canary's arguments."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import tomlkit

from kindlab.claims.claim import Claim
from kindlab.course import hooks
from kindlab.course.course import load
from kindlab.course.toml_file import TomlFile
from kindlab.errors import Unavailable
from kindlab.host.network import shown
from kindlab.nightly.cells import Cell
from kindlab.nightly.github import GitHub
from kindlab.settings import Settings
from kindlab.supply.chart_publisher import Publisher
from kindlab.supply.download import Downloads
from kindlab.supply.pins import Pins, ToolPin
from kindlab.supply.versions import numbers

_RELEASE = re.compile(r"v?(\d+\.\d+\.\d+)")
_KIND = "/repos/kubernetes-sigs/kind"
_KIND_DEFAULT = re.compile(r'"(kindest/node:v((\d+\.\d+)\.\d+)@sha256:[0-9a-f]{64})"')


@dataclass(frozen=True)
class Newest:
    what: str
    arguments: list[str]
    pins: dict[str, dict[str, Any]] = field(default_factory=dict)  # by section, then by name

    def write_pins(self, path: Path, over: Path | None) -> None:
        """A run takes one --pins file, so this one includes the user's."""
        table = TomlFile.read(over).table if over else {}
        for section, pins in self.pins.items():
            table[section] = table.get(section, {}) | pins
        path.write_text(tomlkit.dumps(table), encoding="utf-8")


def find(cell: Cell, settings: Settings, claims: Sequence[Claim]) -> Newest:
    if settings.offline or settings.sources == "packages":
        mode = "--offline" if settings.offline else "--sources packages"
        raise Unavailable(f"A canary asks the publishers, which {mode} does not contact.")
    pins, downloads = Pins(settings.pins, load(settings.course)), Downloads(settings)
    if cell.chart:
        return _chart(cell.chart, pins, downloads, claims)
    if cell.name == "newest-helm":
        return _helm(pins, downloads)
    return _kubernetes(pins, GitHub.from_environment())


def _chart(name: str, pins: Pins, downloads: Downloads, claims: Sequence[Claim]) -> Newest:
    pin = pins.charts[name]
    releases = Publisher(pin.name or name, pin, downloads).releases()
    if not (version := max(filter(_RELEASE.fullmatch, releases), key=numbers, default="")):
        raise Unavailable(f"{shown(pin.repository)} lists no release of the chart {name}.")
    what, arguments = f"{name.capitalize()} chart {version}", [f"--chart={name}={version}"]
    if version.removeprefix("v") == pin.version.removeprefix("v"):
        return Newest(what, arguments)
    arguments += [
        f"--allow-blocked={c.id}" for c in claims if f"pinned-chart:{name}" in c.all_needs
    ]
    app_version = releases[version]
    moved = (
        hooks.call(pin.canary, app_version, pins, downloads) if pin.canary and app_version else {}
    )
    along = [f" with {n} {it['version']}" for table in moved.values() for n, it in table.items()]
    return Newest(what + "".join(along), arguments, moved)


def _helm(pins: Pins, downloads: Downloads) -> Newest:
    major = pins.choice("helm").pinned_line
    # Releases of Helm 3 overwrite plain helm-latest-version too.
    url = urljoin(pins.tools[f"helm-{major}"].url, f"helm{major}-latest-version")
    version = _version(downloads.text(url), shown(url))
    return Newest(f"Helm {version}", [f"--helm={version}"])


def _kubernetes(pins: Pins, github: GitHub) -> Newest:
    """The newest kind with its default image: a node image is made for one release of kind."""
    with github.understood():
        tag = github.get(f"{_KIND}/releases/latest").json()["tag_name"]
        kind = _version(tag, "kind's latest release")
    default = _KIND_DEFAULT.search(github.file(_KIND, "pkg/apis/config/defaults/image.go", tag))
    if not default:
        raise Unavailable(f"kind {kind} names no default node image where earlier releases did.")
    image, version, line = default.groups()
    kubectl = pins.tools[f"kubectl-{pins.choice('kubernetes').pinned_line}"]
    tools = {"kind": _moved(pins.tools["kind"], kind), f"kubectl-{line}": _moved(kubectl, version)}
    nodes = {line: {"version": version, "image": image, "kind": "kind", "kind_config": "stock"}}
    what = f"Kubernetes {version} on kind {kind}"
    return Newest(what, [f"--kubernetes={line}"], {"tools": tools, "nodes": nodes})


def _version(text: str, origin: str) -> str:
    if not (release := _RELEASE.fullmatch(text.strip())):
        raise Unavailable(f"{origin} gives {text[:40]!r}, which is no version.", "Check any proxy.")
    return release[1]


def _moved(pin: ToolPin, version: str) -> dict[str, Any]:
    """With no digests, so that the download is checked against the publisher's checksum."""
    kept = ("url", "checksum_url", "member", *(["sha256"] if version == pin.version else []))
    return {"version": version} | {k: v for k, v in asdict(pin).items() if k in kept and v}

"""Asks the publishers for their newest releases, and turns those into a canary's arguments."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import yaml
from packaging.version import Version

from kindlab.claims.claim import Claim
from kindlab.errors import Unavailable
from kindlab.host.network import shown
from kindlab.nightly.cells import Cell
from kindlab.nightly.github import GitHub
from kindlab.settings import Settings
from kindlab.supply import pins as pin_files
from kindlab.supply.download import Downloads
from kindlab.supply.pins import BundlePin, Pins, ToolPin

_RELEASE = re.compile(r"v?(\d+\.\d+\.\d+)")
_KIND = "/repos/kubernetes-sigs/kind"
_TRAEFIK = "/repos/traefik/traefik"
_GATEWAY_API = "/repos/kubernetes-sigs/gateway-api"
_GATEWAY_MODULE = re.compile(r"sigs\.k8s\.io/gateway-api v(\d+\.\d+\.\d+(?:-rc\.?\d+)?)\s")
_CRD_FILE = re.compile(r"gateway\.[\w.-]+\.yaml")
_KIND_DEFAULT = re.compile(r'"(kindest/node:v((\d+\.\d+)\.\d+)@sha256:[0-9a-f]{64})"')


@dataclass(frozen=True)
class Newest:
    what: str
    arguments: list[str]
    pins: dict[str, dict[str, Any]] = field(default_factory=dict)  # by section, then by name

    def write_pins(self, path: Path, over: Path | None) -> None:
        """A run takes one --pins file, so this one includes the user's."""
        table = pin_files.read(over) if over else {}
        for section, pins in self.pins.items():
            table[section] = table.get(section, {}) | pins
        sections = [
            f"[{section}]\n" + "".join(f"{_toml(k)} = {_toml(v)}\n" for k, v in entries.items())
            for section, entries in table.items()
        ]
        path.write_text("\n".join(sections), encoding="utf-8")


def find(cell: Cell, settings: Settings, claims: Sequence[Claim]) -> Newest:
    if settings.offline or settings.sources == "packages":
        mode = "--offline" if settings.offline else "--sources packages"
        raise Unavailable(f"A canary asks the publishers, which {mode} does not contact.")
    pins, downloads = Pins(settings.pins), Downloads(settings)
    match cell.name:
        case "newest-chart":
            return _chart(pins, downloads, GitHub.from_environment(), claims)
        case "newest-helm":
            return _helm(pins, downloads)
        case _:
            return _kubernetes(pins, GitHub.from_environment())


def _chart(pins: Pins, downloads: Downloads, github: GitHub, claims: Sequence[Claim]) -> Newest:
    pin = pins.charts["traefik"]
    url = pin.index_url
    try:
        entries = yaml.load(downloads.text(url), yaml.BaseLoader)["entries"]["traefik"]
        releases = {e["version"]: e for e in entries if _RELEASE.fullmatch(e["version"])}
        version = max(releases, key=Version)
    except (yaml.YAMLError, LookupError, TypeError, ValueError):
        raise Unavailable(f"{shown(url)} lists no release of Traefik's chart.") from None
    about_the_pin = [c.id for c in claims if "pinned-chart" in c.all_needs]
    allowed = [f"--allow-blocked={id_}" for id_ in about_the_pin if version != pin.version]
    what, arguments = f"Traefik chart {version}", [f"--traefik-chart={version}", *allowed]
    bundle, traefik = pins.bundles["gateway-api"], releases[version].get("appVersion")
    if version == pin.version or not traefik:
        return Newest(what, arguments)
    if (needed := _gateway_api_of(traefik, github)) == bundle.version:
        return Newest(what, arguments)
    moved = {"gateway-api": _gateway_api(bundle, needed, downloads, github)}
    return Newest(f"{what} with Gateway API {needed}", arguments, {"bundles": moved})


def _gateway_api_of(traefik: str, github: GitHub) -> str:
    """The one that Traefik is built against. On older CRDs it waits for kinds that never come."""
    if not (found := _GATEWAY_MODULE.search(_file(github, _TRAEFIK, "go.mod", traefik))):
        raise Unavailable(f"The go.mod of Traefik {traefik} names no release of the Gateway API.")
    return found[1]


def _gateway_api(
    pin: BundlePin, version: str, downloads: Downloads, github: GitHub
) -> dict[str, Any]:
    """With that release's own list of files, since releases add kinds."""
    with github.understood():
        listed = github.get(f"{_GATEWAY_API}/contents/config/crd/standard", ref=f"v{version}")
        files = [entry["name"] for entry in listed.json() if _CRD_FILE.fullmatch(entry["name"])]
    if not files:
        raise Unavailable(f"Gateway API {version} has no CRDs where earlier releases had them.")
    moved = replace(pin, version=version)
    digests = {f: hashlib.sha256(downloads.content(moved.url_of(f))).hexdigest() for f in files}
    return asdict(replace(moved, sha256=digests))


def _helm(pins: Pins, downloads: Downloads) -> Newest:
    major = pins.defaults.helm
    pin = pins.tools[f"helm-{major}"]
    # Releases of Helm 3 overwrite plain helm-latest-version too.
    url = urljoin(pin.url, f"helm{major}-latest-version")
    version = _version(downloads.text(url), shown(url))
    tools = {f"helm-{major}": _moved(pin, version)}
    return Newest(f"Helm {version}", [f"--helm={major}"], {"tools": tools})


def _kubernetes(pins: Pins, github: GitHub) -> Newest:
    """The newest kind with its default image: a node image is made for one release of kind."""
    with github.understood():
        tag = github.get(f"{_KIND}/releases/latest").json()["tag_name"]
        kind = _version(tag, "kind's latest release")
    default = _KIND_DEFAULT.search(_file(github, _KIND, "pkg/apis/config/defaults/image.go", tag))
    if not default:
        raise Unavailable(f"kind {kind} names no default node image where earlier releases did.")
    image, version, line = default.groups()
    tools = {
        "kind": _moved(pins.tools["kind"], kind),
        f"kubectl-{line}": _moved(pins.tools[f"kubectl-{pins.defaults.kubernetes}"], version),
    }
    nodes = {line: {"version": version, "image": image, "kind": "kind", "kind_config": "stock"}}
    what = f"Kubernetes {version} on kind {kind}"
    return Newest(what, [f"--kubernetes={line}"], {"tools": tools, "nodes": nodes})


def _file(github: GitHub, repository: str, path: str, tag: str) -> str:
    with github.understood():
        file = github.get(f"{repository}/contents/{path}", ref=tag).json()
        return base64.b64decode(file["content"]).decode()


def _version(text: str, origin: str) -> str:
    if not (release := _RELEASE.fullmatch(text.strip())):
        raise Unavailable(f"{origin} gives {text[:40]!r}, which is no version.", "Check any proxy.")
    return release[1]


def _moved(pin: ToolPin, version: str) -> dict[str, Any]:
    """With no digests, so that the download is checked against the publisher's checksum."""
    kept = ("url", "checksum_url", "member", *(["sha256"] if version == pin.version else []))
    return {"version": version} | {k: v for k, v in asdict(pin).items() if k in kept and v}


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)  # text, lists and booleans read the same in both

"""Reads manifests/pins.toml, with a user's overrides laid over it."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import MISSING, dataclass, field, fields
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_origin

from kindlab.errors import UsageError, suggest
from kindlab.host.network import shown
from kindlab.resources import MANIFESTS
from kindlab.supply.artifacts import Substitution
from kindlab.supply.registry import REFERENCE

Table = dict[str, Any]
_Pin = TypeVar("_Pin")
# Digests describe one version of a thing, so they are replaced whole and never inherited.
_DIGESTS = "sha256"
_PLATFORMS = ("linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64")
_URL = ("https?://[^/\\s]\\S*", "a URL that starts with http:// or https://")
_SHAPES = {str: "text in quotes", bool: "true or false", list: "a list", dict: "a table"}
_WHOLE_NODE = {"version", "image", "kind_config"}
# What text must look like, by its key.
_FORMS = {
    _DIGESTS: ("[0-9a-f]{64}", "64 lower-case hexadecimal digits"),
    "version": (r"\d[\w.+-]*", "a version such as 1.2.3, with no v in front"),
    "url": _URL,
    "checksum_url": _URL,
    "repository": _URL,
    "image": (REFERENCE.pattern, "NAME:TAG or NAME:TAG@sha256:DIGEST"),
    "kind_config": ("stock|assembled", "stock or assembled"),
    "end_of_support": (r"\d{4}-\d\d-\d\d", "a date such as 2027-02-28"),
    "file": (r"[\w.+-]+-[^-/]+-[^-/]+\.(conda|tar\.bz2)", "the file name of a conda package"),
}


@dataclass(frozen=True)
class Defaults:
    kubernetes: str
    helm: str


@dataclass(frozen=True)
class ToolPin:
    version: str
    url: str
    checksum_url: str
    package: str = ""
    member: str = ""
    sha256: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class NodePin:
    version: str
    image: str
    kind_config: str
    packages: list[str] = field(default_factory=list)
    kind: str = "kind"
    canary: bool = False
    end_of_support: str = ""


@dataclass(frozen=True)
class ImagePin:
    need: str
    image: str
    recipe: str = ""
    package: str = ""


@dataclass(frozen=True)
class ChartPin:
    version: str
    repository: str
    url: str
    sha256: str = ""

    @property
    def index_url(self) -> str:
        return f"{self.repository.rstrip('/')}/index.yaml"


@dataclass(frozen=True)
class BundlePin:
    version: str
    url: str
    sha256: dict[str, str]

    def url_of(self, file: str) -> str:
        return self.url.replace("{version}", self.version).replace("{file}", file)


@dataclass(frozen=True)
class PackagePin:
    file: str
    sha256: str

    @property
    def version(self) -> str:
        return self.file.rsplit("-", 2)[-2]


@dataclass(frozen=True)
class DebianPin:
    suite: str
    variant: str
    packages: list[str]


class Pins:
    def __init__(self, overrides: Path | None = None) -> None:
        self._file = overrides or MANIFESTS / "pins.toml"
        self._table = read(MANIFESTS / "pins.toml")
        self.substitutions: list[Substitution] = []
        if overrides:
            changes = read(overrides)
            for section in changes.keys() - self._table.keys():
                raise self._wrong(f"unknown section [{section}]", suggest(section, self._table))
            self.substitutions = list(_override(self._table, changes))
        self.defaults = self._pin(Defaults, "defaults", self._table["defaults"])
        self.tools = self._section(ToolPin, "tools")
        self.nodes = self._section(NodePin, "nodes")
        self.images = self._section(ImagePin, "images")
        self.charts = self._section(ChartPin, "charts")
        self.bundles = self._section(BundlePin, "bundles")
        self.packages = self._section(PackagePin, "packages")
        self.debian = self._section(DebianPin, "debian")
        self._check_names()

    def _check_names(self) -> None:
        for name, tool in self.tools.items():
            for platform in tool.sha256.keys() - _PLATFORMS:
                problem = f'[tools."{name}"] has a digest for the unknown platform {platform!r}'
                raise self._wrong(problem, suggest(platform, _PLATFORMS))
        for line, node in self.nodes.items():
            if node.kind not in self.tools:
                kinds = [name for name in self.tools if name.startswith("kind")]
                raise self._wrong(f'there is no [tools."{node.kind}"]', suggest(node.kind, kinds))
            try:
                date.fromisoformat(node.end_of_support or str(date.max))
            except ValueError as problem:
                raise self._wrong(f'nodes."{line}".end_of_support is no date: {problem}') from None
        used = {tool.package for tool in self.tools.values()}
        used |= {image.package for image in self.images.values()}
        used = used.union(*(node.packages for node in self.nodes.values()))
        for name in used - self.packages.keys() - {""}:
            raise self._wrong(f'there is no [packages."{name}"]', suggest(name, self.packages))

    def _section(self, kind: type[_Pin], section: str) -> dict[str, _Pin]:
        if not isinstance(self._table[section], dict):
            raise self._wrong(f"{section} must be a table")
        pins: dict[str, _Pin] = {}
        for name, table in self._table[section].items():
            for rest in filter(str.isdigit, table) if isinstance(table, dict) else ():
                raise self._wrong(
                    f"a dot splits the name {name}.{rest}", f'Write [{section}."{name}.{rest}"].'
                )
            # The shipped pins come first, and one that lacks keys may be a misspelling of them.
            near = get_close_matches(name, pins, n=1)
            hint = f"Did you mean {near[0]}? A new pin needs every key." if near else ""
            pins[name] = self._pin(kind, f'{section}."{name}"', table, hint)
        return pins

    def _pin(self, kind: type[_Pin], where: str, table: object, hint: str = "") -> _Pin:
        if not isinstance(table, dict):
            raise self._wrong(f"{where} must be a table")
        known = {key.name: key for key in fields(kind)}  # type: ignore[arg-type]
        for name, value in table.items():
            if name not in known:
                raise self._wrong(f"[{where}] has no key {name!r}", suggest(name, known))
            self._check(f"{where}.{name}", value, get_origin(its := known[name].type) or its)
        for name, key in known.items():
            if name not in table and key.default is MISSING and key.default_factory is MISSING:
                raise self._wrong(f"[{where}] lacks {name!r}", hint)
        return kind(**table)

    def _check(self, where: str, value: Any, shape: Any) -> None:
        if not isinstance(value, shape):
            raise self._wrong(f"{where} must be {_SHAPES[shape]}, not {value!r}")
        key = where.rpartition(".")[2]
        if isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                self._check(where, item, str)
        elif (form := _FORMS.get(key)) and not re.fullmatch(form[0], str(value)):
            raise self._wrong(f"{where} must be {form[1]}, not {_brief(value)!r}")

    def _wrong(self, problem: str, fix: str = "") -> UsageError:
        return UsageError(f"{self._file}: {problem}.", fix or "docs/sources.md gives the format.")


def read(path: Path) -> Table:
    try:
        raw = path.read_bytes()
        utf_16 = raw.startswith((b"\xff\xfe", b"\xfe\xff"))  # PowerShell's redirection
        return tomllib.loads(raw.decode("utf-16" if utf_16 else "utf-8-sig"))
    except (OSError, ValueError) as problem:
        raise UsageError(f"Cannot read {path} as TOML in UTF-8: {problem}.") from None


def _override(pinned: Table, changes: Table, where: str = "") -> Iterator[Substitution]:
    is_other_version = changes.get("version", pinned.get("version")) != pinned.get("version")
    if is_other_version and _DIGESTS not in changes:
        pinned.pop(_DIGESTS, None)
    # A file that defines a line in full means the same whether or not kindlab pins that line too.
    if changes.keys() >= _WHOLE_NODE:
        for name in {"kind", "canary"} - changes.keys():
            pinned.pop(name, None)
    for name, value in changes.items():
        before = pinned.get(name)
        if isinstance(before, dict) and isinstance(value, dict) and name != _DIGESTS:
            yield from _override(before, value, f"{where}{name}.")
        elif before != value:
            pinned[name] = value
            yield Substitution(f"pin {where}{name}", _brief(before), _brief(value), "--pins")


def _brief(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}={_brief(item)}" for key, item in value.items()) or "none"
    text = str(value).lower() if value is None or isinstance(value, bool) else str(value)
    return shown(text) if text.startswith(("http://", "https://")) else text

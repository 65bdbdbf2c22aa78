"""The pins in force: kindlab's own, then the add-ons', the course's, and a user's --pins file."""

import copy
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import date
from functools import cache
from pathlib import Path
from typing import Annotated

from kindlab import old_names
from kindlab.course.course import Course, Part, load
from kindlab.course.schema import ChartPin, ImageName, Sha256, Url, Version
from kindlab.course.toml_file import Place, Section, Table, TomlFile, form
from kindlab.errors import UsageError, suggest
from kindlab.host.network import shown
from kindlab.resources import MANIFESTS
from kindlab.supply.artifacts import Substitution
from kindlab.supply.versions import RELEASE, Choice, numbers

MANUAL = "docs/reference/pins.md"
# Digests describe one version of a thing, so they are replaced whole and never inherited.
_DIGESTS = "sha256"
_PLATFORMS = ("linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64")
_WHOLE_NODE = {"version", "image", "kind_config"}
_CONDA_FILE = form(r"[\w.+-]+-[^-/]+-[^-/]+\.(conda|tar\.bz2)", "the file name of a conda package")


@dataclass(frozen=True)
class Defaults(Section):
    kubernetes: str
    helm: str


@dataclass(frozen=True)
class ToolPin(Section):
    version: Version
    url: Url
    checksum_url: Url
    package: str = ""
    member: str = ""
    sha256: dict[str, Sha256] = field(default_factory=dict)


@dataclass(frozen=True)
class NodePin(Section):
    version: Version
    image: ImageName
    kind_config: Annotated[str, form("stock|assembled", "stock or assembled")]
    packages: list[str] = field(default_factory=list)
    kind: str = "kind"
    canary: bool = False
    end_of_support: Annotated[str, form(r"\d{4}-\d\d-\d\d", "a date such as 2027-02-28")] = ""


@dataclass(frozen=True)
class ImagePin(Section):
    need: str
    image: ImageName
    recipe: str = ""
    package: str = ""

    @property
    def loaded_for(self) -> str:
        return old_names.NEEDS.get(self.need, self.need)


@dataclass(frozen=True)
class StandInPin(Section):
    recipe: str
    packages: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class TerminalPin(Section):
    image: ImageName
    recipe: str


@dataclass(frozen=True)
class BundlePin(Section):
    version: Version
    url: Url
    sha256: dict[str, Sha256]

    def url_of(self, file: str) -> str:
        return self.url.replace("{version}", self.version).replace("{file}", file)


@dataclass(frozen=True)
class PackagePin(Section):
    file: Annotated[str, _CONDA_FILE]
    sha256: Sha256

    @property
    def name(self) -> str:
        return self.file.rsplit("-", 2)[0]

    @property
    def version(self) -> str:
        return self.file.rsplit("-", 2)[-2]


@dataclass(frozen=True)
class DebianPin(Section):
    suite: str
    variant: str
    packages: list[str]


@dataclass(frozen=True)
class _Tables(Section):
    defaults: Defaults
    tools: dict[str, ToolPin]
    nodes: dict[str, NodePin]
    images: dict[str, ImagePin]
    stand_ins: dict[str, StandInPin]
    terminal: TerminalPin
    charts: dict[str, ChartPin]
    bundles: dict[str, BundlePin]
    packages: dict[str, PackagePin]
    debian: dict[str, DebianPin]


class Pins:
    def __init__(self, overrides: Path | None = None, course: Course | None = None) -> None:
        self.course = course = course or load()
        table = copy.deepcopy(_shipped())
        for part in course.parts:
            list(_override(table, _pins_of(part)))
        tables = unmoved = _checked(table, course.own.file, ["pins"], course)
        self.substitutions: list[Substitution] = []
        if overrides:
            file = TomlFile.read(overrides, MANUAL)
            self.substitutions = list(_override(table, _bearing_on(table, file.table)))
            tables = _checked(table, file, [], course)
        self.defaults, self.tools, self.nodes = tables.defaults, tables.tools, tables.nodes
        self.images, self.stand_ins = tables.images, tables.stand_ins
        self.charts, self.bundles, self.terminal = tables.charts, tables.bundles, tables.terminal
        self.packages, self.debian = tables.packages, tables.debian
        self.moved_charts = {n for n, pin in self.charts.items() if pin != unmoved.charts.get(n)}
        self.kubernetes_lines = _matrix(course, "kubernetes", [*unmoved.nodes], [*self.nodes])
        self.helm_lines = _matrix(course, "helm", _helms(unmoved), _helms(tables))
        self._is_default_moved = tables.defaults != unmoved.defaults

    def lines(self, product: str) -> dict[str, str]:
        """The version of each pinned line of `kubernetes` or `helm`."""
        if product == "kubernetes":
            return {line: pin.version for line, pin in self.nodes.items()}
        return {n[5:]: pin.version for n, pin in self.tools.items() if n.startswith("helm-")}

    def choice(self, product: str, typed: str | None = None) -> Choice:
        return Choice.of(product, typed or self.default_line(product), self.lines(product))

    def default_line(self, product: str) -> str:
        """Of `kubernetes` or `helm`: the usual one, unless the course's matrix leaves it out."""
        usual: str = getattr(self.defaults, product)
        lines = self.helm_lines if product == "helm" else self.kubernetes_lines
        return usual if usual in lines or self._is_default_moved else max(lines, key=numbers)

    @property
    def recipe_folders(self) -> list[Path]:
        theirs = [Path(part.says.recipes) for part in self.course.parts if part.says.recipes]
        return [MANIFESTS / "images", *theirs]


@cache
def _shipped() -> Table:
    return TomlFile.read(MANIFESTS / "pins.toml").table


def _pins_of(part: Part) -> Table:
    """With only those keys of its charts that it gives, so that it can change an add-on's."""
    given = part.file.table.get("charts", {})
    charts = {
        name: {key: value for key, value in asdict(pin).items() if key in given[name]}
        for name, pin in part.says.charts.items()
    }
    return copy.deepcopy(part.says.pins | ({"charts": charts} if charts else {}))


def _bearing_on(table: Table, changes: Table) -> Table:
    """Less its changes to the built-in course's images, so that one file serves any course."""
    changes = copy.deepcopy(changes)
    images = changes["images"] if isinstance(changes.get("images"), dict) else {}
    for name, pin in [(name, pin) for name, pin in images.items() if isinstance(pin, dict)]:
        if "need" in pin:
            pin["need"] = old_names.NEEDS.get(str(pin["need"]), pin["need"])
        elif name not in table["images"] and name in load().own.says.pins["images"]:
            del images[name]
    return changes


def _checked(table: Table, file: TomlFile, within: Place, course: Course) -> _Tables:
    tables = file.checked(_Tables, table, within)

    def wrong(place: Place, problem: str, fix: str = "") -> UsageError:
        return file.wrong([*([] if place[0] == "charts" else within), *place], problem, fix)

    for name, tool in tables.tools.items():
        for platform in tool.sha256.keys() - _PLATFORMS:
            problem = f"has a digest for the unknown platform {platform!r}"
            raise wrong(["tools", name], problem, suggest(platform, _PLATFORMS))
    for line, node in tables.nodes.items():
        if node.kind not in tables.tools:
            kinds = [name for name in tables.tools if name.startswith("kind")]
            raise wrong(["nodes", line, "kind"], "is no tool", suggest(node.kind, kinds))
        try:
            date.fromisoformat(node.end_of_support or str(date.max))
        except ValueError as error:
            raise wrong(["nodes", line, "end_of_support"], f"is no date: {error}") from None
    for name, image in tables.images.items():
        if fix := course.needs.fix_for(image.need):
            raise wrong(["images", name, "need"], f"is the unknown need {image.need!r}", fix)
    for name, chart in tables.charts.items():
        if not (chart.path or (chart.version and (chart.repository or chart.url))):
            fix = "Give it a path, or a version with a repository or a url."
            raise wrong(["charts", name], "does not say where the chart is", fix)
        if chart.app_image and chart.app_image not in tables.images:
            fix = "Pin it under [pins.images], or name the image under the chart's images."
            raise wrong(["charts", name, "app_image"], "is no pinned image", fix)
    for section in ("tools", "images", "nodes", "stand_ins"):
        for name, pin in getattr(tables, section).items():
            used = set(getattr(pin, "packages", None) or [getattr(pin, "package", "")])
            for package in used - tables.packages.keys() - {""}:
                fix = suggest(package, tables.packages)
                raise wrong([section, name], f"names the unknown package {package!r}", fix)
    return tables


def _helms(tables: _Tables) -> list[str]:
    return [name.removeprefix("helm-") for name in tables.tools if name.startswith("helm-")]


def _matrix(course: Course, product: str, pinned: list[str], with_users: list[str]) -> list[str]:
    """A line that a user's --pins adds always joins it."""
    listed = getattr(course.own.says.matrix, product)
    for number, line in enumerate(listed):
        if line not in with_users and not RELEASE.fullmatch(line):
            problem = f"is {line}, which is not pinned"
            fix = f"{suggest('', with_users)} Or name one release in full, with no v in front."
            raise course.own.file.wrong(["matrix", product, number], problem, fix)
    return sorted({*(listed or pinned), *set(with_users).difference(pinned)})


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

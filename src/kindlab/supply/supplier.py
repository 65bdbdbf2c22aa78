"""One door to everything pinned. It picks the source and notes whatever differs from the pins."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from kindlab import old_names
from kindlab.course.course import load
from kindlab.course.image_names import Reference
from kindlab.course.lock_file import Lock
from kindlab.errors import EnvironmentFailure, Unavailable, UsageError, either, suggest
from kindlab.host.network import is_loopback, shown
from kindlab.settings import Settings
from kindlab.supply import auto_source, helm_bin, releases
from kindlab.supply.artifacts import Chart, Node, Substitution, Tool
from kindlab.supply.assembly.finder import PackageFinder
from kindlab.supply.assembly.source import Packages
from kindlab.supply.chart import ChartSource
from kindlab.supply.download import Downloads
from kindlab.supply.finder import Finder
from kindlab.supply.pins import NodePin, Pins, ToolPin
from kindlab.supply.upstream import Upstream
from kindlab.supply.upstream_finder import UpstreamFinder

_PRODUCT_OF = {"helm": "helm", "kubectl": "kubernetes"}


class Supplier:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.course = load(settings.course)
        self.pins = Pins(settings.pins, self.course)
        self.lock = Lock.read(self.course.root)
        self._charts: dict[str, Chart] = {}
        self._check_chart_choices()
        self.downloads = Downloads(settings)
        self.cache = self.downloads.cache
        self.substitutions = list(self.pins.substitutions)
        self.aliases: dict[str, str] = {}  # each image that stands in, and its version if other
        self.choices = {
            "kubernetes": self.pins.choice("kubernetes", settings.kubernetes),
            "helm": self.pins.choice("helm", settings.helm),
        }
        self.kubernetes = self.choices["kubernetes"].line

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name not in old_names.SUPPLIER_ATTRIBUTES:
                raise AttributeError(f"A Supplier has no {name}.")
            return getattr(self, old_names.SUPPLIER_ATTRIBUTES[name])(old_names.CHART)

    @cached_property
    def source(self) -> Upstream | Packages:
        name = self.settings.sources
        if name == "auto":
            name = auto_source.choose(self.downloads, self.pins, self.line_pin)
        if name == "upstream":
            return Upstream(self.downloads)
        return Packages(self.downloads, self.pins)

    @cached_property
    def finder(self) -> Finder:
        of_source = UpstreamFinder if isinstance(self.source, Upstream) else PackageFinder
        return of_source(self.downloads, self.pins)

    def remember_source(self) -> None:
        auto_source.remember(self.source.name, self.cache)

    @property
    def named_releases(self) -> dict[str, str]:
        """The versions that were asked for in full, by "helm", "kubernetes" or a chart's name."""
        charts = {name: chart.version for name, chart in self.settings.chart_choices.items()}
        products = {product: choice.release for product, choice in self.choices.items()}
        return {name: version for name, version in (charts | products).items() if version}

    def check_releases(self) -> None:
        """Refuses a release that cannot be had. It fetches all but the node, which takes long."""
        for name in self.named_releases:
            if name == "kubernetes":
                _ = self.node_pin
            elif name == "helm":
                _ = self.helm
            else:
                self.chart(name)

    @property
    def line_pin(self) -> NodePin:
        return self.pins.nodes[self.choices["kubernetes"].pinned_line]

    @cached_property
    def node_pin(self) -> NodePin:
        if not (release := self.choices["kubernetes"].release):
            return self.line_pin
        with releases.supplying("kubernetes", self):
            pin = self.finder.node(release)
        self._note_release("kubernetes")
        return pin

    def tool_pin(self, program: str) -> ToolPin:
        """Of `helm` or `kubectl`."""
        choice = self.choices[product := _PRODUCT_OF[program]]
        if not (pin := self.pins.tools.get(name := f"{program}-{choice.pinned_line}")):
            raise UsageError(f'The pins lack [tools."{name}"].', "Add it to the --pins file.")
        if not choice.release:
            return pin
        with releases.supplying(product, self):
            return self.finder.tool(program, pin, choice.release)

    def check_source_has_line(self) -> None:
        if not self.node_pin.packages and isinstance(self.source, Packages):
            packaged = [line for line, pin in self.pins.nodes.items() if pin.packages]
            raise Unavailable(
                f"Kubernetes {self.kubernetes} cannot be had under --sources packages: "
                "no conda-forge packages are pinned for it.",
                f"Use --sources upstream, or --kubernetes {either(packaged)}.",
            )

    @cached_property
    def kind(self) -> Tool:
        self.check_source_has_line()
        pin = self.pins.tools[self.node_pin.kind]
        return self._noting_version("kind", pin, self.source.tool("kind", pin))

    @cached_property
    def kubectl(self) -> Tool:
        self.check_source_has_line()
        return self._tool("kubectl")

    @cached_property
    def helm(self) -> Tool:
        if given := self.settings.helm_bin:
            release = self.choices["helm"].release if self.settings.helm else ""
            tool, pinned = helm_bin.checked(given, release), self._pinned_version("helm")
            used = tool.version + (", another build" if tool.version == pinned else "")
            self.substitute("helm", pinned, used, "--helm-bin")
        else:
            tool = self._tool("helm")
            self._note_release("helm")
        return tool

    @cached_property
    def node(self) -> Node:
        self.check_source_has_line()
        pin = self.node_pin
        with releases.supplying("kubernetes", self):
            node = self.source.node(pin)
        if isinstance(self.source, Packages):
            official = Reference.parse(pin.image).full_name
            self.substitute("node image", official, f"Kubernetes {node.version}", "assembled")
        return node

    def observe(self, name: str, expected: str, said: str) -> None:
        """Takes what a tool or the API server says of its version, which must be any named one."""
        if said == expected:
            return
        if release := self.named_releases.get(_PRODUCT_OF.get(name, name)):
            who = "The API server" if name == "kubernetes" else f"The {name} that was fetched"
            raise EnvironmentFailure(f"{who} says that its version is {said}, not {release}.")
        self.substitute(name, expected, said, "as it says itself")

    def chart_source(self, name: str) -> ChartSource:
        pin = self.pins.charts[name]
        locked = self.lock.charts.get(f"{name} {pin.version}", "").removeprefix("sha256:")
        is_own = name in self.course.own.says.charts
        return ChartSource(
            name,
            replace(pin, sha256=pin.sha256 or ("" if pin.path else locked)),
            self.downloads,
            helm=lambda: self.helm.path,
            may_download=self.may_contact((pin.repository or pin.url) if is_own else ""),
        )

    def chart(self, name: str) -> Chart:
        if name not in self._charts:
            self._charts[name] = self._find_chart(name)
        return self._charts[name]

    def chart_image_tag(self, name: str) -> str | None:
        """The real version of the assembled program, where one runs in the chart's image."""
        image = self.pins.images.get(self.pins.charts[name].app_image)
        if isinstance(self.source, Upstream) or not (image and image.package):
            return None
        prefix = "v" if Reference.parse(image.image).tag.startswith("v") else ""
        return prefix + self.pins.packages[image.package].version

    def chart_overrides(self, name: str) -> tuple[str, ...]:
        """Helm's arguments that the loaded image calls for."""
        value, tag = self.pins.charts[name].tag_value, self.chart_image_tag(name)
        return ("--set", f"{value}={tag}") if value and tag else ()

    def may_contact(self, url: str) -> bool:
        """Of an address that the course gives. `packages` goes no further than this machine."""
        return isinstance(self.source, Upstream) or is_loopback(url)

    def file(self, url: str) -> Path:
        """One that the course names by its address."""
        sha256 = self.lock.files.get(shown(url), "").removeprefix("sha256:")
        if sha256 and (local := self.downloads.local(sha256)):
            return local
        if not self.may_contact(url):
            raise Unavailable(
                f"--sources packages does not contact the publisher of {shown(url)}.",
                "Use --sources upstream, or lock the course and put that file in --mirror.",
            )
        return self.downloads.get(url, sha256) if sha256 else self.downloads.unpinned(url)

    def bundle(self, name: str) -> list[Path]:
        """A published set of files, such as CRDs."""
        pin = self.pins.bundles[name]
        files = []
        for file, sha256 in pin.sha256.items():
            url = pin.url_of(file)
            if isinstance(self.source, Upstream):
                files.append(self.downloads.get(url, sha256))
            elif local := self.downloads.local(sha256):
                files.append(local)
            else:
                raise Unavailable(
                    f"The {name} {pin.version} files are in neither the cache nor the mirror, "
                    "and --sources packages does not contact their publisher.",
                    f"Put them in the --mirror folder, starting with {url}",
                )
        return files

    def substitute(self, what: str, pinned: str, used: str, why: str) -> None:
        if (substitution := Substitution(what, pinned, used, why)) not in self.substitutions:
            self.substitutions.append(substitution)

    def _pinned_version(self, product: str) -> str:
        return self.pins.lines(product)[self.choices[product].pinned_line]

    def _note_release(self, product: str) -> None:
        release, pinned = self.choices[product].release, self._pinned_version(product)
        if release not in {"", pinned}:
            self.substitute(product, pinned, release, f"--{product}")

    def _tool(self, program: str) -> Tool:
        pin, product = self.tool_pin(program), _PRODUCT_OF[program]
        with releases.supplying(product, self):
            tool = self.source.tool(program, pin)
            if self.choices[product].release:
                self.observe(program, pin.version, tool.own_version(program))
        return self._noting_version(program, pin, tool)

    def _noting_version(self, program: str, pin: ToolPin, tool: Tool) -> Tool:
        if tool.version != pin.version:
            self.substitute(program, pin.version, tool.version, "nearest package")
        return tool

    def _find_chart(self, name: str) -> Chart:
        source, asked = self.chart_source(name), self.settings.chart_choices.get(name)
        with releases.supplying(name, self):
            chart, pin = source.find(asked.wanted if asked else None), source.pin
        is_as_declared = not asked and chart.version.lstrip("v") == pin.version.lstrip("v")
        if is_as_declared and not pin.sha256:
            # One that --pins has moved is reported already.
            return replace(chart, is_pinned=name not in self.pins.moved_charts)
        if not chart.is_pinned:
            used = chart.version + (", another archive" if chart.version == pin.version else "")
            why = asked.flag if asked else "from the cache"
            self.substitute(f"{name.capitalize()} chart", pin.version or "the course's", used, why)
        return chart

    def _check_chart_choices(self) -> None:
        for name in self.settings.chart_choices.keys() - self.pins.charts.keys():
            hint = suggest(name, self.pins.charts)
            fix = hint if hint.endswith("?") else f"Declare it as [charts.{name}] in kindlab.toml."
            raise UsageError(f"--chart names {name}, which is no chart of this course.", fix)

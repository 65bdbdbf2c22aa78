"""One door to everything pinned. It picks the source and notes whatever differs from the pins."""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from kindlab import old_names
from kindlab.course.course import load
from kindlab.course.image_names import Reference
from kindlab.course.lock_file import Lock
from kindlab.errors import EnvironmentFailure, Unavailable, UsageError, either, suggest
from kindlab.host import process, progress
from kindlab.host.network import is_loopback, shown
from kindlab.settings import Settings
from kindlab.supply.artifacts import Chart, Node, Substitution, Tool
from kindlab.supply.assembly import debian
from kindlab.supply.assembly.source import Packages, runs_here
from kindlab.supply.chart import ChartSource
from kindlab.supply.download import Downloads
from kindlab.supply.pins import NodePin, Pins
from kindlab.supply.upstream import Upstream

_PREFETCHED = "prefetched-source"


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
        self.kubernetes = self._release_line(
            "Kubernetes",
            settings.kubernetes or self.pins.default_line("kubernetes"),
            {line: pin.version for line, pin in self.pins.nodes.items()},
        )
        self.helm_line = self._release_line(
            "Helm",
            settings.helm or self.pins.default_line("helm"),
            {n[5:]: pin.version for n, pin in self.pins.tools.items() if n.startswith("helm-")},
        )

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name not in old_names.SUPPLIER_ATTRIBUTES:
                raise AttributeError(f"A Supplier has no {name}.")
            return getattr(self, old_names.SUPPLIER_ATTRIBUTES[name])(old_names.CHART)

    @cached_property
    def source(self) -> Upstream | Packages:
        name = self.settings.sources if self.settings.sources != "auto" else self._choose_source()
        if name == "upstream":
            return Upstream(self.downloads)
        return Packages(self.downloads, self.pins)

    def remember_source(self) -> None:
        """Tells a later `--sources auto` without a network which files the cache holds."""
        self.cache.write(_PREFETCHED, self.source.name)

    @property
    def node_pin(self) -> NodePin:
        return self.pins.nodes[self.kubernetes]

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
        return self._tool("kind", self.node_pin.kind)

    @cached_property
    def kubectl(self) -> Tool:
        self.check_source_has_line()
        return self._tool("kubectl", f"kubectl-{self.kubernetes}")

    @cached_property
    def helm(self) -> Tool:
        if not (given := self.settings.helm_bin):
            return self._tool("helm", f"helm-{self.helm_line}")
        answer = process.run([given, "version", "--short"], env={}, timeout=30, check=False)
        if not (version := re.match(r"v([34]\.\d+\.\d+)", answer.stdout)):
            raise UsageError(f"--helm-bin {given} is not Helm 3 or 4: {answer.describe()}")
        pinned = self.pins.tools[f"helm-{self.helm_line}"].version
        used = version[1] + (", another build" if version[1] == pinned else "")
        self.substitute("helm", pinned, used, "--helm-bin")
        return Tool(given, version[1])

    @cached_property
    def node(self) -> Node:
        self.check_source_has_line()
        pin = self.node_pin
        node = self.source.node(pin)
        if isinstance(self.source, Packages):
            official = Reference.parse(pin.image).full_name
            self.substitute("node image", official, f"Kubernetes {node.version}", "assembled")
        return node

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

    def _tool(self, program: str, pin_name: str) -> Tool:
        if not (pin := self.pins.tools.get(pin_name)):
            raise UsageError(f'The pins lack [tools."{pin_name}"].', "Add it to the --pins file.")
        tool = self.source.tool(program, pin)
        if tool.version != pin.version:
            self.substitute(program, pin.version, tool.version, "nearest package")
        return tool

    def _find_chart(self, name: str) -> Chart:
        source, asked = self.chart_source(name), self.settings.chart_choices.get(name)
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

    def _choose_source(self) -> str:
        cached = self._source_in_cache()
        node = self.node_pin
        if self.settings.offline:
            name, why = cached or "upstream", "offline"
        elif Upstream(self.downloads).answers(self.pins.tools[node.kind], node):
            name, why = "upstream", "it answers"
        elif cached:
            name, why = cached, "upstream does not answer, and the cache holds this source"
        elif runs_here() and debian.can_bootstrap():
            name, why = "packages", "upstream does not answer"
        else:
            raise EnvironmentFailure(
                "kind's releases or the container registry do not answer, and --sources packages "
                "needs Debian or Ubuntu on x86-64.",
                "Check the network and proxy, or use --registry-mirror and --mirror.",
            )
        progress.say(f"Sources: {name} ({why})")
        return name

    def _source_in_cache(self) -> str | None:
        """The one that was prefetched, else the one with which a run got as far as the images."""
        if (prefetched := self.cache.read(_PREFETCHED)) in {Upstream.name, Packages.name}:
            return prefetched
        if any(self.cache.root.glob("debian/*")):
            return Packages.name
        if any(self.cache.root.glob("images/*")):
            return Upstream.name
        return Packages.name if any(self.cache.root.glob("conda/*")) else None

    @staticmethod
    def _release_line(product: str, wanted: str, pinned: dict[str, str]) -> str:
        for line, version in pinned.items():
            if wanted.removeprefix("v") in {line, version}:
                return line
        raise UsageError(
            f"{product} {wanted} is not pinned.",
            f"Choose {either(pinned)}, or add another with --pins.",
        )

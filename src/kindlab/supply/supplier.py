"""One door to everything pinned. It picks the source and notes whatever differs from the pins."""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from kindlab.errors import EnvironmentFailure, Unavailable, UsageError, either
from kindlab.host import process, progress
from kindlab.settings import Settings
from kindlab.supply.artifacts import Chart, Image, Node, Substitution, Tool
from kindlab.supply.assembly import debian
from kindlab.supply.assembly.source import Packages, runs_here
from kindlab.supply.chart import TraefikCharts
from kindlab.supply.download import Downloads
from kindlab.supply.pins import ImagePin, NodePin, Pins
from kindlab.supply.registry import Reference
from kindlab.supply.upstream import Upstream

_PREFETCHED = "prefetched-source"


class Supplier:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.pins = Pins(settings.pins)
        self.downloads = Downloads(settings)
        self.cache = self.downloads.cache
        self.substitutions = list(self.pins.substitutions)
        self.aliases: dict[str, str] = {}  # the real version of each image that stands in
        self.kubernetes = self._release_line(
            "Kubernetes",
            settings.kubernetes or self.pins.defaults.kubernetes,
            {line: pin.version for line, pin in self.pins.nodes.items()},
        )
        self._helm_line = self._release_line(
            "Helm",
            settings.helm or self.pins.defaults.helm,
            {n[5:]: pin.version for n, pin in self.pins.tools.items() if n.startswith("helm-")},
        )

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
            return self._tool("helm", f"helm-{self._helm_line}")
        answer = process.run([given, "version", "--short"], env={}, timeout=30, check=False)
        if not (version := re.match(r"v([34]\.\d+\.\d+)", answer.stdout)):
            raise UsageError(f"--helm-bin {given} is not Helm 3 or 4: {answer.describe()}")
        pinned = self.pins.tools[f"helm-{self._helm_line}"].version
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

    def images(self, need: str) -> dict[str, Image]:
        """The images that a need calls for, by the names that they take inside the node."""
        pins = [pin for pin in self.pins.images.values() if pin.need == need]
        if need == "chart":
            pins = [self._for_chart(pin) for pin in pins]
        images = {}
        for pin in pins:
            reference = Reference.parse(pin.image)
            images[reference.full_name] = self.source.image(pin)
            if isinstance(self.source, Packages):
                self._note_assembled(pin, reference)
        if need == "chart" and (tag := self.traefik_image_tag):
            images |= {f"{name.rpartition(':')[0]}:{tag}": image for name, image in images.items()}
        return images

    @cached_property
    def charts(self) -> TraefikCharts:
        return TraefikCharts(
            self.pins.charts["traefik"],
            self.downloads,
            helm=lambda: self.helm.path,
            may_download=isinstance(self.source, Upstream),
        )

    @cached_property
    def traefik_chart(self) -> Chart:
        chart = self.charts.find(self.settings.traefik_chart)
        pin, asked = self.pins.charts["traefik"], self.settings.traefik_chart
        # A pin with no digest comes from --pins, which is reported already.
        if not chart.is_pinned and (asked or pin.sha256 or chart.version != pin.version):
            used = chart.version + (", another archive" if chart.version == pin.version else "")
            why = "--traefik-chart" if asked else "from the cache"
            self.substitute("Traefik chart", pin.version, used, why)
        return chart

    @property
    def traefik_image_tag(self) -> str | None:
        """The assembled Traefik's real version, by which the chart chooses the flags to pass."""
        if isinstance(self.source, Upstream):
            return None
        return f"v{self.pins.packages[self.pins.images['traefik'].package].version}"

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

    def _for_chart(self, pin: ImagePin) -> ImagePin:
        reference, tag = Reference.parse(pin.image), self.traefik_chart.app_version
        if reference.tag == tag:
            return pin
        used = replace(reference, tag=tag).full_name
        if isinstance(self.source, Upstream):
            self.substitute("Traefik image", reference.tag, tag, "the chart's own, pulled by tag")
        return replace(pin, image=used)

    def _note_assembled(self, pin: ImagePin, reference: Reference) -> None:
        version = self.pins.packages[pin.package].version if pin.package else ""
        line = reference.tag.removeprefix("v").partition("-")[0]
        why = "assembled" if not version or f"{version}.".startswith(f"{line}.") else "alias"
        used = f"{pin.recipe} {version or 'from Debian'}"
        name = reference.full_name.removeprefix("docker.io/library/")
        self.substitute("image", name, used, why)
        if why == "alias":
            self.aliases[name] = version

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

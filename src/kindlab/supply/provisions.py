"""What each need takes from the supplier: its charts, its files and its images."""

from kindlab.course.needs import IMAGE_IF_ANY
from kindlab.course.schema import Release
from kindlab.errors import Unavailable
from kindlab.supply import addon_parts, images
from kindlab.supply.addon_parts import Parts
from kindlab.supply.artifacts import Chart
from kindlab.supply.images import Images
from kindlab.supply.supplier import Supplier


class Provisions:
    def __init__(self, supplier: Supplier) -> None:
        self.charts: dict[str, Chart] = {}
        self.parts: dict[str, Parts] = {}
        self.left_out: dict[str, str] = {}  # images that no whole need depends on, and why
        self._supplier = supplier

    def fetch_files(self, need: str) -> None:
        kind, _, name = need.partition(":")
        if need in self._supplier.course.needs.declared:
            self.parts[need] = addon_parts.gather(need, self._supplier)
        elif kind == "bundle":
            self._supplier.bundle(name)
        elif kind == "chart":
            self.charts[name] = self._supplier.chart(name)
        elif kind == "pinned-chart" and not (chart := self._supplier.chart(name)).is_pinned:
            pinned = self._supplier.pins.charts[name].version
            raise Unavailable(
                f"This is about the published chart {pinned} alone, and {chart.version} stands in.",
                f"Use --sources upstream, or put {name}-{pinned}.tgz in the --mirror folder.",
            )

    def image_names(self, need: str) -> tuple[list[str], list[str]]:
        """Those without which the need is not met, and those that only some of its claims use."""
        kind, _, name = need.partition(":")
        if need == "api":
            return [], self._supplier.course.own.says.images
        if kind == "chart":
            by_default = addon_parts.chart_images(Release(name), self._supplier)
            return self._supplier.pins.charts[name].images, by_default
        if kind == "image":
            return [name], []
        if kind == IMAGE_IF_ANY:
            return [], [name]
        return self.parts[need].images if need in self.parts else [], []

    def named_images(self, need: str) -> Images:
        required, optional = self.image_names(need)
        found: Images = {}
        for name in required:
            found |= images.named(name, self._supplier)
        for name in optional:
            try:
                found |= images.named(name, self._supplier)
            except Unavailable as missing:
                self.left_out[name] = str(missing)
        return found

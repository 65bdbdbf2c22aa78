"""Finds a release among conda-forge's packages, with the SHA-256 that the channel lists."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from kindlab.course.image_names import Reference
from kindlab.errors import Unavailable
from kindlab.host import progress
from kindlab.supply.assembly import repodata
from kindlab.supply.assembly.source import Packages
from kindlab.supply.finder import Finder
from kindlab.supply.pins import NodePin, PackagePin, ToolPin
from kindlab.supply.versions import nearest_line, numbers

_OF_TOOL = {"helm": "kubernetes-helm", "kubectl": "kubernetes-client"}
_OF_PRODUCT = {
    "helm": ("kubernetes-helm",),
    "kubernetes": ("kubernetes-server", "kubernetes-node", "kubernetes-client"),
}


class PackageFinder(Finder):
    source = Packages.name
    oldest: ClassVar[dict[str, str]] = Finder.oldest | {"kubernetes": "1.29"}

    def objection(self, product: str, version: str) -> str:
        newest = max(numbers(pinned)[:2] for pinned in self._lines.values())
        if product == "kubernetes" and numbers(version)[:2] > newest:
            return f"No node is assembled for a line after {newest[0]}.{newest[1]}."
        return super().objection(product, version)

    def tool(self, program: str, like: ToolPin, version: str) -> ToolPin:
        return replace(like, version=version, package=self._package(_OF_TOOL[program], version))

    def node(self, version: str) -> NodePin:
        like = self._pins.nodes[nearest_line(version, self._lines)]
        packages = [
            self._package(name, version) if name in _OF_PRODUCT["kubernetes"] else key
            for key in like.packages
            for name in [self._pins.packages[key].name]
        ]
        image = replace(Reference.parse(like.image), tag=f"v{version}").full_name
        return replace(like, version=version, image=image, packages=packages)

    def _listed(self, product: str) -> Iterable[str]:
        def versions_of(name: str) -> set[str]:
            pinned = (pin.version for pin in self._pins.packages.values() if pin.name == name)
            return {*self._builds[name], *pinned}

        return set.intersection(*map(versions_of, _OF_PRODUCT[product]))

    def _package(self, name: str, version: str) -> str:
        """Its key among the pinned packages, which it joins if it is not one of them."""

        def look_up() -> str:
            if version not in self._builds[name]:
                raise Unavailable(f"conda-forge lists no package {name} of that version.")
            return self._builds[name][version]

        for key, pin in self._pins.packages.items():
            if (pin.name, pin.version) == (name, version):
                return key
        file, _, sha256 = self._noted(name, version, look_up).rpartition(" ")
        self._pins.packages[file] = PackagePin(file, sha256)
        return file

    @property
    def _lines(self) -> dict[str, str]:
        return {line: pin.version for line, pin in self._pins.nodes.items() if pin.packages}

    @cached_property
    def _builds(self) -> repodata.Builds:
        self._downloads.check_online("Its package")
        names = [name for names in _OF_PRODUCT.values() for name in names]
        channel, cache = self._downloads.settings.conda_channel, self._downloads.cache
        with progress.step("Asking conda-forge for its releases"):
            return repodata.builds(names, channel, cache.root / "repodata")

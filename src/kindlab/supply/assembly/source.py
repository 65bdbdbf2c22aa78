"""Supplies tools and images while contacting no host but the package mirrors."""

from collections.abc import Callable, Sequence
from pathlib import Path

from kindlab.errors import EnvironmentFailure, UsageError, suggest
from kindlab.host import machine, progress
from kindlab.resources import MANIFESTS
from kindlab.supply.artifacts import Image, Node, Tool
from kindlab.supply.assembly import conda
from kindlab.supply.assembly.recipe import Assembler, Recipe
from kindlab.supply.download import Downloads
from kindlab.supply.pins import ImagePin, NodePin, PackagePin, Pins, ToolPin


def runs_here() -> bool:
    return (machine.system(), machine.architecture()) == ("linux", "amd64")


class Packages:
    name = "packages"

    def __init__(self, downloads: Downloads, pins: Pins) -> None:
        if not runs_here():
            raise EnvironmentFailure(
                "--sources packages needs Linux on x86-64.", "Use --sources upstream."
            )
        self._downloads = downloads
        self._pins = pins

    def tool(self, program: str, pin: ToolPin) -> Tool:
        package = self._package(pin.package)
        return Tool(conda.program_in(package, program, self._downloads), package.version)

    def node(self, pin: NodePin) -> Node:
        packages = [self._package(name) for name in pin.packages]
        version = packages[0].version

        def write(assembler: Assembler, recipe: Recipe, to: Path, name: str) -> None:
            files = {"kind/version": to.with_name("version")}
            files["kind/version"].write_text(f"v{version}")
            for part, part_name in recipe.preloaded.items():
                archive = files[f"kind/images/{part}.tar"] = to.with_name(f"{part}.tar")
                inner = Recipe.named(part, self._pins)
                assembler.write(inner, archive, part_name.format(version=version))
            assembler.write(recipe, to, name, files)

        image = self._assembled("node", packages, write)
        return Node(image, MANIFESTS / "kind" / "assembled.yaml", version)

    def image(self, pin: ImagePin) -> Image:
        packages = [self._package(pin.package)] if pin.package else []
        return self._assembled(pin.recipe, packages, Assembler.write)

    def _assembled(
        self,
        recipe_name: str,
        packages: Sequence[PackagePin],
        write: Callable[[Assembler, Recipe, Path, str], None],
    ) -> Image:
        recipe = Recipe.named(recipe_name, self._pins)
        key = recipe.fingerprint(self._pins, packages)
        name = f"localhost/kindlab/{recipe.name}:{key}"
        label = " ".join([recipe.name, *(package.version for package in packages[:1])])

        def assemble(to: Path) -> None:
            with progress.step(f"Assembling the {label} image"):
                write(Assembler(self._pins, self._downloads, packages), recipe, to, name)

        return Image(self._downloads.cache.entry(f"images/{recipe.name}-{key}.tar", assemble), name)

    def _package(self, name: str) -> PackagePin:
        if name not in self._pins.packages:
            raise UsageError(
                f"--sources packages needs a package for this pin, and {name!r} is none.",
                suggest(name, self._pins.packages),
            )
        return self._pins.packages[name]

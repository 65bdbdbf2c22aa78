"""Turns a recipe of manifests/images/recipes.toml into an image archive."""

import json
import tarfile
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from kindlab.errors import UsageError, suggest
from kindlab.resources import MANIFESTS
from kindlab.supply.archive import LayerFile, write_archive
from kindlab.supply.assembly import conda, debian
from kindlab.supply.assembly.layer import Layer
from kindlab.supply.cache import fingerprint, sha256_of
from kindlab.supply.download import Downloads
from kindlab.supply.pins import PackagePin, Pins

_RECIPES = MANIFESTS / "images"
_PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Recipe:
    """recipes.toml explains the fields."""

    name: str
    root: str = "programs"
    all_but: list[str] | None = None
    debian: list[str] = field(default_factory=list)
    conda: dict[str, str] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    config: dict[str, Any] = field(default_factory=dict)
    preloaded: dict[str, str] = field(default_factory=dict)

    @classmethod
    def named(cls, name: str) -> Self:
        recipes = tomllib.loads((_RECIPES / "recipes.toml").read_text())
        if name not in recipes:
            raise UsageError(f"No image recipe is called {name!r}.", suggest(name, recipes))
        return cls(name, **recipes[name])

    @property
    def overlay(self) -> dict[str, Path]:
        folder = _RECIPES / self.name
        return {str(f.relative_to(folder)): f for f in sorted(folder.rglob("*")) if f.is_file()}

    def fingerprint(self, pins: Pins, packages: Sequence[PackagePin]) -> str:
        return fingerprint(
            asdict(self),
            asdict(pins.debian[self.root]),
            [package.sha256 for package in packages],
            {path: sha256_of(source) for path, source in self.overlay.items()},
            [self.named(part).fingerprint(pins, packages) for part in self.preloaded],
        )


@dataclass(frozen=True)
class Assembler:
    pins: Pins
    downloads: Downloads
    packages: Sequence[PackagePin]

    def write(
        self, recipe: Recipe, to: Path, name: str, extra_files: Mapping[str, Path] | None = None
    ) -> None:
        root = debian.root_file_system(
            recipe.root, self.pins.debian[recipe.root], self.downloads.settings
        )
        layer_file = to.with_suffix(".layer")
        with tarfile.open(root) as offered:
            layer = Layer(offered)
            self._fill(layer, recipe)
            for path, source in (extra_files or {}).items():
                layer.add_file(path, source)
            layer.write(layer_file)
        digest = sha256_of(layer_file)
        config = {
            "architecture": "amd64",
            "os": "linux",
            "config": {**recipe.config, "Env": [_PATH, *recipe.config.get("Env", [])]},
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}"]},
            "history": [{"created_by": f"kindlab recipe {recipe.name}"}],
        }
        write_archive(to, name, json.dumps(config).encode(), [LayerFile(layer_file, digest)])
        layer_file.unlink()

    def _fill(self, layer: Layer, recipe: Recipe) -> None:
        if recipe.all_but is not None:
            layer.add_all_of_debian(except_for=recipe.all_but)
        for pattern in recipe.debian:
            layer.add_from_debian(pattern)
        for path, member in recipe.conda.items():
            layer.add_program(path, conda.file_in(self.packages, member, self.downloads))
        for path, source in recipe.overlay.items():
            # By content, since a wheel may lose the executable bit.
            layer.add_file(path, source, 0o755 if source.read_bytes()[:2] == b"#!" else 0o644)
        for path, target in recipe.links.items():
            layer.add_link(path, target)

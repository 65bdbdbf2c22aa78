"""Turns a recipe of a recipes.toml into an image archive."""

import json
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from kindlab.course.toml_file import Section, TomlFile
from kindlab.errors import UsageError, suggest
from kindlab.host import process
from kindlab.resources import MANIFESTS
from kindlab.supply.archive import LayerFile, write_archive
from kindlab.supply.assembly import conda, debian
from kindlab.supply.assembly.layer import Layer
from kindlab.supply.cache import fingerprint, sha256_of
from kindlab.supply.download import Downloads
from kindlab.supply.pins import PackagePin, Pins

_PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Recipe(Section):
    """manifests/images/recipes.toml explains the fields."""

    name: str = ""
    over: str = ""
    root: str = "programs"
    all_but: list[str] | None = None
    debian: list[str] = field(default_factory=list)
    conda: dict[str, str] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    applets: bool = False
    config: dict[str, Any] = field(default_factory=dict)
    preloaded: dict[str, str] = field(default_factory=dict)
    overlay: dict[str, Path] = field(default_factory=dict)

    @classmethod
    def named(cls, name: str, pins: Pins) -> Self:
        files = [_read(folder / "recipes.toml") for folder in pins.recipe_folders]
        homes = {each: file for file in files for each in file.table}
        if not (file := homes.get(name)):
            raise UsageError(f"No image recipe is called {name!r}.", suggest(name, homes))
        own, folder = file.checked(cls, file.table[name], [name]), file.path.parent / name
        base = cls.named(own.over, pins) if own.over not in {"", name} else own
        recipe = replace(base, **{key: getattr(own, key) for key in file.table[name]})
        if recipe.root not in pins.debian:
            raise file.wrong([name, "root"], "is not pinned", suggest(recipe.root, pins.debian))
        applets = _files_in(MANIFESTS / "images" / "applets") if recipe.applets else {}
        return replace(recipe, name=name, overlay=applets | base.overlay | _files_in(folder))

    def fingerprint(self, pins: Pins, packages: Sequence[PackagePin]) -> str:
        """A recipe without the later keys keeps the name under which caches hold its image."""
        keys = {k: v for k, v in asdict(self).items() if v or k not in {"over", "applets"}}
        keys.pop("overlay")
        return fingerprint(
            keys,
            asdict(pins.debian[self.root]),
            [package.sha256 for package in packages],
            {path: sha256_of(source) for path, source in self.overlay.items()},
            [self.named(part, pins).fingerprint(pins, packages) for part in self.preloaded],
        )


def _files_in(folder: Path) -> dict[str, Path]:
    return {str(f.relative_to(folder)): f for f in sorted(folder.rglob("*")) if f.is_file()}


@cache
def _read(path: Path) -> TomlFile:
    return TomlFile.read(path, "manifests/images/recipes.toml")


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
            for applet in _applets(offered, to.with_name("busybox")) if recipe.applets else ():
                layer.add_link_unless_taken(f"usr/bin/{applet}", "busybox")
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


def _applets(debian: tarfile.TarFile, copy: Path) -> list[str]:
    """BusyBox is asked itself, which a static one can be on any Linux."""
    content = debian.extractfile("./usr/bin/busybox")
    assert content
    copy.write_bytes(content.read())
    copy.chmod(0o755)
    return process.run([copy, "--list"], env={}, timeout=30).stdout.split()

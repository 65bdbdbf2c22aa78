"""Which needs a change touches: by their files, kindlab.toml, the lock file or their recipes.

Each claim knows all that its own needs imply, so whatever touches many claims is said as a need.
"""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from kindlab.changes import page_entries
from kindlab.changes.change import Change, differing
from kindlab.changes.lab_files import Code
from kindlab.course import lock_file
from kindlab.course.course import Course, bundled
from kindlab.course.image_names import short_name
from kindlab.course.needs import IMAGE_IF_ANY
from kindlab.course.schema import Need, is_url
from kindlab.course.toml_file import TomlFile
from kindlab.host.network import shown
from kindlab.pages.plan.neighbours import files_under, text_of
from kindlab.resources import BUILT_IN_COURSE, COURSE_FILE, MANIFESTS
from kindlab.settings import Settings
from kindlab.supply.pins import Pins

EVERYTHING = "helm"  # the need that every claim has
PAGES, EXPERIMENTS = "every page", "every experiment"  # as if each had such a need
Touch = tuple[str, str]  # a need, and why it is touched, or "" if it is not
# Any other key touches everything, unless it is looked at entry by entry.
_BEARS_ON = {
    **dict.fromkeys(["labs", "lessons"], EXPERIMENTS),
    **dict.fromkeys(["output", "blocked", "hosts"], PAGES),
    **dict.fromkeys(["images", "missing_images"], "api"),
}
_OF_KINDLAB_ITSELF = [
    *("src", "pyproject.toml", "requirements.lock"),
    *(f"manifests/{name}" for name in ("pins.toml", "images", "kind", "terminal")),
]


class NeedFiles:
    def __init__(self, change: Change, code: Code, course: Course, settings: Settings) -> None:
        self._change, self._code, self._course, self._settings = change, code, course, settings
        self._says, self._pins = course.own.says, Pins(settings.pins, course)

    @cached_property
    def touched(self) -> dict[str, str]:
        """With the first reason for each."""
        found = [*self._of_files(), *self._of_keys(), *self._of_lock(), *self._of_recipes()]
        return {need: why for need, why in reversed(found) if why}

    def _of_files(self) -> Iterator[Touch]:
        at, why = self._change.at, self._change.why
        for home in (self._course.root, BUILT_IN_COURSE.parent):
            if (home / "src" / "kindlab").is_dir():
                yield EVERYTHING, why(at(*(home / name for name in _OF_KINDLAB_ITSELF)))
        yield EVERYTHING, why(at(*filter(None, [self._says.cluster.config, self._settings.pins])))
        for name, need in self._course.needs.declared.items():
            yield name, why(at(*(file for file in _files_of(need) if not is_url(file))))
            if need.install:
                yield name, why(self._code.changed([Path(need.install.rpartition(":")[0])]))
        charts = {name: Path(pin.path) for name, pin in self._pins.charts.items() if pin.path}
        chosen = {it.name: it.wanted for it in self._settings.chart if isinstance(it.wanted, Path)}
        for name, path in (charts | chosen).items():
            yield f"chart:{name}", why(at(path))

    def _of_keys(self) -> Iterator[Touch]:
        file = self._course.own.file
        if (before := self._change.table_before(file)) is None:
            yield EVERYTHING, self._change.why([file.path])
            return
        for key in sorted(differing(before, file.table) - page_entries.KEYS):
            old, new = before.get(key), file.table.get(key)
            if key in {"needs", "charts"}:
                for name in differing(old, new):
                    need = name if key == "needs" else f"chart:{name}"
                    yield need, f"[{key}.{name}] in {COURSE_FILE} has changed"
            else:
                needs = (
                    _of_addons(old, new) if key == "addons" else [_BEARS_ON.get(key, EVERYTHING)]
                )
                yield from ((need, f"the key {key} in {COURSE_FILE} has changed") for need in needs)

    def _of_lock(self) -> Iterator[Touch]:
        if not self._change.at(path := lock_file.path_in(self._course.root)):
            return
        if (before := self._change.table_at_base(path)) is None:
            yield EVERYTHING, self._change.why([path])
            return
        for kind, new in lock_file.Lock.read(self._course.root).tables.items():
            old = before.get(f"{kind}s")
            for name in differing(old, new):
                if kind == "chart":
                    needs = [f"chart:{name.partition(' ')[0]}"]
                elif kind == "file":
                    needs = list(self._needs_with_file(name))
                else:
                    has_moved = name in new and isinstance(old, dict) and name in old
                    needs = list(self._needs_with_image(name, if_unsure=has_moved))
                yield from ((it, f"the {kind} {name} in {path.name} has changed") for it in needs)

    def _needs_with_file(self, name: str) -> Iterator[str]:
        for need, says in self._course.needs.declared.items():
            for file in _files_of(says):
                if name in {shown(file), os.path.relpath(file, self._course.root)}:
                    yield need

    def _needs_with_image(self, image: str, *, if_unsure: bool) -> Iterator[str]:
        """What would have to be downloaded or unpacked in order to tell counts `if_unsure`."""
        # A chart puts an image's name together, so the last part of that name has to do.
        stem = image.rpartition("/")[2].partition(":")[0]

        def may_use(images: list[str], sources: list[str]) -> bool:
            files = [file for source in sources for file in files_under(Path(source))]
            is_unread = any(is_url(it) or it.endswith("gz") for it in (*sources, *map(str, files)))
            is_named = image in map(short_name, images) or stem in text_of(files)
            return is_named or (is_unread and if_unsure)

        yield from (f"{kind}:{image}" for kind in ("image", IMAGE_IF_ANY))
        yield from (it.loaded_for for it in self._pins.images.values() if may_use([it.image], []))
        if may_use(self._says.images, []):
            yield "api"
        for name, need in self._course.needs.declared.items():
            if may_use(need.images, _files_of(need)):
                yield name
        for name, pin in self._pins.charts.items():
            if may_use(pin.images, [] if pin.app_image else [pin.path or f"{name}.tgz"]):
                yield f"chart:{name}"

    def _of_recipes(self) -> Iterator[Touch]:
        """A recipe touches the needs whose pinned images it makes, unless it has another use."""
        if not (self._says.recipes and (files := self._change.at(self._says.recipes))):
            return
        index = Path(self._says.recipes, "recipes.toml")
        recipes = TomlFile.read(index).table if index.exists() else {}
        tables = [it for it in recipes.values() if isinstance(it, dict)]
        built_on = repr([(it.get("over"), it.get("preloaded")) for it in tables])
        shared = {pin.recipe for pin in self._pins.stand_ins.values()}
        shared |= {
            "",
            self._pins.terminal.recipe,
            *TomlFile.read(MANIFESTS / "images" / index.name).table,
        }
        for file in files:
            names = {"".join(file.relative_to(index.parent).parts[:1])}
            if file == index:
                names = differing(self._change.table_at_base(index), recipes)
            needs = {it.loaded_for for it in self._pins.images.values() if it.recipe in names}
            if any(name in shared or repr(name) in built_on for name in names):
                needs.add("api")
            yield from ((need, self._change.why([file])) for need in needs)


def _files_of(need: Need) -> list[str]:
    values = (file for release in need.charts for file in release.values)
    return [*need.manifests, *need.fallback, *values]


def _of_addons(old: object, new: object) -> list[str]:
    """The needs of those that have joined the list or left it."""
    before, now = (it if isinstance(it, list) else [] for it in (old, new))
    moved = [it.says for name, it in bundled().items() if (name in before) != (name in now)]
    return [need for it in moved for need in (*it.needs, *(f"chart:{c}" for c in it.charts))]

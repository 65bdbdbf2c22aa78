"""Asks anew for the digest of everything that a course names, and compares it with the lock."""

import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from kindlab.course import needs as need_names
from kindlab.course.image_names import MADE_UP, Reference
from kindlab.course.lock_file import Lock
from kindlab.course.schema import is_url
from kindlab.errors import Unavailable
from kindlab.host import progress
from kindlab.host.network import shown
from kindlab.settings import Settings
from kindlab.supply import images
from kindlab.supply.cache import content_sha256
from kindlab.supply.provisions import Provisions
from kindlab.supply.registry import Pull
from kindlab.supply.supplier import Supplier


@dataclass(frozen=True)
class Change:
    kind: str
    name: str
    old: str | None
    new: str | None

    def __str__(self) -> str:
        if self.old and self.new:
            return f"The {self.kind} {self.name} has moved from {self.old[:19]} to {self.new[:19]}."
        return f"The {self.kind} {self.name} is {'new' if self.new else 'no longer named'}."


@dataclass
class Survey:
    earlier: Lock
    lock: Lock = field(default_factory=Lock)
    unknown: dict[str, str] = field(default_factory=dict)  # what could not be asked, and why

    @property
    def changes(self) -> list[Change]:
        return [
            Change(kind, name, old.get(name), new.get(name))
            for kind, old in self.earlier.tables.items()
            for new in [self.lock.tables[kind]]
            for name in sorted(old.keys() | new.keys())
            if old.get(name) != new.get(name)
        ]

    def note(self, kind: str, name: str, ask: Callable[[], str]) -> None:
        """What cannot be asked now keeps the digest that it had."""
        try:
            self.lock.tables[kind][name] = f"sha256:{ask().removeprefix('sha256:')}"
        except Unavailable as failure:
            if kind == "image" and MADE_UP.search(name):
                return
            self.unknown[f"the {kind} {name}"] = failure.cause
            if name in self.earlier.tables[kind]:
                self.lock.tables[kind][name] = self.earlier.tables[kind][name]


def survey(settings: Settings, of_claims: Collection[str]) -> Survey:
    """Of the course as it is declared, whatever --chart would put in its place."""
    supplier = Supplier(replace(settings, chart=()))
    found, supplier.lock = Survey(supplier.lock), Lock()
    course = supplier.course
    charts = (f"chart:{name}" for name in course.listed_charts)
    needs = course.needs.with_implied(["api", *of_claims, *course.listed_needs, *charts])
    for name in need_names.named("chart", needs):
        _note_chart(name, found, supplier)
    for name in course.own.says.needs:
        _note_files(name, found, supplier)
    supplier.lock = found.lock  # so that images are looked for in just those files
    for name in sorted(set(_image_names(needs, found, supplier))):
        _note_image(name, found, supplier)
    return found


def _note_chart(name: str, found: Survey, supplier: Supplier) -> None:
    source = supplier.chart_source(name)

    def ask() -> str:
        if not source.may_download:
            raise Unavailable("--sources packages does not contact its publisher.")
        return source.publisher.download(source.pin.version).name

    if source.pin.path:
        found.note("chart", name, lambda: content_sha256(Path(source.pin.path)))
    elif not source.pin.sha256:
        found.note("chart", f"{name} {source.pin.version}", ask)


def _note_files(name: str, found: Survey, supplier: Supplier) -> None:
    need = supplier.course.needs.declared[name]

    def note(given: str) -> None:
        def ask() -> str:
            if not supplier.may_contact(given):
                raise Unavailable("--sources packages does not contact its publisher.")
            return supplier.downloads.unpinned(given, anew=True).name

        if is_url(given):
            found.note("file", shown(given), ask)
        else:
            path = os.path.relpath(given, supplier.course.root)
            found.note("file", path, lambda: content_sha256(Path(given)))

    for given in (*need.manifests, *(file for release in need.charts for file in release.values)):
        note(given)


def _image_names(needs: frozenset[str], found: Survey, supplier: Supplier) -> Iterator[str]:
    provisions, pins = Provisions(supplier), supplier.pins
    yield from (pin.image for pin in pins.images.values() if pin.loaded_for in needs)
    for need in supplier.course.needs.in_order(needs):
        kind, _, name = need.partition(":")
        is_own = need in supplier.course.own.says.needs
        if (
            need == "api"
            or is_own
            or kind in {"image", need_names.IMAGE_IF_ANY}
            or (kind == "chart" and not pins.charts[name].app_image)
        ):
            try:
                provisions.fetch_files(need)
                yield from (image for names in provisions.image_names(need) for image in names)
            except Unavailable as failure:
                found.unknown[f"the images of {need}"] = failure.cause
                yield from found.earlier.images  # which may be among them


def _note_image(text: str, found: Survey, supplier: Supplier) -> None:
    reference = Reference.parse(text)

    def ask() -> str:
        if not supplier.may_contact(reference.endpoint(supplier.settings.registry_mirror)):
            raise Unavailable("--sources packages does not contact a registry.")
        with progress.step(f"Asking for {reference.short_name}"):
            return Pull(reference, supplier.downloads).digest()

    # One that is named with its digest cannot move.
    if not (reference.digest or images.is_meant_to_be_missing(text, supplier)):
        found.note("image", reference.short_name, ask)

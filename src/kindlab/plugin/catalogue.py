"""A course's claims and pages as pytest collects them, ahead of a run and its long set-up."""

import io
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

import pytest

from kindlab.claims import ids
from kindlab.claims.claim import Claim
from kindlab.course.course import labs_folder, load
from kindlab.errors import UsageError
from kindlab.pages.library import Library
from kindlab.plugin import FIXTURE_PLUGINS, collection, isolation, pages
from kindlab.plugin.options import NO_LABS
from kindlab.resources import BUILT_IN_COURSE, LABS
from kindlab.settings import Settings
from kindlab.supply.cache import fingerprint

_LISTING = "`kindlab list` shows them all."


@dataclass(frozen=True)
class Entry:
    node_id: str
    file: Path
    claim: Claim | None  # None for an ordinary test among claims, whose @claim may be forgotten
    refusal: str = ""
    fixtures: Sequence[str] = ()


@dataclass
class Catalogue:
    labs: Path
    entries: list[Entry] = field(default_factory=list)
    cut_short_by: BaseException | None = None
    idle_pages: list[str] = field(default_factory=list)  # left out, for having no command
    # As a plugin it stands in for the whole one, for which a course's conftest.py may look.
    __name__ = "kindlab.plugin"

    @property
    def claims(self) -> list[Claim]:
        return [entry.claim for entry in self.entries if entry.claim and not entry.refusal]

    @property
    def refusals(self) -> list[str]:
        return [entry.refusal for entry in self.entries if entry.refusal]

    def check_loaded(self) -> None:
        if self.refusals:
            raise UsageError("\n".join(self.refusals))

    def select(self, wanted: Collection[str]) -> "Catalogue":
        """The given labs and claims, or all. A lab takes with it the labs in its subfolders."""
        names = {name.rstrip("/") for name in wanted}
        known = {entry.claim.id for entry in self.entries if entry.claim}
        folders = {self._top_folder(entry) for entry in self.entries}
        for name in names - known - folders:  # it may be in a file that was refused
            self._only({ids.lab_of(name)}).check_loaded()
        ids.check_known(names - folders, known, "claim", _LISTING)
        return self._only(names) if names else self

    def keeping(self, claim_ids: Collection[str]) -> "Catalogue":
        """Also the ordinary tests in their files, and every file that could not be loaded."""
        files = {it.file for it in self.entries if it.claim and it.claim.id in claim_ids}

        def is_kept(entry: Entry) -> bool:
            return entry.claim.id in claim_ids if entry.claim else entry.file in files

        return Catalogue(self.labs, [it for it in self.entries if it.refusal or is_kept(it)])

    def _only(self, names: set[str]) -> "Catalogue":
        def is_wanted(entry: Entry) -> bool:
            is_named = entry.claim and ids.is_among(entry.claim.id, names)
            return is_named or self._top_folder(entry) in names

        return Catalogue(self.labs, list(filter(is_wanted, self.entries)))

    def _top_folder(self, entry: Entry) -> str:
        return ids.lab_of(ids.made_of(Path(entry.file.relative_to(self.labs).parts[0]), ""))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.cut_short_by = excinfo.value

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            claim = collection.claim_in(item)
            if claim or collection.has_claims(item.path):
                refusal = item.reason if isinstance(item, collection.Refused) else ""
                fixtures = getattr(item, "fixturenames", ())
                self.entries.append(Entry(item.nodeid, item.path, claim, refusal, fixtures))


def own_pages(settings: Settings, library: Library) -> list[Path]:
    """Other labs borrow the built-in course's images and add-ons, and not its pages."""
    is_borrowed = settings.course == BUILT_IN_COURSE and settings.labs not in {None, LABS}
    return [] if is_borrowed else library.listed


def read(settings: Settings, library: Library | None = None) -> Catalogue:
    """The whole course: its labs, and the pages that kindlab.toml lists."""
    library = library or Library(load(settings.course))
    listed = own_pages(settings, library)
    found = _labs(settings) if _has_labs(settings) or not listed else _no_labs(settings)
    _add_pages(found, library, listed, named=[])
    return found


def chosen(
    settings: Settings, names: Sequence[str], library: Library | None = None
) -> tuple[Catalogue, list[str]]:
    """The labs, claims, pages and folders of pages that are named, or else the whole course.

    It also returns why other files of those labs could not be loaded. A caller that needs the
    pages' plans too gives its own `library`, which keeps them.
    """
    library = library or Library(load(settings.course))
    if not names:
        return read(settings, library), []
    labs = settings.labs or load(settings.course).labs
    # A lab's name wins over a folder of the same name.
    has_labs = _has_labs(settings)
    lab_names = {ids.lab_of(ids.made_of(folder, "")) for folder in labs.glob("*/")}
    of_pages = [
        name
        for name in names
        if not has_labs
        or name.lower().endswith(ids.PAGE_SUFFIXES)
        or (ids.lab_of(name) not in lab_names and library.at(name))
    ]
    of_labs = [name for name in names if name not in of_pages]
    paths = [path for name in of_pages for path in library.require(name)]
    everything = _labs_with(settings, of_labs) if of_labs else _no_labs(settings)
    found = everything.select(of_labs)
    named = [
        path
        for name in of_pages
        if name.lower().endswith(ids.PAGE_SUFFIXES)
        for path in library.at(name)
    ]
    _add_pages(found, library, paths, named)
    return found, [refusal for refusal in everything.refusals if refusal not in found.refusals]


def _add_pages(found: Catalogue, library: Library, paths: list[Path], named: list[Path]) -> None:
    for path in dict.fromkeys(paths):
        try:
            page = library.plan(path)
        except UsageError as error:
            if path in named:
                raise
            claim = pages.unreadable(path, library)
            found.entries.append(Entry(pages.node_id(claim.id), path, claim, str(error)))
            continue
        if page.has_commands or path in named:
            found.entries.append(Entry(pages.node_id(page.id), path, library.claim(page)))
        else:
            found.idle_pages.append(page.id)


def _has_labs(settings: Settings) -> bool:
    """A folder that is merely called labs may hold any Python, which must not be imported."""
    course = load(settings.course)
    return bool(settings.labs or course.own.says.labs or collection.has_claims(course.labs))


def _no_labs(settings: Settings) -> Catalogue:
    """pytest needs a folder to start from, and keeps what --lf remembers by that folder's name."""
    return Catalogue(settings.cache / NO_LABS / fingerprint(Path.cwd()))


def _labs_with(settings: Settings, names: Sequence[str]) -> Catalogue:
    """Only the labs of these names are loaded, unless the others may explain a wrong name."""
    wanted = set(map(ids.lab_of, names))
    others = [
        top
        for top in labs_folder(settings).glob("*/")
        if wanted.isdisjoint(ids.lab_of(ids.made_of(it, "")) for it in (top, *top.rglob("*/")))
    ]
    if others:
        with suppress(UsageError):
            (found := _labs(settings, without=others)).select(names)
            # A claim that is imported from another lab belongs to that one.
            if all(entry.claim.file == str(entry.file) for entry in found.entries if entry.claim):
                return found
    return _labs(settings)


def _labs(settings: Settings, without: Sequence[Path] = ()) -> Catalogue:
    labs = labs_folder(settings)
    found, said = Catalogue(labs), io.StringIO()
    plugins = [found, collection, *map(import_module, FIXTURE_PLUGINS)]
    with _forgetting_modules_of(labs), redirect_stdout(said), redirect_stderr(said):
        arguments = ["--collect-only", "--continue-on-collection-errors", "-qqq"]
        arguments += [f"--ignore={folder}" for folder in without]
        status = isolation.run_pytest(labs, settings, [], arguments, plugins)
    if type(found.cut_short_by) is KeyboardInterrupt:
        raise KeyboardInterrupt
    if found.cut_short_by:
        raise UsageError(f"Loading {labs} was cut short.", said.getvalue().strip()[-1000:])
    if status in {pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR}:
        raise UsageError(f"Cannot load {labs}.", said.getvalue().strip()[-1000:])
    if not found.claims:
        found.check_loaded()
        raise UsageError(f"{labs} holds no claims.", "They belong in LAB/test_*.py under it.")
    return found


def needs_of_claims(settings: Settings) -> set[str]:
    """None for a course that has neither labs nor pages."""
    course = load(settings.course)
    if not (settings.labs or collection.has_claims(course.labs) or course.own.says.pages):
        return set()
    (found := read(settings)).check_loaded()
    return {need for claim in found.claims for need in claim.all_needs}


@contextmanager
def _forgetting_modules_of(labs: Path) -> Iterator[None]:
    """A run imports them anew. pytest would take one that failed half-way for a sound one."""
    before = set(sys.modules)
    try:
        yield
    finally:
        # All are found before any goes, since a package's path is looked up in its parent.
        for name in [name for name in set(sys.modules) - before if _is_from(labs, name)]:
            del sys.modules[name]


def _is_from(labs: Path, name: str) -> bool:
    module = vars(sys.modules[name])
    places = [Path(place) for place in (module.get("__file__") or "", *module.get("__path__", []))]
    within = [place.relative_to(labs) for place in places if place.is_relative_to(labs)]
    return any("site-packages" not in place.parts for place in within)

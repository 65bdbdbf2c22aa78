"""Finds a course's pages, and plans each after the page that it continues."""

import copy
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from kindlab.claims.claim import Claim
from kindlab.course.course import Course
from kindlab.course.image_names import short_name
from kindlab.course.needs import IMAGE_IF_ANY, PINNED_IMAGES, TERMINAL, named
from kindlab.course.schema import ChartPin
from kindlab.errors import UsageError, suggest
from kindlab.pages.patterns import matching, pages_at
from kindlab.pages.plan.addresses import IP, Reach, host_of, is_outside
from kindlab.pages.plan.feasibility import State
from kindlab.pages.plan.model import Action, Page, Step
from kindlab.pages.plan.neighbours import Download, files_beside
from kindlab.pages.plan.planner import Planner
from kindlab.pages.read import killercoda, markdown
from kindlab.pages.read.directives import Directive, directive_in
from kindlab.pages.read.page_file import SUFFIXES, PageFile
from kindlab.pages.read.site import Site
from kindlab.resources import BUILT_IN_COURSE
from kindlab.supply.pins import Pins

_LONGEST_SEQUENCE = 100
_SECONDS_A_PAGE = 600


class Library:
    def __init__(self, course: Course) -> None:
        self._course, says = course, course.own.says
        self._reach = Reach(says.urls, says.hosts)
        self._before = {
            Path(page): Path(before) for pages in says.sequences for before, page in pairwise(pages)
        }
        self._planned: dict[Path, tuple[Page, State]] = {}
        self._beside: dict[Path, list[Download]] = {}  # by folder, which many pages may share

    @cached_property
    def listed(self) -> list[Path]:
        """Those that kindlab.toml names."""
        found: list[Path] = []
        for number, pattern in enumerate(self._course.own.says.pages):
            if not (pages := matching(self._course.root, pattern)):
                fix = 'Give a pattern such as "docs/**/*.md", from the folder of this file.'
                raise self._course.own.file.wrong(["pages", number], "matches no page", fix)
            found += pages
        return list(filter(self._is_wanted, dict.fromkeys(found)))

    def at(self, name: str) -> list[Path]:
        """The page of that path or id, or those in that folder."""
        if os.path.exists(path := Path(name).expanduser()):  # noqa: PTH110 (which never raises)
            return self._wanted_of(list(pages_at(path)))
        in_the_course = self._course.root / name
        found = pages_at(in_the_course) if os.path.exists(in_the_course) else ()  # noqa: PTH110
        return self._wanted_of(list(filter(self._is_own, found)))

    def require(self, name: str) -> list[Path]:
        if found := self.at(name):
            return found
        if os.path.exists(name):  # noqa: PTH110
            fix = f"A page's name ends in {', '.join(SUFFIXES)}."
            raise UsageError(f"{name} is no page, and holds none.", fix)
        folder = Path(name).parent
        hint = suggest(name, map(str, folder.glob("*.md*"))) if os.path.isdir(folder) else ""  # noqa: PTH112
        raise UsageError(
            f"There is no page {name}.", hint if hint.endswith("?") else "Check the path."
        )

    def id_of(self, path: Path) -> str:
        root = self._course.root if self._is_own(path) else Path.cwd()
        return os.path.relpath(path, root)

    def plan(self, path: Path, waiting: tuple[Path, ...] = ()) -> Page:
        if path not in self._planned:
            self._planned[path] = self._plan(PageFile(path, self.id_of(path)), (*waiting, path))
        return self._planned[path][0]

    def claim(self, page: Page) -> Claim:
        """Its needs are also those of the pages that run before it."""
        sequence = page.sequence
        needs = [need for each in sequence for need in each.needs]
        images = {image for each in sequence for image in each.images} - page.missing_images
        has_work = any(step.action == Action.RUN for step in page.steps)
        unsaid = [TERMINAL]
        if self._is_own(page.file.path):
            # A stand-in of the same name would take the pinned image's place for every claim.
            met = self._course.needs.with_implied([*needs, TERMINAL])
            pinned = {
                short_name(p.image) for p in self._pins.images.values() if p.loaded_for in met
            }
            images = {image for image in images if short_name(image) not in pinned}
            unsaid.append(PINNED_IMAGES)
        unsaid += (f"{IMAGE_IF_ANY}:{image}" for image in images)
        extra = sum(step.time_limit or 0 for each in sequence for step in each.steps)
        return Claim(
            page.id,
            "The page's commands run, and print what it shows.",
            section=page.title,
            needs=tuple(dict.fromkeys(needs)),
            alone=has_work,
            time_limit=extra + _SECONDS_A_PAGE if extra else None,
            file=str(page.file.path),
            line=1,
            implied=tuple(
                sorted(self._course.needs.with_implied([*needs, *unsaid] if has_work else []))
            ),
        )

    @cached_property
    def _pins(self) -> Pins:
        """As the course has them, since those are the versions that its pages type."""
        return Pins(course=self._course)

    @cached_property
    def _excluded(self) -> set[Path]:
        patterns = self._course.own.says.exclude
        return {page for pattern in patterns for page in matching(self._course.root, pattern)}

    def _is_wanted(self, path: Path) -> bool:
        """A page that cannot be read stays, so that the run tells of it."""
        if path in self._excluded:
            return False
        programs = self._course.own.says.pages_with
        try:
            return not programs or self.plan(path).calls_any_of(programs)
        except UsageError:
            return True

    def _wanted_of(self, asked: list[Path]) -> list[Path]:
        """Whoever asks only for pages that the course leaves out must mean them."""
        return list(filter(self._is_wanted, asked)) or asked

    def _is_own(self, path: Path) -> bool:
        """The built-in course also serves anybody's pages, and has only those that it lists."""
        if self._course.own.file.path == BUILT_IN_COURSE:
            return path in self.listed
        return path.is_relative_to(self._course.root)

    def _charts(self, page: Page) -> dict[str, ChartPin]:
        """Those of its needs whose publishers have names, which the terminal can take."""
        needs = self._course.needs.with_implied(n for each in page.sequence for n in each.needs)
        pins = {name: self._pins.charts[name] for name in named("chart", needs)}
        return {
            name: replace(pin, name=pin.name or name)
            for name, pin in pins.items()
            if (hosts := [host_of(it) for it in (*pin.repositories, pin.url) if it])
            if all(is_outside(host) and not IP.fullmatch(host) for host in hosts)
        }

    def _plan(self, file: PageFile, waiting: tuple[Path, ...]) -> tuple[Page, State]:
        front_matter, body = markdown.split_front_matter(file.text)
        site = Site(file, front_matter)
        parsed = markdown.blocks(site.with_parameters(body), is_mdx=file.path.suffix == ".mdx")
        blocks = list(site.expanded(parsed))
        titles = re.findall(r"""^title *[:=] *["']?(.*?)["']? *$""", front_matter, re.MULTILINE)
        page, state = Page(file, "".join(titles[:1])), State()
        scenario = killercoda.place_of(file.path)
        before = self._before.get(file.path) or scenario.before
        reason = "Killercoda runs this script on its own node first."
        page.steps += (
            Step(1, script, Action.SKIP, reason, is_block=True, is_opaque=True)
            for script in scenario.scripts
        )
        for directive in _directives(blocks, file.id):
            if directive.name == "needs":
                page.needs += self._needs(directive, file)
            elif directive.name == "after":
                before = _page_before(directive, file)
        if before in waiting or len(waiting) > _LONGEST_SEQUENCE:
            cause = f"{file.id} comes after itself, or after more than {_LONGEST_SEQUENCE} pages."
            raise UsageError(cause, "Check its `after` comment, and `sequences` in kindlab.toml.")
        if before:
            page.after = self.plan(before, waiting)
            state = copy.deepcopy(self._planned[before][1])
        page.charts = self._charts(page)
        if (folder := file.path.parent) not in self._beside:
            self._beside[folder] = files_beside(file)
        Planner(page, blocks, state, self._reach).plan(self._beside[folder])
        return page, state

    def _needs(self, directive: Directive, file: PageFile) -> list[str]:
        for need in (needs := directive.value.replace(",", " ").split()):
            self._course.needs.check(need, f"{file.id}:{directive.line}: the page")
        return needs


def _directives(blocks: Iterable[markdown.Block], page: str) -> list[Directive]:
    comments = (block for block in blocks if isinstance(block, markdown.Comment))
    return [found for comment in comments if (found := directive_in(comment, page))]


def _page_before(directive: Directive, file: PageFile) -> Path:
    path = file.path.parent / directive.value
    if not (file.may_read(path) and path.suffix in SUFFIXES):
        cause = f"{file.id}:{directive.line}: there is no page {directive.value} in this course."
        raise UsageError(cause, "Give its path from this page's folder.")
    return path.resolve()

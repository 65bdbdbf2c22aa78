"""What kindlab.toml and kindlab-known.toml say of single pages, before the change and now."""

import os
from collections import Counter
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from kindlab.changes.change import Change, differing
from kindlab.course.course import Course
from kindlab.course.toml_file import Table
from kindlab.host.network import shown
from kindlab.pages import known
from kindlab.pages.patterns import matching
from kindlab.pages.plan.model import Page
from kindlab.resources import COURSE_FILE

KEYS = {"pages", "pages_with", "exclude", "sequences", "urls"}


class PageEntries:
    def __init__(self, change: Change, course: Course) -> None:
        self._change, self._root = change, course.root
        self._now = course.own.file.table
        self._before = change.table_before(course.own.file) or {}

    def why(self, page: Page) -> str:
        programs = _listed(self._before.get("pages_with"), str)
        was_passed_over = programs and not page.calls_any_of(programs)
        if page.file.path in self._newly_listed or (
            was_passed_over and self._differs("pages_with")
        ):
            return f"{COURSE_FILE} now lists it"
        if page.id in self._known_otherwise:
            return f"its entries in {known.FILE_NAME} have changed"
        for each in page.sequence:
            if os.path.relpath(each.file.path, self._root) in self._reordered:
                return f"its sequence in {COURSE_FILE} has changed"
            for address in sorted(differing(self._before.get("urls"), self._now.get("urls"))):
                if any(address in step.command for step in each.steps):
                    return f"{shown(address)} under [urls] has changed"
        return ""

    def _differs(self, *keys: str) -> bool:
        return not differing(self._before, self._now).isdisjoint(keys)

    @cached_property
    def _newly_listed(self) -> set[Path]:
        def matched(table: Table, key: str) -> set[Path]:
            patterns = _listed(table.get(key), str)
            return {page for pattern in patterns for page in matching(self._root, pattern)}

        if not self._differs("pages", "exclude"):
            return set()
        old, new = (
            matched(it, "pages") - matched(it, "exclude") for it in (self._before, self._now)
        )
        return new - old

    @cached_property
    def _reordered(self) -> set[str]:
        def earlier_pages(table: Table) -> dict[str, str]:
            return {
                page: before
                for pages in _listed(table.get("sequences"), list)
                for before, page in pairwise(map(os.path.normpath, _listed(pages, str)))
            }

        return differing(earlier_pages(self._before), earlier_pages(self._now))

    @cached_property
    def _known_otherwise(self) -> set[str]:
        if not self._change.at(path := self._root / known.FILE_NAME):
            return set()
        old = _listed((self._change.table_at_base(path) or {}).get("known"), dict)
        before = Counter((str(it.get("page")), str(it.get("fingerprint"))) for it in old)
        now = Counter((entry.page, entry.fingerprint) for entry in known.read(path))
        return {page for page, _ in (before - now) + (now - before)}


def _listed(value: object, kind: type) -> list[Any]:
    """Nothing has checked the earlier file, so it may hold anything."""
    return [it for it in value if isinstance(it, kind)] if isinstance(value, list) else []

"""Makes each page a test, and so a claim like any other."""

import argparse
import json
from collections.abc import Generator, Iterator
from pathlib import Path

import pytest

from kindlab.claims.claim import MARKER, Claim
from kindlab.course.course import load
from kindlab.errors import UsageError
from kindlab.pages.library import Library
from kindlab.pages.plan.model import Page
from kindlab.pages.read.page_file import SUFFIXES
from kindlab.plugin.collection import Refused, course_file
from kindlab.text.plain import printable

PAGE = pytest.StashKey[Page]()
_LIBRARY = pytest.StashKey[Library]()
_LISTED = pytest.StashKey[list[Path]]()
_NAME = "page"


def node_id(page_id: str) -> str:
    return f"{printable(page_id)}::{_NAME}"


def unreadable(path: Path, library: Library) -> Claim:
    """It takes the page's place and ends in `error`, so that the others still get verdicts."""
    return Claim(library.id_of(path), "The page can be read.", file=str(path), line=1)


class PageFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from kindlab.plugin.page_run import run_page  # which needs the whole plugin

        library, path = _library(self.config), self.path.parent.resolve() / self.path.name
        try:
            page = library.plan(path)
        except UsageError as error:
            refused = Refused.from_parent(self, name=_NAME)
            refused.reason = str(error)
            refused.add_marker(getattr(pytest.mark, MARKER).with_args(unreadable(path, library)))
            yield refused
            return
        item = PageItem.from_parent(self, name=_NAME, callobj=run_page)
        item.add_marker(getattr(pytest.mark, MARKER).with_args(library.claim(page)))
        item.stash[PAGE] = page
        yield item


class PageItem(pytest.Function):
    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.stash[PAGE].id


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kindlab")
    group.addoption("--kindlab-pages", type=Path, help=argparse.SUPPRESS)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> PageFile | None:
    """Under plain pytest: a page that is named, or that kindlab.toml lists."""
    config = parent.config
    if file_path.suffix not in SUFFIXES or config.getoption("kindlab_labs"):
        return None
    if _LISTED not in config.stash:
        try:
            config.stash[_LISTED] = _library(config).listed
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
    is_listed = file_path.parent.resolve() / file_path.name in config.stash[_LISTED]
    is_wanted = is_listed or parent.session.isinitpath(file_path)
    return PageFile.from_parent(parent, path=file_path) if is_wanted else None


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(
    session: pytest.Session, config: pytest.Config, items: list[pytest.Item]
) -> Generator[None, None, None]:
    """Those of `kindlab run`. Given their paths, pytest would run any conftest.py beside them."""
    chosen = config.getoption("kindlab_pages")
    for path in map(Path, json.loads(chosen.read_text()) if chosen else []):
        name = printable(_library(config).id_of(path))  # pytest stores it as UTF-8
        items += session.genitems(PageFile.from_parent(session, path=path, name=name, nodeid=name))
    return (yield)


def _library(config: pytest.Config) -> Library:
    if _LIBRARY not in config.stash:
        config.stash[_LIBRARY] = Library(load(course_file(config)))
    return config.stash[_LIBRARY]

"""Finds the claims, for `kindlab list`, `kindlab run` and plain pytest alike.

A file that cannot be loaded, or in which something looks like a claim and would not run, is
refused whole. One item takes its place and ends in `error`, so that it fails the run and the other
files still get their verdicts.
"""

import argparse
import ast
import re
import sys
import traceback
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest

from kindlab.claims import ids
from kindlab.claims.claim import DECLARED, MARKER, Claim
from kindlab.course.course import load
from kindlab.course.needs import Needs
from kindlab.errors import KindlabError, UsageError
from kindlab.settings import find_course

_FOUND = pytest.StashKey[dict[str, Claim]]()
_NEEDS = pytest.StashKey[Needs]()
_PASSED_OVER_BY_PYTEST = {"build", "dist"}
_HOW_TO_NAME = (
    "Give it a name of its own that starts with test_, in the file itself or in a class whose "
    "name starts with Test."
)


class Refused(pytest.Item):
    reason: str

    def setup(self) -> None:
        raise UsageError(self.reason)

    def runtest(self) -> None:
        raise NotImplementedError

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def claim_in(item: pytest.Item) -> Claim | None:
    declared = (mark.args[0] for mark in item.iter_markers(MARKER) if mark.args)
    return next((found for found in declared if isinstance(found, Claim)), None)


def has_claims(path: Path) -> bool:
    """By its text, since it may be unfit to import. A folder has them if a file in it does."""
    if path.is_dir():
        return any(map(has_claims, path.rglob("*.py")))
    try:
        return _is_source_of_claims(path.read_bytes())
    except OSError:
        return False


def course_file(config: pytest.Config) -> Path:
    """Under plain pytest, the one above the first path that was asked for."""
    asked = [config.invocation_params.dir / given.partition("::")[0] for given in config.args[:1]]
    return config.getoption("kindlab_course") or find_course(*asked)


def pytest_addoption(parser: pytest.Parser) -> None:
    # kindlab's own commands collect a labs folder, and leave out the tests that are not of labs.
    for option in ("--kindlab-labs", "--kindlab-course"):
        parser.getgroup("kindlab").addoption(option, type=Path, help=argparse.SUPPRESS)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARKER}: an experiment, as kindlab's @claim marks it")


@pytest.hookimpl(wrapper=True)
def pytest_collection(session: pytest.Session) -> Generator[None, object, object]:
    """kindlab writes nothing beside the labs, so their compiled form goes to its cache."""
    with pytest.MonkeyPatch.context() as patch:
        if session.config.getoption("kindlab_labs"):
            with suppress(OSError):
                patch.setattr(sys, "pycache_prefix", str(session.config.cache.mkdir("compiled")))
                patch.setattr(sys, "dont_write_bytecode", False)
        return (yield)


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    path, labs = collection_path, config.getoption("kindlab_labs")
    if path.name in _PASSED_OVER_BY_PYTEST and any(map(has_claims, path.glob("*.py"))):
        return False
    is_in_a_lab = labs and path.is_relative_to(labs) and labs not in {path, path.parent}
    if is_in_a_lab and (path.is_dir() or path.suffix == ".py") and not _is_of_a_lab(path, labs):
        return True
    return None


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(
    file_path: Path, parent: pytest.Collector
) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
    """Also a file of claims whose name pytest would pass over."""
    collectors = yield
    if not collectors and file_path.suffix == ".py" and _decorates(file_path):
        return [pytest.Module.from_parent(parent, path=file_path)]
    return collectors


@pytest.hookimpl(wrapper=True, trylast=True)  # inside --lf, which takes items out
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    labs = collector.config.getoption("kindlab_labs")
    try:
        report = yield
    except SystemExit as error:
        return _refusal(collector, _unloadable(collector, error))
    if not isinstance(collector, pytest.Module | pytest.Directory):
        return report
    if not report.passed:
        failure = report.call.excinfo.value
        is_ours = _is_of_a_lab(collector.path, labs)
        return _refusal(collector, _unloadable(collector, failure)) if is_ours else report
    if isinstance(collector, pytest.Module):
        found = collector.config.stash.setdefault(_FOUND, {})
        items = list(_items(report.result)) if _is_of_a_lab(collector.path, labs) else report.result
        tests = [item for item in items if isinstance(item, pytest.Function)]
        if problem := next(_problems(collector, tests, found), None):
            return _refusal(collector, problem)
        found |= {claim.id: claim for test in tests if (claim := claim_in(test))}
    return report


def pytest_itemcollected(item: pytest.Item) -> None:
    if (
        (claim := claim_in(item))
        and not claim.is_page
        and not _unknown_to_course(claim, item.config)
    ):
        mark = getattr(pytest.mark, MARKER).with_args(claim.within(_needs(item.config)))
        item.add_marker(mark, append=False)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> Generator[None, None, None]:
    """A claim that one file imports from another is collected twice, and is still one claim."""
    at_home_first = sorted(items, key=lambda item: _is_imported(item))
    first: dict[object, pytest.Item] = {}
    for item in at_home_first:
        first.setdefault(claim_in(item) or item, item)
    items[:] = [item for item in items if first[claim_in(item) or item] is item]
    return (yield)


def _needs(config: pytest.Config) -> Needs:
    if _NEEDS not in config.stash:
        try:
            config.stash[_NEEDS] = load(course_file(config)).needs
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
    return config.stash[_NEEDS]


def _unknown_to_course(claim: Claim, config: pytest.Config) -> str:
    try:
        claim.within(_needs(config))
    except UsageError as error:
        return str(error)
    return ""


def _is_imported(item: pytest.Item) -> bool:
    return bool((claim := claim_in(item)) and claim.file != str(item.path))


def _problems(
    module: pytest.Module, tests: list[pytest.Function], earlier: dict[str, Claim]
) -> Iterator[str]:
    collected = Counter(claim for test in tests if (claim := claim_in(test)))
    taken = dict(earlier)
    for claim in vars(module.obj).get(DECLARED, []):
        if claim not in collected:
            yield f"{_at(claim)}: the claim {claim.id} would never run.\n{_HOW_TO_NAME}"
    for test in tests:
        if not (claim := claim_in(test)):
            if "_experiment" in test.fixturenames:
                place = f"{test.path}:{(test.reportinfo()[1] or 0) + 1}"
                yield f"{place}: {test.name} uses kindlab's fixtures, but has no @claim.\nAdd one."
        elif collected[claim] > 1 and hasattr(test, "callspec"):
            yield f"{_at(claim)}: {claim.id} has parameters, but only one verdict.\nUse a loop."
        elif unknown := _unknown_to_course(claim, module.config):
            yield f"{_at(claim)}: {unknown}"
        elif test.get_closest_marker("xfail"):
            yield f"{_at(claim)}: {claim.id} is marked xfail.\nFor a wrong lesson, use Erratum."
        elif (other := taken.setdefault(claim.id, claim)) != claim:
            yield f"{_at(claim)}: {_at(other)} is the claim {claim.id} too.\nRename one."


def _items(nodes: Iterable[pytest.Item | pytest.Collector]) -> Iterator[pytest.Item]:
    for node in nodes:
        yield from _items(node.collect()) if isinstance(node, pytest.Collector) else [node]


def _at(claim: Claim) -> str:
    return f"{claim.file}:{claim.line}"


def _unloadable(collector: pytest.Collector, failure: BaseException) -> str:
    while failure.__cause__ and type(failure).__module__.startswith("_pytest"):
        failure = failure.__cause__
    lab = collector.path if collector.path.is_dir() else collector.path.parent
    frames = traceback.extract_tb(failure.__traceback__)
    places = [f"{f.filename}:{f.lineno}" for f in frames if Path(f.filename).is_relative_to(lab)]
    if isinstance(failure, SyntaxError):
        return f"{failure.filename}:{failure.lineno}: SyntaxError: {failure.msg}"
    said = failure if isinstance(failure, KindlabError) else f"{type(failure).__name__}: {failure}"
    return f"{places[-1] if places else collector.path}: {said}"


def _refusal(collector: pytest.Collector, problem: str) -> pytest.CollectReport:
    file = collector.path / "conftest.py" if collector.path.is_dir() else collector.path
    item = Refused.from_parent(collector, name="refused")
    item.reason = f"Cannot load {problem}"
    stand_in = f"{ids.made_of(file.parent, '')}{file.name}"
    claim = Claim(stand_in, f"The claims of {file.name} can be loaded.", file=str(file))
    item.add_marker(getattr(pytest.mark, MARKER).with_args(claim))
    return pytest.CollectReport(collector.nodeid, "passed", None, [item])


def _is_of_a_lab(path: Path, labs: Path | None) -> bool:
    is_labs_own = path.parent.parent == labs and path.match("test_*.py")
    return is_labs_own or has_claims(path)


@cache  # parsing is slow, and each file is asked about several times
def _is_source_of_claims(source: bytes) -> bool:
    if b"kindlab" not in source or not re.search(rb"claim|import[\s\\]*\*", source):
        return False
    try:
        return any(map(_brings_in_claim, ast.walk(ast.parse(source))))
    except (SyntaxError, ValueError):
        return b"claim" in source


def _brings_in_claim(node: ast.AST) -> bool:
    if isinstance(node, ast.ImportFrom) and node.module == "kindlab":
        return any(name.name in {"claim", "*"} for name in node.names)
    return isinstance(node, ast.Attribute) and ast.unparse(node) == "kindlab.claim"


def _decorates(file: Path) -> bool:
    return has_claims(file) and any(
        line.lstrip().startswith(b"@") and b"claim(" in line
        for line in file.read_bytes().splitlines()
    )

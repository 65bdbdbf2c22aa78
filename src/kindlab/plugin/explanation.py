"""Says what failed and where, in words that hold no secret."""

from pathlib import Path
from typing import Any

import pytest

from kindlab.drive.comparison import difference, shown
from kindlab.drive.failures import Mismatch
from kindlab.errors import KindlabError, suggest
from kindlab.report.model import Result
from kindlab.text.redaction import redacted

_last_comparison: list[tuple[str, Any, Any]] = []
_REASON_LENGTH = 8000


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_logstart() -> None:
    _last_comparison.clear()


def pytest_assertrepr_compare(op: str, left: Any, right: Any) -> None:
    """Experiments put what they saw on the left, except for `in`."""
    _last_comparison[:] = [(op, left, right)]


def lab_frames(item: pytest.Item, failure: pytest.ExceptionInfo[BaseException]) -> list[Any]:
    folders = {item.path.parent, item.path.parent.parent}  # the second for a shared conftest.py
    return [entry for entry in failure.traceback if Path(entry.path).parent in folders]


def describe(
    item: pytest.Item, failure: pytest.ExceptionInfo[BaseException], result: Result
) -> list[str]:
    """Fills in what failed and where. Returns the lab's statements that were under way."""
    frames = lab_frames(item, failure) or [failure.traceback[-1]]
    statements = [str(entry.statement.deindent()).strip() for entry in frames]
    result.location = "\n".join(
        f"{entry.path}:{entry.lineno + 1}\n{statement}"
        for entry, statement in zip(frames, statements, strict=True)
    )
    error = failure.value
    result.reason = reason_for(error)
    if isinstance(error, Mismatch):
        result.reason, result.expected = error.what, error.expected
        result.seen, result.diff = error.seen, error.diff
    elif type(error) is AssertionError and _last_comparison:
        result.reason = result.reason.partition("\n")[0]
        _compare(*_last_comparison[0], result)
    return statements


def reason_for(error: BaseException) -> str:
    text = str(error)
    if isinstance(error, pytest.FixtureLookupError):
        hint = suggest(error.argname or "", _known_fixtures(error))
        text = f"There is no fixture called {error.argname!r}. {hint}"
    elif type(error) is AssertionError:
        text = _without_shortened_values(text)
    elif not isinstance(error, KindlabError | AssertionError | pytest.fail.Exception):
        text = f"{type(error).__name__}: {error}"
    return redacted(text, _REASON_LENGTH)


def _known_fixtures(error: pytest.FixtureLookupError) -> list[str]:
    """pytest lists them only in its message."""
    listed = error.formatrepr().errorstring.partition("available fixtures: ")[2]
    return [name for name in listed.partition("\n")[0].split(", ") if not name.startswith("_")]


def _without_shortened_values(text: str) -> str:
    """pytest cuts values in the middle, and what is left of a secret can no longer be told."""
    lines = text.splitlines()
    first = next((n for n, line in enumerate(lines) if line.startswith("assert ")), len(lines))
    is_whole = first < len(lines) and "..." not in lines[first]
    own = lines[first:] if is_whole else ["An assertion failed."]
    return "\n".join(lines[:first] or [line for line in own if "..." not in line])


def _compare(op: str, left: Any, right: Any, result: Result) -> None:
    if op in {"in", "not in"} and not isinstance(right, set):
        result.expected = f"something {'containing' if op == 'in' else 'without'} {shown(left)}"
        result.seen = shown(right)
    else:
        result.expected, result.seen = f"{op} {shown(right)}".removeprefix("== "), shown(left)
        result.diff = difference(right, left) if op == "==" else None

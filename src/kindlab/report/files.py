"""A report's folder: reading it, and writing it in every format."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from kindlab.errors import UsageError
from kindlab.host.files import replace
from kindlab.report import as_json, as_markdown, html, junit
from kindlab.report.model import FILE_NAME, FORMAT, Report
from kindlab.report.redaction import redacted

_GIVE_A_REPORT = f"Give the folder that `kindlab run --report` wrote, or its {FILE_NAME}."
_FORMATS: dict[str, Callable[[Sequence[Report]], str]] = {
    FILE_NAME: as_json.render,
    "junit.xml": junit.render,
    "report.md": as_markdown.render,
    "report.html": html.render,
}


def located(path: Path) -> Path:
    return path / FILE_NAME if path.is_dir() else path


def read(path: Path) -> list[Report]:
    """The cells of a report, single or merged, given as its folder or its report.json."""
    path = located(path)
    content = _parsed(path)
    if not isinstance(content, dict) or type(content.get("format")) is not int:
        raise UsageError(
            f'{path} is not a kindlab report: it has no whole number under "format".',
            _GIVE_A_REPORT,
        )
    if content["format"] != FORMAT:
        raise UsageError(
            f"{path} has format {content['format']}, and this kindlab reads format {FORMAT}.",
            "Upgrade kindlab." if content["format"] > FORMAT else _GIVE_A_REPORT,
        )
    try:
        return redacted(as_json.cells_in(content))
    except (as_json.Malformed, RecursionError) as problem:
        raise UsageError(f"{path} is not a sound report: {problem}.", _GIVE_A_REPORT) from None


def write(cells: Sequence[Report], folder: Path) -> Path:
    """Returns the path of report.json."""
    safe = redacted(list(cells))
    folder.mkdir(parents=True, exist_ok=True)
    for name, render in _FORMATS.items():
        replace(folder / name, render(safe))
    return folder / FILE_NAME


@contextmanager
def set_aside(folder: Path | None, junit_file: Path | None) -> Iterator[None]:
    """Keeps an earlier run's files from passing for this one's, however this one ends."""
    paths = [*(folder / name for name in _FORMATS if folder), *filter(None, [junit_file])]
    moved = {}
    for path in paths:
        with suppress(OSError):  # what cannot be moved cannot be written either, and that is told
            if path.is_file() and not path.is_symlink():
                moved[path] = path.replace(f"{path}.earlier")
    try:
        yield
    except UsageError:  # the run does not count
        for path, earlier in moved.items():
            if not path.exists():
                earlier.replace(path)
        raise
    finally:
        for path in filter(os.path.isfile, paths):
            Path(f"{path}.earlier").unlink(missing_ok=True)


def _parsed(path: Path) -> object:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.", _GIVE_A_REPORT) from None
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as problem:
        if data.lstrip()[:1] in {b"{", b""}:
            raise UsageError(
                f"{path} is cut off or damaged ({problem if data else 'it is empty'}).",
                "Copy it again, or repeat the run that wrote it.",
            ) from None
        raise UsageError(f"{path} is not JSON, so not a kindlab report.", _GIVE_A_REPORT) from None


def whereabouts(written: Path) -> str:
    return f"Report: {written.with_suffix('.html')}, with JSON, JUnit and Markdown beside it"


def make_folder(folder: Path, flag: str = "--report") -> None:
    """Ahead of a run, so that its results do not turn out to have nowhere to go."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"Cannot make the {flag} folder {folder}: {error.strerror}."
        raise UsageError(cause, "Choose another.") from None

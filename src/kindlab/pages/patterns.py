"""The pages that a path or a pattern of kindlab.toml stands for."""

from collections.abc import Iterator
from pathlib import Path

from kindlab.pages.plan.neighbours import files_under, is_passed_over
from kindlab.pages.read.page_file import SUFFIXES


def pages_at(path: Path) -> Iterator[Path]:
    """A link keeps its own name, so that the files beside it are found."""
    for found in files_under(path):
        if found.suffix.lower() in SUFFIXES:
            yield found.parent.resolve() / found.name


def matching(root: Path, pattern: str) -> list[Path]:
    """As in a folder, a wildcard does not lead into node_modules or a hidden folder."""
    is_relative = pattern.strip("./") and not Path(pattern).is_absolute()
    try:
        matched = sorted(root.glob(pattern)) if is_relative else []
    except ValueError:
        return []
    named = set(Path(pattern).parts)
    return [
        page
        for path in matched
        if not any(map(is_passed_over, set(path.relative_to(root).parent.parts) - named))
        for page in pages_at(path)
    ]

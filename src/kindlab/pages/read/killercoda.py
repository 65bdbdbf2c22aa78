"""What a Killercoda scenario's index.json says of one of its pages."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Place:
    before: Path | None = None
    scripts: tuple[str, ...] = ()  # which the platform runs on its node before it shows the page


def sources_of(page: Path) -> list[Path]:
    """Where its scenario's index may be."""
    return [folder / "index.json" for folder in page.parents[:2]]


def place_of(page: Path) -> Place:
    for index in sources_of(page):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            details = json.loads(index.read_bytes())["details"]
            parts = [details.get("intro", {}), *details["steps"], details.get("finish", {})]
            return _among(page, index.parent, parts)
    return Place()


def _among(page: Path, folder: Path, parts: list[dict[str, str]]) -> Place:
    before, scripts = None, list[str]()
    for part in parts:
        scripts += [str(part[key]) for key in ("background", "foreground") if key in part]
        path = (folder / part.get("text", "")).resolve()
        if path == page:
            return Place(before, tuple(scripts))
        if path.is_relative_to(folder) and path.suffix == ".md" and path.is_file():
            before, scripts = path, []
    return Place()

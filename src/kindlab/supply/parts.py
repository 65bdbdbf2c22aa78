"""The things that a source supplies."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Substitution:
    """Something that differs from the pins, and so belongs in every report."""

    what: str
    pinned: str
    used: str
    why: str


@dataclass(frozen=True)
class Tool:
    path: Path
    version: str

    def link_as(self, link: Path) -> None:
        """Puts it in a folder for PATH. Helm takes the link's name as its field manager."""
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(self.path)


@dataclass(frozen=True)
class Image:
    """An archive of one image for one platform, under a name of kindlab's own."""

    archive: Path
    name: str


@dataclass(frozen=True)
class Node:
    image: Image
    kind_config: Path
    version: str


@dataclass(frozen=True)
class Chart:
    archive: Path
    version: str
    app_version: str
    is_pinned: bool

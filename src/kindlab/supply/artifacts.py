"""The things that a source supplies."""

import re
from dataclasses import dataclass
from pathlib import Path

from kindlab.errors import EnvironmentFailure
from kindlab.host import process
from kindlab.text.plain import shortened

_ASK_VERSION = {
    "helm": ["version", "--short"],
    "kubectl": ["version", "--client"],
    "kind": ["version"],
}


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

    def own_version(self, program: str) -> str:
        """What it says of itself, which a pin or a package's name may belie."""
        answer = process.run([self.path, *_ASK_VERSION[program]], env={}, timeout=60)
        # conda-forge's older builds of Helm leave out the patch, as in v3.14+unreleased.
        if answer.stdout.startswith(f"v{self.version.rpartition('.')[0]}+"):
            return self.version
        return version_in(answer.stdout, str(self.path))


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


def version_in(said: str, who: str) -> str:
    if not (found := re.search(r"\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?", said)):
        raise EnvironmentFailure(f"{who} does not say its version, but {shortened(said, 80)!r}.")
    return found[0]

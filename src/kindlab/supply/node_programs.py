"""Takes programs out of a node image, whichever source it came from.

The control plane's programs are in images within that image. An assembled node keeps those as
archives, and kind's keeps their layers in containerd's store.
"""

import re
import shutil
import tarfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from kindlab.errors import EnvironmentFailure
from kindlab.supply.artifacts import Image

_ARCHIVE = re.compile(r"blobs/sha256/\w+$|\.tar$")
_PROGRAM = re.compile(r"(?:\./)?usr/(?:local/)?bin/([^/]+)")


def extract(node: Image, names: Collection[str], folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    with node.archive.open("rb") as archive:
        for name, content in _programs(archive):
            if name in names:
                found[name] = folder / name
                with found[name].open("wb") as file:
                    shutil.copyfileobj(content, file)
            if len(found) == len(names):
                return found
    missing = ", ".join(sorted(set(names) - set(found)))
    raise EnvironmentFailure(
        f"The node image {node.name} holds no {missing}.", "Choose another with --kubernetes."
    )


def _programs(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    # A blob that is no archive is an image's manifest or configuration.
    with suppress(tarfile.ReadError), tarfile.open(fileobj=stream, mode="r:*") as archive:
        for member in archive:
            if member.isfile() and (content := archive.extractfile(member)):
                if program := _PROGRAM.fullmatch(member.name):
                    yield program[1], content
                elif _ARCHIVE.search(member.name):
                    yield from _programs(content)

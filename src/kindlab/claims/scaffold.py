"""Writes a new lab from manifests/new-lab/, which is itself a lab called my-lab."""

import re
import sys
from contextlib import ExitStack
from importlib.metadata import packages_distributions
from pathlib import Path

from kindlab.errors import UsageError
from kindlab.resources import MANIFESTS

_TEMPLATE = MANIFESTS / "new-lab"


def write(lab: str, labs: Path) -> list[Path]:
    """Returns the files written. If one cannot be, none stays."""
    _check_name(lab)
    if (labs / ".git").exists():
        raise UsageError(
            f"{labs} is a repository's root, and a lab's files go beside its labs folder.",
            f"Use a folder inside it: --labs {labs / 'labs'}",
        )
    parts = {"lab": labs / lab, "files": labs.parent / "manifests" / lab}
    # Ids spell an underscore as a hyphen, so that folder would be the same lab.
    for taken in (*parts.values(), labs / lab.replace("-", "_")):
        if taken.exists() or taken.is_symlink():
            raise UsageError(f"{taken} exists. Nothing was written.", "Choose another name.")
    if not any(labs.glob("[!.]*")):  # a course that is under way has its own pytest settings
        parts["course"] = labs
    files = {
        folder / name.replace("my_lab", lab.replace("-", "_")): text
        for part, folder in parts.items()
        for name, text in _texts(_TEMPLATE / part).items()
    }
    with ExitStack() as undo:
        for path, text in files.items():
            _create(path, text.replace("my-lab", lab), undo)
        undo.pop_all()
    return list(files)


def _texts(part: Path) -> dict[str, str]:
    """By relative path. An installer may have compiled the template's modules."""
    sources = [file for file in sorted(part.rglob("*.*")) if file.parent.name != "__pycache__"]
    return {str(source.relative_to(part)): source.read_text() for source in sources}


def _check_name(lab: str) -> None:
    if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?", lab):
        raise UsageError(
            f"{lab!r} cannot name a lab.",
            "Use at most 40 lower-case letters, digits and inner hyphens, such as config-maps.",
        )
    if lab in sys.stdlib_module_names or ("-" not in lab and lab in packages_distributions()):
        raise UsageError(
            f"{lab} is also a Python module, which pytest would confuse with the lab.",
            f"Choose another name, such as {lab}-basics.",
        )


def _create(path: Path, text: str, undo: ExitStack) -> None:
    try:
        for folder in reversed(path.parents):
            if not folder.is_dir():
                folder.mkdir()
                undo.callback(folder.rmdir)
        with path.open("x", encoding="utf-8") as file:
            undo.callback(path.unlink)
            file.write(text)
    except OSError as error:
        raise UsageError(
            f"Cannot create {error.filename or path}: {error.strerror}. Nothing was written.",
            "Name a folder that you can write to with --labs.",
        ) from None

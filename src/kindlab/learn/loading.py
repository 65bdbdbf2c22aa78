"""Imports the labs' files of tasks, without pytest, whose start would slow every command down."""

import importlib
import sys
import traceback
from collections.abc import Collection
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType

from kindlab.claims import ids
from kindlab.errors import KindlabError, UsageError

_PACKAGE = "_kindlab_labs"


def modules(labs: Path, pattern: str, only: Collection[str]) -> list[ModuleType]:
    """Of `only` those labs if all of them exist, so that a slip in another is in nobody's way."""
    files = {file: ids.lab_of(ids.made_of(file.parent, "")) for file in sorted(labs.glob(pattern))}
    is_narrowed = only and set(only) <= set(files.values())
    _add_package(_PACKAGE, labs)
    writes, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # nothing beside the labs
    try:
        with redirect_stdout(sys.stderr):  # which may be for JSON alone
            return [_imported(file) for file in files if files[file] in only or not is_narrowed]
    finally:
        sys.dont_write_bytecode = writes
        for name in [name for name in sys.modules if name.startswith(_PACKAGE)]:
            del sys.modules[name]


def place_of(error: BaseException, folder: Path) -> str:
    """The file and line at which the lab's own code raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [f"{f.filename}:{f.lineno}" for f in frames if Path(f.filename).is_relative_to(folder)]
    return own[-1] if own else ""


def _add_package(name: str, folder: Path) -> None:
    sys.modules.setdefault(name, ModuleType(name)).__path__ = [str(folder)]


def _imported(file: Path) -> ModuleType:
    package = f"{_PACKAGE}.{file.parent.name.replace('.', '_')}"
    if "." in file.parent.name:  # Python would take it for two folders
        _add_package(package, file.parent)
    try:
        return importlib.import_module(f"{package}.{file.stem}")
    except Exception as error:
        said = error if isinstance(error, KindlabError) else f"{type(error).__name__}: {error}"
        raise UsageError(f"Cannot load {place_of(error, file.parent) or file}: {said}") from None

"""Imports the labs' files of tasks, without pytest, whose start would slow every command down."""

import importlib
import inspect
import sys
import traceback
from collections.abc import Callable, Collection
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from kindlab.claims import ids
from kindlab.errors import KindlabError, UsageError, suggest

_PACKAGE = "_kindlab_labs"
_TASKS = "tasks"


@dataclass
class Modules:
    ordered: list[ModuleType] = field(default_factory=list)
    helpers: list[ModuleType] = field(default_factory=list)  # in a tasks package, not in its ORDER


def modules(labs: Path, only: Collection[str]) -> Modules:
    """Of `only` those labs if all of them exist, so that a slip in another is in nobody's way."""
    packages = [file.parent for file in labs.glob(f"*/{_TASKS}/__init__.py")]
    paths = sorted([*packages, *labs.glob(f"*/{_TASKS}*.py")])
    lab_of = {path: ids.lab_of(ids.made_of(path.parent, "")) for path in paths}
    if only and set(only) <= set(lab_of.values()):
        paths = [path for path in paths if lab_of[path] in only]
    found = Modules()
    _add_package(_PACKAGE, labs)
    writes, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # nothing beside the labs
    try:
        with redirect_stdout(sys.stderr):  # which may be for JSON alone
            for path in paths:
                if path in packages:
                    _load_package(path, found)
                else:
                    found.ordered.append(_imported(path.parent, path))
        return found
    finally:
        sys.dont_write_bytecode = writes
        for name in [name for name in sys.modules if name.startswith(_PACKAGE)]:
            del sys.modules[name]


def lab_folder(function: Callable[..., object]) -> Path:
    """The folder of its file, or of the tasks package that holds the file."""
    # By the module's name, since a lab may itself be called tasks.
    package = (function.__globals__.get("__package__") or "").split(".")
    is_in_package = package[0] == _PACKAGE and package[2:3] == [_TASKS]
    return Path(inspect.getfile(function)).parents[len(package) - 2 if is_in_package else 0]


def place_of(error: BaseException, folder: Path) -> str:
    """The file and line at which the lab's own code raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [f"{f.filename}:{f.lineno}" for f in frames if Path(f.filename).is_relative_to(folder)]
    return own[-1] if own else ""


def _add_package(name: str, folder: Path) -> None:
    sys.modules.setdefault(name, ModuleType(name)).__path__ = [str(folder)]


def _load_package(folder: Path, found: Modules) -> None:
    if (hidden := folder.with_suffix(".py")).exists():
        raise UsageError(
            f"{folder} hides {hidden}.", "Move that file into it, and add it to ORDER."
        )
    package = _imported(folder.parent, folder)
    files = {file.stem: file for file in sorted(folder.glob("[!.]*.py")) if file.stem != "__init__"}
    order = vars(package).get("ORDER", [])
    if not isinstance(order, list | tuple) or not all(isinstance(name, str) for name in order):
        raise UsageError(
            f"{package.__file__}: ORDER must list the names of modules.",
            'For example: ORDER = ["basics", "exercises"]',
        )
    for name in order:
        if name not in files:
            raise UsageError(
                f"{package.__file__}: ORDER names {name!r}, but there is no {name}.py beside it.",
                suggest(name, files) if files else "Write it, or remove the name.",
            )
    found.ordered += [package, *(_imported(folder.parent, files[name]) for name in order)]
    found.helpers += [_imported(folder.parent, files[name]) for name in files if name not in order]


def _imported(lab: Path, path: Path) -> ModuleType:
    package = f"{_PACKAGE}.{lab.name.replace('.', '_')}"
    if "." in lab.name:  # Python would take it for two folders
        _add_package(package, lab)
    try:
        return importlib.import_module(
            ".".join([package, *path.relative_to(lab).with_suffix("").parts])
        )
    except Exception as error:
        said = error if isinstance(error, KindlabError) else f"{type(error).__name__}: {error}"
        raise UsageError(f"Cannot load {place_of(error, lab) or path}: {said}") from None

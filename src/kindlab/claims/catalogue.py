"""Lists the claims of a labs folder without running pytest, to check ids before a long set-up."""

import importlib
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from kindlab.claims.claim import Claim, claim_of
from kindlab.errors import UsageError, suggest

_PACKAGE = "_kindlab_catalogue"


@dataclass(frozen=True)
class Entry:
    claim: Claim
    file: Path
    function: str


def read(labs: Path) -> list[Entry]:
    entries = [
        Entry(found, file, name)
        for file, module in modules(labs, "*/test_*.py").items()
        for name, value in vars(module).items()
        if (found := claim_of(value))
    ]
    if not entries:
        raise UsageError(f"{labs} holds no claims.", "They belong in LAB/test_*.py under it.")
    return entries


def select(entries: Sequence[Entry], wanted: Collection[str]) -> list[Entry]:
    """The entries of the given labs and claims, or all of them."""
    ids = [entry.claim.id for entry in entries]
    chosen = set(matching(ids, wanted, "claim", "`kindlab list` shows them all."))
    return [entry for entry in entries if entry.claim.id in chosen]


def matching(ids: Collection[str], wanted: Collection[str], noun: str, listing: str) -> list[str]:
    """The LAB/NAME ids that are wanted, by themselves or by their lab. None wanted means all."""
    known = {name for each in ids for name in (each, each.partition("/")[0])}
    names = {name.rstrip("/") for name in wanted}
    for name in sorted(names - known):
        whole = [each for each in ids if each.endswith(f"/{name}")]
        hint = f"Did you mean {whole[0]}?" if whole else suggest(name, known)
        fix = hint if hint.endswith("?") else listing
        raise UsageError(f"There is no lab or {noun} called {name!r}.", fix)
    return [each for each in ids if not names or {each, each.partition("/")[0]} & names]


def modules(labs: Path, pattern: str) -> dict[Path, ModuleType]:
    # A package of its own, apart from the modules that pytest will import and rewrite.
    sys.modules[_PACKAGE] = package = ModuleType(_PACKAGE)
    package.__path__ = [str(labs)]
    writes, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # nothing beside the labs
    try:
        return {file: _imported(file) for file in sorted(labs.glob(pattern))}
    finally:
        sys.dont_write_bytecode = writes
        for name in [name for name in sys.modules if name.startswith(_PACKAGE)]:
            del sys.modules[name]


def _imported(file: Path) -> ModuleType:
    try:
        return importlib.import_module(f"{_PACKAGE}.{file.parent.name}.{file.stem}")
    except Exception as error:
        raise UsageError(f"Cannot load {file}: {type(error).__name__}: {error}") from None

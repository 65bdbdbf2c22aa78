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
    # A package of its own, apart from the modules that pytest will import and rewrite.
    sys.modules[_PACKAGE] = package = ModuleType(_PACKAGE)
    package.__path__ = [str(labs)]
    try:
        entries = [entry for file in sorted(labs.glob("*/test_*.py")) for entry in _read(file)]
    finally:
        for name in [name for name in sys.modules if name.startswith(_PACKAGE)]:
            del sys.modules[name]
    if not entries:
        raise UsageError(f"{labs} holds no claims.", "They belong in LAB/test_*.py under it.")
    return entries


def select(entries: Sequence[Entry], wanted: Collection[str]) -> list[Entry]:
    """The entries of the given labs and claims, or all of them."""
    known = {name for entry in entries for name in (entry.claim.id, entry.claim.lab)}
    names = [name.rstrip("/") for name in wanted]
    for name in names:
        if name not in known:
            whole = [claim_id for claim_id in sorted(known) if claim_id.endswith(f"/{name}")]
            hint = f"Did you mean {whole[0]}?" if whole else suggest(name, known)
            fix = hint if hint.endswith("?") else "`kindlab list` shows them all."
            raise UsageError(f"There is no lab or claim called {name!r}.", fix)
    return [e for e in entries if not names or e.claim.id in names or e.claim.lab in names]


def _read(file: Path) -> list[Entry]:
    try:
        module = importlib.import_module(f"{_PACKAGE}.{file.parent.name}.{file.stem}")
    except Exception as error:
        raise UsageError(f"Cannot load {file}: {type(error).__name__}: {error}") from None
    claims = {name: claim_of(value) for name, value in vars(module).items()}
    return [Entry(found, file, name) for name, found in claims.items() if found]

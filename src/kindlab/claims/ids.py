"""Ids of the form LAB/NAME, which claims and tasks have, and choosing among them."""

from collections.abc import Collection, Iterable
from pathlib import Path

from kindlab.errors import UsageError, suggest

PAGE_SUFFIXES = (".md", ".mdx", ".markdown")  # a page's id is its path


def made_of(folder: Path, name: str) -> str:
    return f"{folder.name}/{name}".replace("_", "-")


def lab_of(whole: str) -> str:
    return whole.partition("/")[0]


def name_of(whole: str) -> str:
    return whole.partition("/")[2] or whole


def is_among(whole: str, labs_and_ids: Iterable[str]) -> bool:
    return not {whole, lab_of(whole)}.isdisjoint(name.rstrip("/") for name in labs_and_ids)


def check_known(wanted: Iterable[str], ids: Collection[str], noun: str, listing: str) -> None:
    known = {name for each in ids for name in (each, lab_of(each))}
    for name in sorted({name.rstrip("/") for name in wanted} - known):
        whole = [each for each in ids if name_of(each) == name]
        hint = f"Did you mean {whole[0]}?" if whole else suggest(name, known)
        fix = hint if hint.endswith("?") else listing
        raise UsageError(f"There is no lab or {noun} called {name!r}.", fix)

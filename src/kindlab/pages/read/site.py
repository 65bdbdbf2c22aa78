"""What a site generator would put into a page: parameters, included files and conditionals."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import yaml

from kindlab.pages.read.markdown import Block, Code, Wrapper
from kindlab.pages.read.page_file import MOST_BYTES, PageFile

_CONFIGS = [
    f"{folder}{name}.{suffix}"
    for folder in ("", "config/_default/")
    for name in ("hugo", "config")
    for suffix in ("toml", "yaml")
]
_PARAMETER = re.compile(r"""\{\{[<%] *param +"?([\w.-]+)"? *[>%]\}\}""")
_CONDITION = re.compile(r"\{\{[<%] *(/?)onlyWhen(Not)?\b([^%>]*)")
_INCLUDE = re.compile(
    r"""(?:\{\{[<%] *(?:readfile|code_sample|codenew|code)\b.*?file=|--8<-- +)["']([^"']+)["']"""
)


@dataclass
class Site:
    page: PageFile
    front_matter: str

    def with_parameters(self, body: str) -> str:
        def value(found: re.Match[str]) -> str:
            given = self._parameter(found[1])
            return (
                str(given) if isinstance(given, str | int) and "\n" not in str(given) else found[0]
            )

        return _PARAMETER.sub(value, body)

    def expanded(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Less what a conditional hides, and with the files that are included."""
        are_shown: list[bool] = []
        for block in blocks:
            text = block.text.strip()
            if isinstance(block, Wrapper) and (conditions := _CONDITION.findall(text)):
                for is_end, is_negated, modules in conditions:
                    enabled = str(self._parameter("enabledModule")).split()
                    is_met = set(re.findall(r"[\w-]+", modules)).isdisjoint(enabled) == bool(
                        is_negated
                    )
                    are_shown = are_shown[:-1] if is_end else [*are_shown, is_met]
            elif all(are_shown):
                found = isinstance(block, Wrapper | Code) and _INCLUDE.match(text)
                yield self._included(block, found[1]) if found else block

    def _included(self, block: Block, name: str) -> Block:
        for path in _places_of(name, self.page):
            with suppress(OSError):
                if self.page.may_read(path) and path.stat().st_size <= MOST_BYTES:
                    text = path.read_text("utf-8-sig", "replace")
                    return Code(block.line, text, path.suffix[1:], is_included=True)
        return block

    def _parameter(self, name: str) -> Any:
        for found in self._parameters:
            for key in name.lower().split("."):  # Hugo ignores their case
                table = found if isinstance(found, dict) else {}
                found = next((it for known, it in table.items() if str(known).lower() == key), None)
            if found is not None:
                return found
        return None

    @cached_property
    def _parameters(self) -> list[Any]:
        tables: list[Any] = [_table(self.front_matter[3:-3], self.front_matter.startswith("+"))]
        for file in (folder / name for folder in self.page.folders_upwards for name in _CONFIGS):
            if self.page.may_read(file) and file.is_file():
                text = file.read_text("utf-8-sig", "replace")
                tables.append(_table(text, file.suffix == ".toml").get("params"))
        return tables


def sources_of(page: PageFile) -> Iterator[Path]:
    """The other files that have a part in its text, or that would if they were there."""
    if _PARAMETER.search(page.text) or _CONDITION.search(page.text):
        yield from (folder / name for folder in page.folders_upwards for name in _CONFIGS)
    for name in _INCLUDE.findall(page.text):
        for path in _places_of(name, page):
            yield path
            if page.may_read(path):
                break


def _places_of(name: str, page: PageFile) -> Iterator[Path]:
    """Where an included file may be, the nearest first."""
    for folder in page.folders_upwards:
        yield from (folder / name.lstrip("/"), folder / "examples" / name.lstrip("/"))


@lru_cache(64)  # a site's pages share its configuration
def _table(text: str, is_toml: bool) -> dict[str, Any]:
    """Empty for one that cannot be read: a command that needs its values is then skipped."""
    with suppress(ValueError, yaml.YAMLError, RecursionError):
        if isinstance(table := tomllib.loads(text) if is_toml else yaml.safe_load(text), dict):
            return table
    return {}

"""Makes the pins for a release that was named in full. Each source has its own way to look.

What was found is noted in the cache. Later runs thus ask nobody, and work offline.
"""

import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import ClassVar

from kindlab.errors import Unavailable
from kindlab.supply import versions
from kindlab.supply.download import Downloads
from kindlab.supply.pins import NodePin, Pins, ToolPin


class Finder(ABC):
    source: ClassVar[str]
    # The API client needs aggregated discovery, which came with Kubernetes 1.27.
    oldest: ClassVar[dict[str, str]] = {"helm": "3.0", "kubernetes": "1.27"}

    def __init__(self, downloads: Downloads, pins: Pins) -> None:
        self._downloads = downloads
        self._pins = pins

    def releases(self, product: str) -> list[str]:
        """Offline, those that were listed last time."""
        cache, note = self._downloads.cache, f"releases/{self.source}-{product}"
        if not self._downloads.settings.offline:
            cache.write(note, "\n".join(versions.in_order(self._listed(product))))
        elif not cache.read(note):
            raise Unavailable(
                f"The cache has no list of {product.capitalize()}'s releases, "
                f"and {self._downloads.settings.why_offline}.",
                "Run this once without --offline.",
            )
        listed = versions.in_order(cache.read(note).split())
        return [version for version in listed if not self.objection(product, version)]

    def objection(self, product: str, version: str) -> str:
        """Why kindlab could not use that release even if the source had it."""
        if versions.numbers(version) < versions.numbers(oldest := self.oldest[product]):
            return f"kindlab runs none older than {oldest}."
        return ""

    def forget(self, version: str) -> None:
        """So that the next run looks again, if what was found has proved wrong."""
        shutil.rmtree(self._downloads.cache.root / self._folder(version), ignore_errors=True)

    @abstractmethod
    def tool(self, program: str, like: ToolPin, version: str) -> ToolPin: ...

    @abstractmethod
    def node(self, version: str) -> NodePin: ...

    @abstractmethod
    def _listed(self, product: str) -> Iterable[str]: ...

    def _noted(self, name: str, version: str, look_up: Callable[[], str]) -> str:
        """The answer ends in a SHA-256, by which a note that was cut short is known."""
        cache, note = self._downloads.cache, f"{self._folder(version)}/{name}"
        if not re.fullmatch(r"([\w.+-]+[ :])?[0-9a-f]{64}", found := cache.read(note)):
            cache.write(note, found := look_up())
        return found

    def _folder(self, version: str) -> str:
        return f"releases/{self.source}-{version}"

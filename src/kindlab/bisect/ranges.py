"""A range of releases as it is typed, such as `--helm 4.0.0..4.2.0`, and the releases in it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from kindlab.claims.scope import Scope
from kindlab.errors import UsageError
from kindlab.supply import versions

HELM, KUBERNETES = "helm", "kubernetes"
_END = re.compile(r"v?\d+(\.\d+){0,2}([-+][\w.+-]+)?")
_EXAMPLES = "--helm 4.0.0..4.2.0, --kubernetes 1.33..1.34 or --chart NAME=1.0.0..2.0.0"


@dataclass(frozen=True)
class Component:
    name: str  # helm, kubernetes, or a chart's

    @property
    def is_chart(self) -> bool:
        return self.name not in {HELM, KUBERNETES}

    @property
    def title(self) -> str:
        return self.name if self.is_chart else self.name.capitalize()

    @property
    def key(self) -> str:
        """In a report's environment."""
        return f"{self.name}_chart" if self.is_chart else self.name

    def option(self, value: str) -> tuple[str, str]:
        """The name of the setting that chooses it, and what to give that."""
        return ("chart", f"{self.name}={value}") if self.is_chart else (self.name, value)

    def is_within(self, scope: Scope, release: str) -> bool:
        """Whatever the scope says of other components."""
        own = Scope({self.name: scope.versions.get(self.name, "")})
        return own.applies_to({self.name: release})

    def line_of(self, release: str) -> tuple[int, ...]:
        """Lines get releases side by side. A chart is taken to have only one."""
        return versions.numbers(release)[: versions.NUMBERS_IN_A_LINE.get(self.name, 0)]


@dataclass(frozen=True)
class Range:
    component: Component
    start: str
    end: str

    @classmethod
    def read(cls, component: Component, text: str) -> Self:
        start, _, end = text.partition("..")
        found = cls(component, start.strip().removeprefix("v"), end.strip().removeprefix("v"))
        if not (_END.fullmatch(found.start) and _END.fullmatch(found.end)):
            raise UsageError(f"{found} needs a version at each end.", f"Write {_EXAMPLES}.")
        return found

    def __str__(self) -> str:
        return "--{} {}".format(*self.component.option(f"{self.start}..{self.end}"))

    def among(self, releases: list[str], pinned: Mapping[str, str]) -> list[str]:
        """Oldest first, with both ends. A line that is `pinned` stands for that release."""
        meant = {line: release for line, release in pinned.items() if release in releases}
        start = self._named(meant.get(self.start, self.start), releases)[0]
        end = self._named(meant.get(self.end, self.end), releases)[-1]
        first, last = releases.index(start), releases.index(end)
        if first == last:
            cause = f"Both ends of {self} are {self.component.title} {start}."
            raise UsageError(cause, "Give two different releases.")
        if first > last:
            turned = Range(self.component, self.end, self.start)
            raise UsageError(f"{self} runs backwards.", f"Put the older release first: {turned}")
        return releases[first : last + 1]

    def _named(self, end: str, releases: list[str]) -> list[str]:
        """4.1 names every 4.1.x."""
        if found := [each for each in releases if f"{each}.".startswith(f"{end}.")]:
            return found
        near = " or ".join(versions.neighbours(end, releases))
        raise UsageError(
            f"{self.component.title} {end} is not among the releases that can be had here.",
            f"Choose another, such as {near}."
            if near
            else "There are none. Check --sources and --offline.",
        )


def take_from(flags: Mapping[str, Any]) -> tuple[Range, dict[str, Any]]:
    """The one range among the settings as they were typed, and the settings without it."""
    others, charts = dict(flags), flags.get("chart") or []
    ranges = [
        Range.read(Component(name), others.pop(name))
        for name in (HELM, KUBERNETES)
        if ".." in (flags.get(name) or "")
    ]
    for choice in filter(_is_range_of_a_chart, charts):
        name, _, text = choice.rpartition("=")
        if not name:
            fix = f"Write --chart NAME={text}."
            raise UsageError(f"--chart {text} does not say which chart.", fix)
        ranges.append(Range.read(Component(name), text))
    others["chart"] = [choice for choice in charts if not _is_range_of_a_chart(choice)]
    if not ranges:
        raise UsageError("There is no range of releases to search.", f"Give {_EXAMPLES}.")
    if len(ranges) > 1:
        raise UsageError(
            f"There are several ranges: {' and '.join(map(str, ranges))}.",
            "Search one at a time, and give the others a single version.",
        )
    return ranges[0], others


def _is_range_of_a_chart(choice: str) -> bool:
    """A path may have two dots too."""
    value = choice.rpartition("=")[2]
    return ".." in value and "/" not in value and value != ".."

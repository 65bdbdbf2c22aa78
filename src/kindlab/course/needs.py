"""What a claim can ask for: what kindlab itself gives, and what the course and add-ons declare."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

from kindlab import old_names
from kindlab.course.image_names import REFERENCE
from kindlab.course.schema import Need
from kindlab.errors import UsageError, suggest

BUILT_IN = ("helm", "api", "pods", "internet")
# A page gets these by itself. An image of this kind that cannot be had blocks only its own steps.
TERMINAL, IMAGE_IF_ANY = "page:terminal", "page-image"
PINNED_IMAGES = "page:pinned-images"  # for the course's own pages, and not for anybody's
# Such as host:ghcr.io, program:git, program:curl|wget where either will do, and image:nginx.
_OPEN_ENDED = re.compile(
    rf"host:[a-z0-9.-]+(:\d+)?|program:[\w.+-]+(\|[\w.+-]+)*|image:{REFERENCE.pattern}"
)


def named(kind: str, needs: Iterable[str]) -> list[str]:
    """What the needs of the form KIND:NAME name."""
    return sorted(need.partition(":")[2] for need in needs if need.startswith(f"{kind}:"))


@dataclass(frozen=True)
class Needs:
    declared: Mapping[str, Need] = field(default_factory=dict)
    charts: Collection[str] = ()
    bundles: Collection[str] = ()
    unlisted: Collection[str] = ()  # of add-ons that the course does not list, so offered last

    def check(self, need: object, who: str) -> None:
        if hint := self.fix_for(need):
            raise UsageError(f"{who} has the unknown need {need!r}.", hint)

    def fix_for(self, need: object) -> str:
        """Nothing, if there is such a need."""
        offered = [*BUILT_IN, *self.declared, *(f"chart:{name}" for name in self.charts)]
        known = [
            *offered,
            *old_names.NEEDS,
            *(f"pinned-chart:{name}" for name in self.charts),
            *(f"bundle:{name}" for name in self.bundles),
        ]
        if isinstance(need, str) and (need in known or _OPEN_ENDED.fullmatch(need)):
            return ""
        if f"chart:{need}" in known:
            return f"Did you mean chart:{need}?"
        if (hint := suggest(str(need), known)).endswith("?"):
            return hint
        own = suggest("", set(offered).difference(self.unlisted, ["helm"]))
        return f"{own} Or declare another under [needs] in kindlab.toml."

    def with_implied(self, needs: Iterable[str]) -> frozenset[str]:
        """Every claim gets the Helm client."""
        found, waiting = {"helm"}, [old_names.NEEDS.get(need, need) for need in needs]
        while waiting:
            found.add(need := waiting.pop())
            waiting += set(self.implied_by(need)) - found
        if named("host", found):
            found.add("internet")
        elif "internet" in found:
            found.add("host:*")  # with none named, one that is known to be up stands for all
        return frozenset(found)

    def implied_by(self, need: str) -> list[str]:
        kind, _, name = need.partition(":")
        if declared := self.declared.get(need):
            return [
                *(old_names.NEEDS.get(other, other) for other in declared.implies),
                *(f"chart:{release.chart}" for release in declared.charts),
                *(["pods"] if declared.images or declared.charts else []),
                *(["api"] if declared.installs_something else []),
            ]
        simple = {"pods": "api", "pinned-chart": f"chart:{name}"}
        simple |= dict.fromkeys(["image", "page", IMAGE_IF_ANY], "pods")
        return [simple[kind]] if kind in simple else []

    def in_order(self, needs: Iterable[str]) -> list[str]:
        """Each after what it implies. Most claims wait for `api` and `pods`, so they go first."""
        graph = {need: self.implied_by(need) for need in sorted(needs)}
        ordered = TopologicalSorter(graph).static_order()
        return sorted(ordered, key=lambda need: need not in BUILT_IN)

    def versioned(self, needs: Collection[str]) -> list[str]:
        """The charts and add-ons among these needs whose version a run notes."""
        addons = [n for n in needs if n in self.declared and self.declared[n].has_version]
        return [*named("chart", needs), *addons]

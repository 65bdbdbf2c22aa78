"""What becomes of a step whose chart is missing here, or has another version than the page's."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from kindlab.claims.verdict import Status
from kindlab.course.schema import ChartPin
from kindlab.pages.plan import addresses
from kindlab.pages.plan.model import Step
from kindlab.pages.run.outcome import Outcome
from kindlab.supply.artifacts import Chart

_NOT_HELD = re.compile(r"not found in \S+ index|: not found$|404 Not Found|No results found", re.M)
_UNCOMPARED = "The output is not compared."


@dataclass(frozen=True)
class Charts:
    pins: Mapping[str, ChartPin]  # of those that the terminal is to serve
    found: Mapping[str, Chart]
    lacking: Mapping[str, str]  # and why
    _added: dict[str, str] = field(default_factory=dict)  # repositories, by the page's names
    _made: dict[str, set[str]] = field(default_factory=dict)  # releases and files, by their chart

    def lack_of(self, step: Step) -> str:
        lacking = [name for name in self._used_by(step) if name in self.lacking]
        # A repository may hold another chart, which is here.
        is_adding = any(tool.verb == "repo add" for tool in step.effects.tools)
        is_served = is_adding and any(name in self.found for name in self._used_by(step))
        return self.lacking[lacking[0]] if lacking and not is_served else ""

    def note(self, step: Step) -> None:
        for tool in step.effects.tools:
            if tool.verb == "repo add" and len(tool.words) == 2:
                self._added[tool.words[0]] = tool.words[1].rstrip("/")
                return
        for name in self._used_by(step):
            self._made.setdefault(name, set()).update(step.changes)

    def with_real_versions(self, text: str, step: Step) -> str:
        for name in self._standing_in(step):
            pin, real = self.pins[name], self.found[name].version
            before = rf"""(--version[ =]+["']?|\b{pin.name}[-:])"""
            version = rf"v?{re.escape(pin.version.removeprefix('v'))}(?![\w+-]|\.\d)"
            text = re.sub(before + version, rf"\g<1>{real}", text)
        return text

    def as_shown_here(self, step: Step) -> Step:
        shown = [it._replace(text=self.with_real_versions(it.text, step)) for it in step.shown]
        return step if shown == step.shown else replace(step, shown=shown)

    def explain(self, outcome: Outcome) -> None:
        step, standing_in = outcome.step, self._standing_in(outcome.step)
        is_stale, differs = outcome.is_stale, outcome.status == Status.DIFFERS
        asks = any(self._is_added(word) for tool in step.effects.tools for word in tool.words)
        if is_stale and (asks or any(self._used_by(step))):
            only = "The terminal's copy of the repository has one version of the page's charts."
            if _NOT_HELD.search(outcome.printed.text):
                outcome.status, outcome.reason = Status.BLOCKED, only
                return
            if differs and any(tool.verb == "search" for tool in step.effects.tools):
                outcome.status, outcome.reason = Status.RAN, f"{only} {_UNCOMPARED}"
                return
        told = " ".join(
            f"The chart {name} {self.found[name].version} stands in for {self.pins[name].version}."
            for name in standing_in
        )
        written = f"{step.command}\n{step.shown_text}"
        if told and differs and outcome.has_worked and not step.effects.uses_cluster:
            outcome.status, outcome.reason = Status.RAN, f"{told} {_UNCOMPARED}"
        elif told and differs:
            outcome.status, outcome.reason = Status.BLOCKED, f"{told} That may be why it differs."
        elif self.with_real_versions(written, step) != written:
            outcome.reason = f"{outcome.reason} {told} Its version was put in.".strip()

    def _is_added(self, word: str) -> bool:
        place = self._added.get(word.partition("/")[0]) if "/" in word else None
        return any(place in pin.repositories for pin in self.pins.values())

    def _used_by(self, step: Step) -> Iterator[str]:
        calls, tools = step.effects.script.calls, step.effects.tools
        targets = [target for call in calls for target in addresses.targets(call)]
        words = {word for tool in tools if tool.is_helm for word in tool.words}
        is_search = any(tool.verb == "search" and "repo" in tool.words for tool in tools)
        for name, pin in self.pins.items():
            local = [it for it, place in self._added.items() if place in pin.repositories]
            is_named = any(is_search or f"{it}/{pin.name}" in words for it in local)
            if is_named or any(addresses.is_of_chart(target, pin) for target in targets):
                yield name

    def _standing_in(self, step: Step) -> list[str]:
        """Those that it uses, or whose release or file it names or shows."""
        words = set(re.findall(r"\w[\w.-]*", f"{step.command}\n{step.shown_text}"))
        related = {*self._used_by(step), *(n for n, made in self._made.items() if made & words)}
        return [
            name
            for name in sorted(related & self.found.keys())
            if self.found[name].version.lstrip("v") != self.pins[name].version.lstrip("v")
        ]

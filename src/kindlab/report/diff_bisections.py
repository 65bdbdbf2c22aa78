"""The `kindlab bisect` commands for verdicts that have changed together with a version."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from kindlab.claims.scope import release_of
from kindlab.claims.verdict import STALE, Verdict
from kindlab.report.model import Report, Result

_CHART = "_chart"


def between(before: Report, after: Report) -> Iterator[str]:
    """Where several versions moved, each command starts from where the one before it ends."""
    earlier = {result.id: result for result in before.claims}
    for result in after.claims:
        if result.id not in earlier or not _has_changed(earlier[result.id], result):
            continue
        held = {key: it for key, it in _versions(before).items() if _bears_on(key, result)}
        moved = [key for key in _moved(before, after) if key in held]
        for key in moved:
            ends = sorted([held[key], _versions(after)[key]], key=release_of)
            # A chart that has not moved is the course's own, which may have no published release.
            others = [it for it in held if it != key and (it in moved or not it.endswith(_CHART))]
            versions = [_option(key, "..".join(ends)), *(_option(it, held[it]) for it in others)]
            name = f"./{result.id}" if result.id.startswith("-") else result.id
            words = [word for option in [*versions, *_settings(after, result)] for word in option]
            yield shlex.join(["kindlab", "bisect", name, *words])
            held[key] = _versions(after)[key]


def of_canaries(cells: Sequence[Report]) -> Iterator[str]:
    """Each against the counted cell that is most like it, and of those the newest."""
    counted = [cell for cell in cells if not cell.canary]
    counted.sort(key=lambda it: [release_of(v) for _, v in sorted(_versions(it).items())])
    for canary in (cell for cell in cells if cell.canary and counted):
        yield from between(min(counted[::-1], key=lambda it: len(_moved(it, canary))), canary)


def _has_changed(old: Result, new: Result) -> bool:
    """A page with a blocked step is still judged by its other steps."""
    if not all(it.steps or it.verdict not in {Verdict.BLOCKED, Verdict.ERROR} for it in (old, new)):
        return False
    if new.steps:
        stale = [[step["command"] for step in it.steps_with(*STALE)] for it in (old, new)]
        return stale[0] != stale[1]
    return (old.verdict, old.corrections) != (new.verdict, new.corrections)


def _versions(cell: Report) -> dict[str, str]:
    return {
        key: str(version).removeprefix("v")
        for key, version in cell.environment.items()
        if version and (key in {"helm", "kubernetes"} or key.endswith(_CHART))
    }


def _moved(before: Report, after: Report) -> list[str]:
    old, new = _versions(before), _versions(after)
    return [key for key in old if new.get(key, old[key]) != old[key]]


def _bears_on(key: str, result: Result) -> bool:
    """A claim with no need has nothing but Helm."""
    return key == "helm" or bool(result.needs) or (key == "kubernetes" and bool(result.steps))


def _option(key: str, value: str) -> tuple[str, str]:
    if key.endswith(_CHART):
        return "--chart", f"{key.removesuffix(_CHART)}={value}"
    return f"--{key}", value


def _settings(cell: Report, result: Result) -> Iterator[tuple[str, str]]:
    """Those that a verdict may depend on, and that mean the same on another machine."""
    if sources := cell.environment.get("sources"):
        yield "--sources", str(sources)
    if cell.environment.get("pace") == "lesson":
        yield "--pace", "lesson"
    try:
        words = shlex.split(result.rerun)
    except ValueError:  # a report may have been edited
        return
    for flag, _, value in (word.partition("=") for word in words):
        if flag == "--labs":
            labs, here = Path(value), Path.cwd()
            yield flag, str(labs.relative_to(here) if labs.is_relative_to(here) else labs)

"""Reads a course. The bundled add-ons are files of the same format, which every course can use."""

from dataclasses import dataclass
from functools import cache
from graphlib import CycleError
from pathlib import Path
from typing import Self

from kindlab import old_names
from kindlab.course.needs import BUILT_IN, Needs
from kindlab.course.schema import Declaration, Need
from kindlab.course.toml_file import Place, TomlFile
from kindlab.course.topology import Topology
from kindlab.errors import UsageError, suggest
from kindlab.resources import ADDONS, BUILT_IN_COURSE, COURSE_FILE
from kindlab.settings import Settings


@dataclass(frozen=True)
class Part:
    file: TomlFile
    says: Declaration

    @classmethod
    def read(cls, path: Path) -> Self:
        file = TomlFile.read(path)
        return cls(file, file.checked(Declaration, file.table))


@dataclass(frozen=True)
class Course:
    own: Part
    needs: Needs
    topology: Topology

    @property
    def root(self) -> Path:
        return self.own.file.path.parent

    @property
    def labs(self) -> Path:
        return Path(self.own.says.labs or self.root / "labs")

    @property
    def parts(self) -> list[Part]:
        """The course's own comes last, so that what it declares replaces an add-on's."""
        return [*bundled().values(), self.own]

    @property
    def listed_parts(self) -> list[Part]:
        """Those that it says it uses, which are all that `doctor` and the canaries look at."""
        return [*(bundled()[name] for name in self.own.says.addons), self.own]

    @property
    def listed_charts(self) -> list[str]:
        return list({name: None for part in self.listed_parts for name in part.says.charts})

    @property
    def listed_needs(self) -> list[str]:
        return list({name: None for part in self.listed_parts for name in part.says.needs})


@cache
def bundled() -> dict[str, Part]:
    files = sorted(ADDONS.glob("*/addon.toml"))
    return {file.parent.name.replace("_", "-"): Part.read(file) for file in files}


def load(path: Path = BUILT_IN_COURSE) -> Course:
    return _of(Part.read(path))


def empty_in(folder: Path) -> Course:
    """The course that an empty kindlab.toml in that folder would describe."""
    return _of(Part(TomlFile(folder / COURSE_FILE, "", {}, ""), Declaration()))


def _of(own: Part) -> Course:
    parts = [*bundled().values(), own]
    for number, name in enumerate(own.says.addons):
        if name not in bundled():
            problem = f"is {name}, which is no add-on of kindlab's"
            raise own.file.wrong(["addons", number], problem, suggest(name, bundled()))
    unlisted = [part.says for name, part in bundled().items() if name not in own.says.addons]
    needs = Needs(
        {name: need for part in parts for name, need in part.says.needs.items()},
        {name for part in parts for name in part.says.charts},
        {name for part in parts for name in _bundles_of(part)},
        {n for says in unlisted for n in (*says.needs, *(f"chart:{c}" for c in says.charts))},
    )
    for name, need in own.says.needs.items():
        _check_need(own, name, need, needs)
    _check_names(own, ["cluster", "needs"], own.says.cluster.needs, needs)
    if own.says.cluster.config and "workers" in own.file.table["cluster"]:
        fix = "Take it out: that file gives the nodes."
        raise own.file.wrong(["cluster", "workers"], "stands beside a config", fix)
    return Course(own, needs, Topology.of(own.says.cluster))


def labs_folder(settings: Settings) -> Path:
    if settings.labs and not settings.labs.is_dir():
        raise UsageError(f"--labs is {str(settings.labs)!r}, but it must be a folder that exists.")
    if not (labs := settings.labs or load(settings.course).labs).is_dir():
        raise UsageError(
            f"The course of {settings.course} has no folder {labs}.",
            'Name the right one there, as in labs = "labs", or start a lab with `kindlab new`.',
        )
    return labs


def _bundles_of(part: Part) -> list[str]:
    bundles = part.says.pins.get("bundles")
    return list(bundles) if isinstance(bundles, dict) else []


def _check_need(own: Part, name: str, need: Need, needs: Needs) -> None:
    place, wrong = ["needs", name], own.file.wrong
    if name in BUILT_IN or name in old_names.NEEDS:
        raise wrong(place, "has a name that kindlab itself gives a meaning", "Choose another.")
    _check_names(own, [*place, "implies"], need.implies, needs)
    for number, release in enumerate(need.charts):
        if release.chart not in needs.charts:
            hint = suggest(release.chart, needs.charts)
            fix = hint if hint.endswith("?") else "Declare it under [charts]."
            raise wrong([*place, "charts", number, "chart"], f"is the unknown {release.chart}", fix)
    for number, bundle in enumerate(need.bundles):
        if bundle not in needs.bundles:
            fix = "Pin it under [pins.bundles], or give its files under manifests."
            raise wrong([*place, "bundles", number], f"is the unknown {bundle}", fix)
    try:
        needs.in_order(needs.with_implied([name]))
    except CycleError as cycle:
        circle = ", which implies ".join(reversed(cycle.args[1]))
        raise wrong([*place, "implies"], f"goes round: {circle}", "Take one out.") from None


def _check_names(own: Part, place: Place, names: list[str], needs: Needs) -> None:
    for number, name in enumerate(names):
        if fix := needs.fix_for(name):
            raise own.file.wrong([*place, number], f"is the unknown need {name}", fix)

"""A claim's words, needs, errata and control, which stand once, on its test."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from packaging.specifiers import SpecifierSet

from kindlab.claims.needs import NEEDS, is_known, with_implied
from kindlab.errors import UsageError, suggest

_Test = TypeVar("_Test", bound=Callable[..., Any])
_ATTRIBUTE = "kindlab_claim"


@dataclass(frozen=True)
class Erratum:
    """What the lesson should say instead, on the versions given as specifiers, or on all."""

    correction: str
    helm: str = ""
    kubernetes: str = ""
    kubectl: str = ""

    @property
    def versions(self) -> dict[str, str]:
        named = {"helm": self.helm, "kubernetes": self.kubernetes, "kubectl": self.kubectl}
        return {tool: specifier for tool, specifier in named.items() if specifier}

    @property
    def scope(self) -> str:
        limits = [f"{tool} {specifier}" for tool, specifier in self.versions.items()]
        return " and ".join(limits) or "all versions"

    def applies_to(self, versions: Mapping[str, str]) -> bool:
        return all(
            tool in versions and SpecifierSet(specifier).contains(versions[tool])
            for tool, specifier in self.versions.items()
        )


@dataclass(frozen=True)
class Control:
    """A change of premise. `fails_on` quotes the statement that must then fail, and no other."""

    change: str
    fails_on: str


@dataclass(frozen=True)
class Claim:
    id: str
    statement: str
    section: str
    needs: tuple[str, ...]
    errata: tuple[Erratum, ...]
    control: Control | None
    alone: bool
    exclusive: str | None

    @property
    def lab(self) -> str:
        return self.id.partition("/")[0]

    @property
    def all_needs(self) -> frozenset[str]:
        return with_implied(self.needs)

    def corrections(self, versions: Mapping[str, str]) -> list[str]:
        return [erratum.correction for erratum in self.errata if erratum.applies_to(versions)]


def claim(
    statement: str,
    *,
    section: str = "",
    needs: Sequence[str] = (),
    erratum: Erratum | Sequence[Erratum] = (),
    control: Control | None = None,
    alone: bool = False,
    exclusive: str | None = None,
) -> Callable[[_Test], _Test]:
    """Makes a test the experiment for what a lesson states.

    Its id is its lab's folder and its name: labs/rollouts/, test_recreate is rollouts/recreate.
    `alone` keeps all other experiments off the cluster meanwhile; `exclusive` only those that give
    the same name.
    """
    for need in needs:
        if not is_known(need):
            fix = suggest(need, [*NEEDS, "host:NAME", "program:NAME"])
            raise UsageError(f"{statement!r} has the unknown need {need!r}.", fix)
    errata = (erratum,) if isinstance(erratum, Erratum) else tuple(erratum)

    def attach(test: _Test) -> _Test:
        lab = Path(inspect.getfile(test)).parent.name
        claim_id = f"{lab}/{test.__name__.removeprefix('test_')}".replace("_", "-")
        found = Claim(claim_id, statement, section, tuple(needs), errata, control, alone, exclusive)
        setattr(test, _ATTRIBUTE, found)
        return test

    return attach


def claim_of(test: object) -> Claim | None:
    return getattr(test, _ATTRIBUTE, None) if inspect.isfunction(test) else None

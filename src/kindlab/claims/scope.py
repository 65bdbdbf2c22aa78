"""The versions that an erratum, or a whole claim, is about."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from packaging.specifiers import InvalidSpecifier, Specifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from kindlab.errors import UsageError

EVERYWHERE = "all versions"


@dataclass(frozen=True, init=False)
class Scope:
    """Version specifiers, by the name of a tool, a chart or an add-on. With none, it is all."""

    helm: str
    kubernetes: str
    kubectl: str
    others: tuple[tuple[str, str], ...]

    def __init__(self, given: Mapping[str, str], owner: str = "A claim") -> None:
        others = {str(name).replace("_", "-"): specifier for name, specifier in given.items()}
        tools = {tool: others.pop(tool, "") for tool in ("helm", "kubernetes", "kubectl")}
        vars(self).update(**tools, others=tuple(others.items()))
        for tool, specifier in self.versions.items():
            try:
                SpecifierSet(specifier if isinstance(specifier, str) else "?")
            except InvalidSpecifier:
                keyword = tool.replace("-", "_")
                raise UsageError(
                    f"{owner} has {keyword}={specifier!r}, which is no version specifier.",
                    f'Write one such as {keyword}=">=4" or {keyword}="==1.34".',
                ) from None

    @property
    def versions(self) -> dict[str, str]:
        named = {"helm": self.helm, "kubernetes": self.kubernetes, "kubectl": self.kubectl}
        return {tool: it for tool, it in (*named.items(), *self.others) if it}

    @property
    def scope(self) -> str:
        limits = [f"{tool} {specifier}" for tool, specifier in self.versions.items()]
        return " and ".join(limits) or EVERYWHERE

    def applies_to(self, versions: Mapping[str, str]) -> bool:
        return all(
            tool in versions and _meets(versions[tool], clause)
            for tool, specifier in self.versions.items()
            for clause in SpecifierSet(specifier)
        )

    def among(self, versions: Mapping[str, str]) -> str:
        """Those of the versions in use that it names, in words."""
        return " and ".join(f"{tool} {versions.get(tool, 'unknown')}" for tool in self.versions)


def release_of(version: str) -> Version:
    """Less any suffix that Python's versions do not allow, as in a chart's 1.2.3-debian."""
    try:
        return Version(version)
    except InvalidVersion:
        return Version((re.findall(r"\d+(?:\.\d+)*", version) or ["0"])[0])


def _meets(version: str, clause: Specifier) -> bool:
    """1.34 stands for all of that line, and a release candidate counts as its release."""
    parts = release_of(version).release
    if clause.operator in {"==", "!=", "<=", ">"}:
        parts = parts[: clause.version.count(".") + 1]
    return clause.contains(".".join(map(str, parts)))

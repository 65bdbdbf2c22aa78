"""What kindlab.toml, and an add-on's file, may hold. docs/guides/courses.md describes each key.

Paths come out absolute, so that nothing else needs to know which file gave them.
"""

import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from kindlab.course.image_names import REFERENCE
from kindlab.course.toml_file import Rule, Section, form
from kindlab.errors import UsageError, suggest

MOST_WORKERS = 9


def is_url(text: str) -> bool:
    return text.startswith(("http://", "https://"))


def _resolved(text: str, folder: Path) -> str:
    if not text or "\0" in text:
        raise UsageError("must be a path")
    return os.path.normpath(folder / text)


def _existing(text: str, folder: Path) -> str:
    path = Path(_resolved(text, folder))
    if os.path.exists(path):  # noqa: PTH110 (which, unlike Path.exists, never raises)
        return str(path)
    beside = os.listdir(path.parent) if os.path.isdir(path.parent) else []  # noqa: PTH112,PTH208
    hint = suggest(path.name, beside)
    fix = hint if hint.endswith("?") else "A path starts from the folder of this file."
    raise UsageError(f"names {text}, which does not exist", fix)


def _function(text: str, folder: Path) -> str:
    file, _, name = text.rpartition(":")
    if not (file.endswith(".py") and name.isidentifier()):
        raise UsageError(f'must be such as "hooks.py:install", not "{text}"')
    return f"{_existing(file, folder)}:{name}"


def _kubectl_words(text: str, _: Path) -> str:
    try:
        words = shlex.split(text)
    except ValueError:
        raise UsageError("has a quote that is never closed") from None
    if not words or {"|", "||", "&&", ">"} & set(words[: [*words, "--"].index("--")]):
        fix = 'It is run without a shell, as in "wait deployment/web --for=condition=Available".'
        raise UsageError("must be the arguments of one kubectl command", fix)
    return text


def _between(least: int, most: int) -> Rule:
    def apply(number: int, _: Path) -> int:
        if not least <= number <= most:
            raise UsageError(f"must be from {least} to {most}, not {number}")
        return number

    return Rule(apply)


Name = Annotated[
    str, form(r"[a-z0-9]([a-z0-9-]{0,48}[a-z0-9])?", "lower-case letters, digits and inner hyphens")
]
Version = Annotated[str, form(r"\d[\w.+-]*", "a version such as 1.2.3, with no v in front")]
Sha256 = Annotated[str, form("[0-9a-f]{64}", "64 lower-case hexadecimal digits")]
Url = Annotated[str, form(r"https?://[^/\s]\S*", "a URL that starts with http:// or https://")]
ImageName = Annotated[str, form(REFERENCE.pattern, "NAME:TAG, NAME or NAME:TAG@sha256:DIGEST")]
Repository = Annotated[
    str, form(r"(https?|oci)://[^/\s]\S*", "a URL that starts with https://, http:// or oci://")
]
Host = Annotated[str, form(r"\*|[a-z0-9][a-z0-9.-]*", "a host's name, an IPv4 address or *")]
Existing = Annotated[str, Rule(_existing)]
Manifest = Annotated[str, Rule(lambda text, at: text if is_url(text) else _existing(text, at))]
Function = Annotated[str, Rule(_function)]


@dataclass(frozen=True)
class ChartPin(Section):
    path: Existing = ""
    repository: Repository = ""
    also_at: list[Repository] = field(default_factory=list)  # where else a page may ask for it
    url: Url = ""
    name: Name = ""  # in the repository, if it is not the table's
    version: Annotated[str, form(r"v?\d[\w.+-]*", "a version such as 1.2.3")] = ""
    sha256: Sha256 = ""
    images: list[ImageName] = field(default_factory=list)
    app_image: str = ""  # the pinned image whose tag is the chart's appVersion
    tag_value: str = ""  # the chart's value that sets that tag
    canary: Function = ""  # gives the pins that must move with a newer chart

    @property
    def repositories(self) -> list[str]:
        return [each.rstrip("/") for each in (self.repository, *self.also_at) if each]

    @property
    def index_url(self) -> str:
        return f"{self.repository.rstrip('/')}/index.yaml"


@dataclass(frozen=True)
class Release(Section):
    chart: str
    name: Name = ""
    values: list[Existing] = field(default_factory=list)


@dataclass(frozen=True)
class Need(Section):
    title: str = ""
    version: Version = ""
    implies: list[str] = field(default_factory=list)
    images: list[ImageName] = field(default_factory=list)
    namespace: Name = ""
    bundles: list[str] = field(default_factory=list)
    fallback: list[Existing] = field(default_factory=list)
    manifests: list[Manifest] = field(default_factory=list)
    charts: list[Release] = field(default_factory=list)
    install: Function = ""
    ready: list[Annotated[str, Rule(_kubectl_words)]] = field(default_factory=list)
    time_limit: Annotated[int, _between(1, 3600)] = 180

    @property
    def installs_something(self) -> bool:
        parts = self.namespace, self.bundles, self.manifests, self.charts, self.install, self.ready
        return any(parts)

    @property
    def has_version(self) -> bool:
        return bool(self.version or self.charts or self.bundles)


@dataclass(frozen=True)
class Matrix(Section):
    kubernetes: list[str] = field(default_factory=list)
    helm: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ClusterSection(Section):
    workers: Annotated[int, _between(0, MOST_WORKERS)] = 0
    config: Existing = ""
    needs: list[str] = field(default_factory=list)  # which `kindlab up` meets


@dataclass(frozen=True)
class Declaration(Section):
    labs: Annotated[str, Rule(_resolved)] = ""
    lessons: Annotated[str, Rule(_resolved)] = ""
    pages: list[str] = field(default_factory=list)
    sequences: list[list[Existing]] = field(default_factory=list)
    output: Annotated[str, form("fail|warn", "fail or warn")] = "fail"
    urls: dict[Url, Existing] = field(default_factory=dict)
    hosts: list[Host] = field(default_factory=list)
    addons: list[str] = field(default_factory=list)
    images: list[ImageName] = field(default_factory=list)
    missing_images: list[ImageName] = field(default_factory=list)
    matrix: Matrix = field(default_factory=Matrix)
    cluster: ClusterSection = field(default_factory=ClusterSection)
    charts: dict[Name, ChartPin] = field(default_factory=dict)
    needs: dict[Name, Need] = field(default_factory=dict)
    pins: dict[str, Any] = field(default_factory=dict)  # checked once laid over kindlab's own
    recipes: Existing = ""

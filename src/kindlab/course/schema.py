"""What kindlab.toml, and an add-on's file, may hold.

The text under each key is its entry in docs/reference/kindlab-toml.md.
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
    """The chart's folder or archive, if the course has its own."""
    repository: Repository = ""
    """The HTTP or OCI repository that publishes the chart."""
    also_at: list[Repository] = field(default_factory=list)
    """Further repositories at which a page may ask for it."""
    url: Url = ""
    """The address of its archive, in which `{version}` is filled in."""
    name: Name = ""
    """Its name in the repository, if that is not the name of this table."""
    version: Annotated[str, form(r"v?\d[\w.+-]*", "a version such as 1.2.3")] = ""
    """The version that the lessons are about."""
    sha256: Sha256 = ""
    """The digest of its archive."""
    images: list[ImageName] = field(default_factory=list)
    """Images that it cannot do without."""
    app_image: str = ""
    """The name of the pinned image whose tag follows the chart's `appVersion`."""
    tag_value: str = ""
    """The chart's value that sets that image's tag."""
    canary: Function = ""
    """`FILE.py:FUNCTION`, which gives the pins that must move with a newer chart."""

    @property
    def repositories(self) -> list[str]:
        return [each.rstrip("/") for each in (self.repository, *self.also_at) if each]

    @property
    def index_url(self) -> str:
        return f"{self.repository.rstrip('/')}/index.yaml"


@dataclass(frozen=True)
class Release(Section):
    chart: str
    """The name of a chart under `[charts]`."""
    name: Name = ""
    """The release's name. The default is the chart's."""
    values: list[Existing] = field(default_factory=list)
    """Its values files."""


@dataclass(frozen=True)
class Need(Section):
    title: str = ""
    """What kindlab calls it while it is being installed."""
    version: Version = ""
    """Its version, for reports and errata. The default is that of its first chart or bundle."""
    implies: list[str] = field(default_factory=list)
    """Other needs, which are met first. `api` and `pods` follow from the keys below."""
    images: list[ImageName] = field(default_factory=list)
    """Images to load, besides those that its manifests and charts name."""
    namespace: Name = ""
    """Where it is installed, instead of `default`. A pod that dies there is a machine fault."""
    bundles: list[str] = field(default_factory=list)
    """Pinned sets of manifests to apply."""
    fallback: list[Existing] = field(default_factory=list)
    """Manifests to apply instead where the bundles cannot be had."""
    manifests: list[Manifest] = field(default_factory=list)
    """Files, folders or URLs, applied server-side. `image: pin:NAME` in them is a pinned image."""
    charts: list[Release] = field(default_factory=list)
    """Helm releases to install."""
    install: Function = ""
    """`FILE.py:FUNCTION`, for anything else. It gets a `kindlab.InstallContext`."""
    ready: list[Annotated[str, Rule(_kubectl_words)]] = field(default_factory=list)
    """kubectl commands, each repeated until it succeeds, once the CRDs and workloads are ready."""
    time_limit: Annotated[int, _between(1, 3600)] = 180
    """How many seconds each of those waits may take."""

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
    """The Kubernetes lines or releases that the nightly run tries. Default: every pinned line."""
    helm: list[str] = field(default_factory=list)
    """The same for Helm. If either list lacks kindlab's default, its newest is the default."""


@dataclass(frozen=True)
class ClusterSection(Section):
    workers: Annotated[int, _between(0, MOST_WORKERS)] = 0
    """How many worker nodes to add, up to nine."""
    config: Existing = ""
    """A kind config, to use instead of `workers`."""
    needs: list[str] = field(default_factory=list)
    """The needs that `kindlab up` meets without being asked."""


@dataclass(frozen=True)
class Declaration(Section):
    labs: Annotated[str, Rule(_resolved)] = ""
    """The folder of the labs, by default `labs`. Their files go in `manifests/` beside it."""
    lessons: Annotated[str, Rule(_resolved)] = ""
    """The folder of the lessons' texts, which need not exist. The default is the pages."""
    pages: list[str] = field(default_factory=list)
    """Patterns that match the course's pages. A page with no command is left out."""
    pages_with: list[str] = field(default_factory=list)
    """Programs such as `kubectl`. If any is given, a page that calls none of them is left out."""
    exclude: list[str] = field(default_factory=list)
    """Patterns that match files and folders to leave out of the pages."""
    sequences: list[list[Existing]] = field(default_factory=list)
    """Lists of pages that continue one another."""
    output: Annotated[str, form("fail|warn", "fail or warn")] = "fail"
    """With `warn`, a page whose output differs is an `erratum`, and fails no run."""
    blocked: Annotated[str, form("fail|warn", "fail or warn")] = "fail"
    """With `warn`, a page's blocked or skipped steps fail no `--strict` run, such as a nightly."""
    urls: dict[Url, Existing] = field(default_factory=dict)
    """Addresses that pages use, each with the file or folder that stands for it."""
    hosts: list[Host] = field(default_factory=list)
    """Names or IPv4 addresses that pages may reach besides the cluster. `*` allows all."""
    addons: list[str] = field(default_factory=list)
    """Bundled add-ons that `doctor`, `lock` and the nightly run should look at."""
    images: list[ImageName] = field(default_factory=list)
    """Images that any claim with a cluster may use."""
    missing_images: list[ImageName] = field(default_factory=list)
    """Images that the lessons mean to be missing."""
    matrix: Matrix = field(default_factory=Matrix)
    """The versions that the course is for."""
    cluster: ClusterSection = field(default_factory=ClusterSection)
    """The cluster's nodes, and what a kept cluster starts with."""
    charts: dict[Name, ChartPin] = field(default_factory=dict)
    """A chart that pages and claims may ask for, as the need `chart:NAME`."""
    needs: dict[Name, Need] = field(default_factory=dict)
    """Something to install once in a cluster. Its parts go in the order of its keys."""
    pins: dict[str, Any] = field(default_factory=dict)
    """The course's own pins, in the format of a `--pins` file. They count as no substitution."""
    recipes: Existing = ""
    """A folder of recipes for the images that `--sources packages` assembles."""

"""What a user can choose. A flag outranks its KINDLAB_<NAME> variable, which outranks the default.

`OPTIONS` describes each setting once, for both the command line and the pytest plugin.
"""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import platformdirs

from kindlab import old_names
from kindlab.errors import UsageError
from kindlab.resources import BUILT_IN_COURSE, COURSE_FILE

CHART_VERSION = re.compile(r"v?\d+\.\d+\.\d+([-+][\w.+-]+)?")


@dataclass(frozen=True)
class ChartChoice:
    name: str
    wanted: Path | str  # a folder or an archive, or else a version or a URL
    flag: str = "--chart"

    @property
    def version(self) -> str:
        """If it is a version that is wanted."""
        is_version = isinstance(self.wanted, str) and CHART_VERSION.fullmatch(self.wanted)
        return str(self.wanted) if is_version else ""

    def __str__(self) -> str:
        return f"{self.name}={self.wanted}"


@dataclass(frozen=True)
class Settings:
    cache: Path = field(default_factory=lambda: platformdirs.user_cache_path("kindlab"))
    sources: str = "auto"
    mirror: Path | None = None
    registry_mirror: str | None = None
    conda_channel: str = "conda-forge"
    debian_mirror: str | None = None
    offline: bool = False
    why_offline: str = "--offline forbids fetching it"
    no_install: bool = False
    pins: Path | None = None
    helm: str | None = None
    helm_bin: Path | None = None
    kubernetes: str | None = None
    chart: tuple[ChartChoice, ...] = ()
    engine: str = "auto"
    pace: str = "fast"
    cluster_name: str | None = None
    keep_cluster: bool = False
    registry_login: bool = False
    time_limit: int | None = None
    lessons: Path | None = None
    course: Path = BUILT_IN_COURSE  # its kindlab.toml
    labs: Path | None = None  # as --labs gives them

    @classmethod
    def load(cls, flags: Mapping[str, object] | None = None, labs: str | None = None) -> "Settings":
        chosen: dict[str, Any] = {}
        of_variables, of_flags = [], []
        for name, option in OPTIONS.items():
            flag, variable = (flags or {}).get(name), os.environ.get(_variable(name))
            if flag is not None and flag is not False and flag != []:
                given = flag if isinstance(flag, list | tuple) else [flag]
                of_flags += [(name, option_flag(name), str(text)) for text in given]
            elif variable:
                given = variable.split(",") if option.may_repeat else [variable]
                of_variables += [(name, _variable(name), text) for text in given]
        for name, origin, text in (*of_variables, *of_flags):
            if isinstance(value := _parsed(name, origin, text), ChartChoice):
                name, value = "chart", (*chosen.get("chart", ()), value)
            chosen[name] = value
        folder = _labs(labs)
        return cls(**chosen, labs=folder, course=find_course(folder))

    @property
    def chart_choices(self) -> dict[str, ChartChoice]:
        return {choice.name: choice for choice in self.chart}

    def flags(self, names: Iterable[str]) -> list[str]:
        """What gives these settings again, in any folder and with or without the variables."""
        default = Settings()
        chosen = {
            name: value
            for name in names
            if name in vars(self)
            if (value := getattr(self, name)) != getattr(default, name)
            or os.environ.get(_variable(name))
        }
        # An address may hold a password, and the flags go into reports.
        return [flag for flag in as_flags(chosen) if not re.search(r"://.*@", flag)]

    def command(self, verb: str, cluster_name: str) -> str:
        """`kindlab up` or `kindlab down` for that cluster, ready to paste."""
        flags = self.flags([*SUPPLY, "labs"] if verb == "up" else ["cache", "engine"])
        return shlex.join(["kindlab", verb, "--cluster-name", cluster_name, *flags])


@dataclass(frozen=True)
class Option:
    metavar: str | None  # None for a switch
    parse: Callable[[str], Any]
    help: str  # with none, it is an old name, and is not shown
    may_repeat: bool = False  # its variable then takes commas


def option_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_flags(values: Mapping[str, object]) -> list[str]:
    return [
        option_flag(name) if value is True else f"{option_flag(name)}={value}"
        for name, given in values.items()
        for value in (given if isinstance(given, list | tuple) else [given])
        if value
    ]


def find_course(start: Path | None = None) -> Path:
    return course_above(start) or BUILT_IN_COURSE


def course_above(start: Path | None = None) -> Path | None:
    """The nearest kindlab.toml, from `start` upwards and then from the current folder."""
    with suppress(FileNotFoundError):  # the current folder may have been deleted
        for each in filter(None, [start, Path()]):
            for folder in (each.resolve(), *each.resolve().parents):
                if os.path.isfile(folder / COURSE_FILE):  # noqa: PTH113 (it may be closed to us)
                    return folder / COURSE_FILE
    return None


def _parsed(name: str, origin: str, text: str) -> Any:
    try:
        return OPTIONS[name].parse(text)
    except (ValueError, OSError) as problem:
        raise UsageError(f"{origin} is {text!r}, but {problem}.") from None


def _labs(given: str | None) -> Path | None:
    """The variable may be set before its folder exists, for commands that read no labs."""
    if given and given != os.environ.get(_variable("labs")) and not _path(given).is_dir():
        raise UsageError(f"--labs is {given!r}, but it must be a folder that exists.")
    return _path(given) if given else None


def _variable(name: str) -> str:
    return f"KINDLAB_{name.upper()}"


def _path(text: str) -> Path:
    return Path(text).expanduser().resolve()


def _folder(text: str) -> Path:
    if not _path(text).is_dir():
        raise ValueError("it must be a folder that exists")
    return _path(text)


def _file(text: str) -> Path:
    if not _path(text).is_file():
        raise ValueError("it must be a file that exists")
    return _path(text)


def _program(text: str) -> Path:
    if not os.access(_file(text), os.X_OK):
        raise ValueError("it must be executable")
    return _path(text)


def _switch(text: str) -> bool:
    if text.lower() not in {"1", "true", "yes", "0", "false", "no"}:
        raise ValueError("it must be true or false")
    return text.lower() in {"1", "true", "yes"}


def _seconds(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", text):
        raise ValueError("it must be a whole number of seconds, from 1 to 999999")
    return int(text)


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in {"http", "https"} or not parts.hostname:
        raise ValueError("it must be a URL that starts with http:// or https://")
    return text.rstrip("/")


def _chart(text: str) -> Path | str:
    if _path(text).exists():
        return _path(text)
    if CHART_VERSION.fullmatch(text):
        return text.removeprefix("v")
    if re.fullmatch(r"(https?|oci)://[^/\s]+/\S+", text):
        return text
    raise ValueError("it must be a version such as 1.2.3, a URL, or a path that exists")


def _named_chart(text: str) -> ChartChoice:
    name, _, wanted = text.partition("=")
    if not (re.fullmatch(r"[\w-]+", name) and wanted):
        raise ValueError("it must be NAME=VERSION, NAME=PATH or NAME=URL")
    return ChartChoice(name, _chart(wanted))


def _chart_by_old_name(text: str) -> ChartChoice:
    return ChartChoice(old_names.CHART, _chart(text), option_flag(old_names.CHART_OPTION))


def _cluster_name(text: str) -> str:
    # kind appends "-control-plane" to make a host name, which is limited to 63 characters.
    if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,47}[a-z0-9])?", text):
        raise ValueError("it must be at most 49 lower-case letters, digits and inner hyphens")
    return text


def _choice(help_text: str, *choices: str) -> Option:
    def parse(text: str) -> str:
        if text not in choices:
            raise ValueError(f"it must be one of {', '.join(choices)}")
        return text

    return Option("|".join(choices), parse, f"{help_text} Default: {choices[0]}.")


OPTIONS = {
    "helm": Option("VERSION", str, "3 or 4 as pinned, or one release, such as 4.1.0. Default: 4."),
    "helm_bin": Option("PATH", _program, "Use this Helm instead of the pinned one."),
    "kubernetes": Option(
        "VERSION", str, "1.33 to 1.37 as pinned, or one release, such as 1.34.0. Default: 1.34."
    ),
    "chart": Option(
        "NAME=CHART", _named_chart, "Another version, folder, archive or URL for a chart.", True
    ),
    old_names.CHART_OPTION: Option("CHART", _chart_by_old_name, ""),
    "pins": Option("FILE", _file, "A TOML file that overrides pins."),
    "sources": _choice("Where tools and images come from.", "auto", "upstream", "packages"),
    "mirror": Option("DIR", _folder, "A folder searched for pinned files before any download."),
    "registry_mirror": Option("URL", _url, "Pull official images through this registry."),
    "registry_login": Option(None, _switch, "Pull with your `docker login` or `podman login`."),
    "conda_channel": Option("URL", _url, "A mirror of conda-forge, for --sources packages."),
    "debian_mirror": Option("URL", _url, "A mirror of Debian, for --sources packages."),
    "offline": Option(None, _switch, "Download nothing: use what `kindlab prefetch` stored."),
    "no_install": Option(None, _switch, "Never install a system package, such as Podman."),
    "engine": _choice("The container engine.", "auto", "docker", "podman"),
    "cache": Option("DIR", _path, "Where tools, images and cluster records are kept."),
    "pace": _choice(
        "Wait less and start fewer pods, or use the lessons' figures.", "fast", "lesson"
    ),
    "cluster_name": Option("NAME", _cluster_name, "The cluster to create, or to reuse if kept."),
    "keep_cluster": Option(None, _switch, "Leave the cluster, and what failed in it, running."),
    "time_limit": Option(
        "SECONDS", _seconds, "The limit for each claim. Default: 600, or 1800 under --pace lesson."
    ),
    "lessons": Option("DIR", _folder, "The folder of the lessons' texts, for their passages."),
}
# The settings that bear on tools, images and the engine, as opposed to a run.
_OF_A_RUN = {"pace", "cluster_name", "keep_cluster", "time_limit", "lessons"}
SUPPLY = tuple(name for name in OPTIONS if name not in _OF_A_RUN)

"""What `kindlab doctor` looks at. It installs, downloads and deletes nothing."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from kindlab.cluster import advice, compatibility
from kindlab.cluster.lifecycle import Clusters
from kindlab.errors import KindlabError, either
from kindlab.host import engine, machine
from kindlab.host.engine import Engine
from kindlab.settings import Settings
from kindlab.supply import end_of_support, images, releases
from kindlab.supply.provisions import Provisions
from kindlab.supply.supplier import Supplier

_GIGABYTE = 1 << 30
_DISK_NEEDED = 6 * _GIGABYTE
_MEMORY_NEEDED = 3.5 * _GIGABYTE


@dataclass(frozen=True)
class Finding:
    subject: str
    status: Literal["ok", "warning", "problem"]
    message: str
    fix: str = ""


def examine(settings: Settings) -> Iterator[Finding]:
    supplier = Supplier(settings)
    nodes = supplier.course.topology.workers + 1
    yield Finding("course", "ok", f"{settings.course}, on {nodes} node(s)")
    yield from _platform(settings)
    found = list(engine.survey(settings))
    if working := [each for each in found if isinstance(each, Engine)]:
        yield from _engine(working[0])
        yield from _clusters(Clusters(working[0], supplier), settings)
    else:
        causes = "\n".join(map(str, found))
        installs = engine.can_install_podman(settings)
        fix = "`kindlab setup` installs Podman." if installs else engine.install_advice()
        yield Finding("engine", "problem", causes, fix)
    if too_low := machine.inotify_advice():
        yield Finding("inotify", "warning", too_low)
    yield _cache(settings.cache)
    try:
        source = supplier.source.name
    except KindlabError as error:
        yield Finding("sources", "problem", error.cause, error.fix)
    else:
        yield Finding("sources", "ok", source)
        yield from _files(Supplier(replace(settings, sources=source, offline=True)))
        yield _kubernetes(supplier, working[0] if working else None)
        yield from _helm(supplier)
        yield from _charts(supplier)
    if ended := end_of_support.ended(supplier.pins):
        others = either(set(supplier.pins.kubernetes_lines) - ended.keys())
        fix = (
            f"Where the machine allows, use --kubernetes {others}."
            if others
            else "Widen the matrix, or update kindlab."
        )
        yield Finding("support", "warning", "\n".join(ended.values()), fix)


def _platform(settings: Settings) -> Iterator[Finding]:
    name, wsl = f"{machine.system()} on {machine.architecture()}", machine.wsl_version()
    if wsl == 1:
        fix = "In PowerShell: wsl --set-version DISTRIBUTION 2"
        yield Finding("platform", "problem", "WSL1 cannot run containers.", fix)
    elif wsl and settings.cache.is_relative_to("/mnt"):
        message = f"{name}, in WSL2, with the cache on a Windows drive, which is slow."
        yield Finding("platform", "warning", message, "Point KINDLAB_CACHE under your Linux home.")
    else:
        yield Finding("platform", "ok", f"{name}, in WSL2" if wsl else name)


def _engine(found: Engine) -> Iterator[Finding]:
    rootless = ", rootless" if found.rootless else ""
    described = f"{found.product} {found.version}, cgroup v{found.cgroup_version}{rootless}"
    if found.rootless and found.cgroup_version < 2:
        fix = "Boot with systemd.unified_cgroup_hierarchy=1, or use an engine that runs as root."
        yield Finding("engine", "problem", f"{described}: kind needs cgroup v2 for that.", fix)
    elif found.rootless and found.missing_controllers:
        lacking = ", ".join(found.missing_controllers)
        message = f"{described}: kind needs these cgroup controllers delegated: {lacking}."
        yield Finding("engine", "problem", message, advice.DELEGATION)
    elif found.cgroup_version < 2 and machine.wsl_version():
        fix = "If kind fails with `error adding pid to cgroups`, switch WSL2 to cgroup v2."
        yield Finding("engine", "warning", described, fix)
    else:
        yield Finding("engine", "ok", described)
    memory = f"{found.memory_bytes / _GIGABYTE:.1f} GB for containers"
    if found.memory_bytes >= _MEMORY_NEEDED:
        yield Finding("memory", "ok", memory)
    else:
        yield Finding("memory", "warning", f"only {memory}", _memory_advice(found))


def _kubernetes(supplier: Supplier, found: Engine | None) -> Finding:
    try:
        compatibility.check(supplier, found)
    except KindlabError as error:
        return Finding("kubernetes", "problem", error.cause, error.fix)
    return Finding("kubernetes", "ok", str(supplier.choices["kubernetes"]))


def _helm(supplier: Supplier) -> Iterator[Finding]:
    """Whether the source has the release that was named."""
    if release := supplier.named_releases.get("helm"):
        try:
            _ = supplier.helm if supplier.settings.helm_bin else supplier.tool_pin("helm")
            yield Finding("helm", "ok", release)
        except KindlabError as error:
            yield Finding("helm", "problem", error.cause, error.fix)


def _charts(supplier: Supplier) -> Iterator[Finding]:
    """Whether the source has the versions that were named."""
    for name, choice in supplier.settings.chart_choices.items():
        if choice.version:
            try:
                with releases.supplying(name, supplier):
                    supplier.chart_source(name).check_has(choice.version)
                yield Finding("chart", "ok", f"{name.capitalize()} {choice.version}")
            except KindlabError as error:
                yield Finding("chart", "problem", error.cause, error.fix)


def _memory_advice(found: Engine) -> str:
    if machine.wsl_version():
        return "Set memory=4GB under [wsl2] in .wslconfig, then run `wsl --shutdown`."
    if found.product == "Docker Desktop":
        return "Give it 4 GB in Docker Desktop's Settings, Resources."
    if machine.system() == "darwin" and found.name == "podman":
        return "Run: podman machine set --memory 4096"
    return "Run fewer experiments at a time: -j 1"


def _clusters(clusters: Clusters, settings: Settings) -> Iterator[Finding]:
    for name in sorted(clusters.names()):
        with clusters.examined(name) as state:
            is_abandoned = state == "abandoned"
        if is_abandoned:
            message = f"{name} was left behind by a run that was killed"
            yield Finding("cluster", "warning", message, "`kindlab clean` removes it.")
        elif state == "kept" and (ailment := clusters.ailment(name)):
            fix = f"`{settings.command('up', name)}` brings it back, with its objects."
            yield Finding("cluster", "warning", f"{name} is kept, but {ailment}", fix)
        else:
            yield Finding("cluster", "ok", f"{name} is {state}")


def _cache(root: Path) -> Finding:
    existing = next(folder for folder in (root, *root.parents) if folder.exists())
    fix = "Make room, or point KINDLAB_CACHE at another folder."
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        return Finding("cache", "problem", f"{root} is not writable", fix)
    free = shutil.disk_usage(existing).free
    message = f"{root}, {free / _GIGABYTE:.0f} GB free"
    if free < _DISK_NEEDED:
        return Finding("cache", "warning", message, fix)
    return Finding("cache", "ok", message)


def _files(supplier: Supplier) -> Iterator[Finding]:
    """What would block claims. Only `packages` cannot simply download it."""
    if supplier.source.name == "upstream":
        return
    course, provisions = supplier.course, Provisions(supplier)
    for name in (name for name in course.listed_charts if name not in supplier.named_releases):
        try:
            yield Finding("chart", "ok", f"{name.capitalize()} {supplier.chart(name).version}")
        except KindlabError as error:
            yield Finding("chart", "warning", error.cause, error.fix)
    named = list(course.own.says.images)
    for name in course.listed_needs:
        need = course.needs.declared[name]
        named += need.images
        try:
            if (need.bundles or need.manifests) and not need.fallback:
                provisions.fetch_files(name)
                parts = provisions.parts[name]
                named += parts.images
                yield Finding(name, "ok", f"{len(parts.bundled) + len(parts.manifests)} file(s)")
        except KindlabError as error:
            yield Finding(name, "warning", error.cause, error.fix)
    if lacking := sorted({name for name in named if images.lacks_stand_in(name, supplier)}):
        message = f"--sources packages has nothing to run in the place of {', '.join(lacking)}."
        yield Finding("images", "warning", message, "Use --sources upstream.")

"""Gives a person the means to reach a kept cluster, without touching a kubeconfig of theirs."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from kindlab.cluster.records import Cluster
from kindlab.errors import UsageError
from kindlab.supply.cache import fingerprint

if TYPE_CHECKING:
    from kindlab.cluster.prepared import Prepared

DEFAULT_NAME = "kindlab"


def check_free(file: Path, cluster_name: str) -> None:
    """Refuses a file unless it is empty, or is just as kindlab wrote it for that cluster."""
    if os.path.lexists(file) and not _is_replaceable(file, cluster_name):
        raise UsageError(f"{file} exists, and kindlab will not overwrite it.", "Name a new file.")
    nearest = next(path for path in (file, *file.absolute().parents) if os.path.lexists(path))
    if not os.access(nearest, os.W_OK) or not (nearest == file or nearest.is_dir()):
        raise UsageError(f"Cannot write {file}, because of {nearest}.", "Name another file.")


def provide(prepared: "Prepared", file: Path | None) -> tuple[Path, Path]:
    """Returns the person's kubeconfig and the folder of the tools."""
    assert prepared.cluster
    tools = _tools(prepared.cluster)
    tools.mkdir(exist_ok=True)
    for link in list(prepared.tools.iterdir()):
        # One rename each, since the folder may be on somebody's PATH right now.
        draft = tools / f".{link.name}"
        draft.unlink(missing_ok=True)
        draft.symlink_to(link.readlink())
        draft.replace(tools / link.name)
    if file:
        _write(file, prepared.cluster)
    return (file or copy_for_people(prepared.cluster)).resolve(), tools


def made_by_up(cache: Path) -> list[Cluster]:
    """By their folders alone, so some may be stopped. One that only a run kept has no tools."""
    found = [Cluster(file.parent.name, file.parent) for file in cache.glob("clusters/*/kubeconfig")]
    usable = [cluster for cluster in found if cluster.is_kept and _tools(cluster).is_dir()]
    return sorted(usable, key=lambda cluster: cluster.name)


def copy_for_people(cluster: Cluster) -> Path:
    """A copy, so that their `kubectl config set-context` neither affects a run nor is undone."""
    if not (file := cluster.folder / "kubeconfig-for-people").exists():
        _write(file, cluster)
    return file


def exports(cluster: Cluster, kubeconfig: Path | None = None) -> list[str]:
    """The lines that lead a shell's kubectl and Helm to it."""
    return [
        f"export KUBECONFIG={shlex.quote(str(kubeconfig or copy_for_people(cluster)))}",
        f'export PATH={shlex.quote(str(_tools(cluster)))}:"$PATH"',
    ]


def _tools(cluster: Cluster) -> Path:
    return cluster.folder / "bin"


def _write(file: Path, cluster: Cluster) -> None:
    check_free(file, cluster.name)  # again: making the cluster took a while
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch(0o600)
    file.chmod(0o600)
    file.write_text(_signed(cluster.kubeconfig.read_text(), cluster.name))


def _signed(text: str, cluster_name: str) -> str:
    return f"# Written by kindlab for the cluster {cluster_name} ({fingerprint(text)})\n{text}"


def _is_replaceable(file: Path, cluster_name: str) -> bool:
    if not file.is_file():
        return False
    try:
        text = file.read_text()
    except (OSError, ValueError):
        return False
    return text in {"", _signed(text.partition("\n")[2], cluster_name)}

"""Gives a person the means to reach a kept cluster, without touching a kubeconfig of theirs."""

import os
from pathlib import Path

from kindlab.cluster.prepared import Prepared
from kindlab.errors import UsageError
from kindlab.supply.cache import fingerprint


def check_free(file: Path, cluster_name: str) -> None:
    """Refuses a file unless it is empty, or is just as kindlab wrote it for that cluster."""
    if os.path.lexists(file) and not _is_replaceable(file, cluster_name):
        raise UsageError(f"{file} exists, and kindlab will not overwrite it.", "Name a new file.")
    nearest = next(path for path in (file, *file.absolute().parents) if os.path.lexists(path))
    if not os.access(nearest, os.W_OK) or not (nearest == file or nearest.is_dir()):
        raise UsageError(f"Cannot write {file}, because of {nearest}.", "Name another file.")


def provide(prepared: Prepared, file: Path | None) -> tuple[Path, Path]:
    """Returns the person's kubeconfig and the folder of the tools."""
    assert prepared.cluster
    tools = prepared.cluster.folder / "bin"
    tools.mkdir(exist_ok=True)
    for link in list(prepared.tools.iterdir()):
        # One rename each, since the folder may be on somebody's PATH right now.
        draft = tools / f".{link.name}"
        draft.unlink(missing_ok=True)
        draft.symlink_to(link.readlink())
        draft.replace(tools / link.name)
    # A copy, so that their `kubectl config set-context` has no effect on a run, and is not undone.
    config = file or prepared.cluster.folder / "kubeconfig-for-people"
    if file or not config.exists():
        check_free(config, prepared.cluster.name)  # again: making the cluster took a while
        config.parent.mkdir(parents=True, exist_ok=True)
        config.touch(0o600)
        config.chmod(0o600)
        config.write_text(_signed(prepared.cluster.kubeconfig.read_text(), prepared.cluster.name))
    return config.resolve(), tools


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

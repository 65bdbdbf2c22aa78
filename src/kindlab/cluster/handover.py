"""Gives a person the means to reach a kept cluster, without touching a kubeconfig of theirs."""

import shutil
from pathlib import Path

import yaml

from kindlab.cluster.bench import Bench
from kindlab.errors import UsageError


def check_free(file: Path, cluster_name: str) -> None:
    """Refuses a file that holds anything but an earlier kubeconfig of that same cluster."""
    if not file.exists():
        return
    try:
        config = yaml.safe_load(file.read_text())
        known = {entry["name"] for key in ("clusters", "users") for entry in config[key]}
        is_free = known == {f"kind-{cluster_name}"}
    except (OSError, ValueError, yaml.YAMLError, LookupError, TypeError):
        is_free = file.is_file() and file.stat().st_size == 0
    if not is_free:
        raise UsageError(f"{file} exists, and kindlab will not overwrite it.", "Name a new file.")


def hand_over(bench: Bench, file: Path | None) -> tuple[Path, Path]:
    """Returns the person's kubeconfig and the folder of the tools."""
    assert bench.cluster
    tools = bench.cluster.folder / "bin"
    shutil.rmtree(tools, ignore_errors=True)
    shutil.copytree(bench.tools, tools, symlinks=True)
    # A copy, so that their `kubectl config set-context` has no effect on a run, and is not undone.
    config = file or bench.cluster.folder / "kubeconfig-for-people"
    if file or not config.exists():
        config.parent.mkdir(parents=True, exist_ok=True)
        config.touch()
        config.chmod(0o600)
        config.write_text(bench.cluster.kubeconfig.read_text())
    return config.resolve(), tools

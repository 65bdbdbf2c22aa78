"""Gives the node two settings of Podman's for which kind has no option.

A containers.conf could hold them, but Podman 4.3 reads ours only in the place of the user's own.
"""

import os
import shlex
from pathlib import Path

from kindlab.host.engine import Engine

_OPTIONS = (
    # Podman's default of 2048 is meant for one program, and a node runs dozens of pods.
    "--pids-limit=-1",
    # kind waits for a line in the node's log, which rootless Podman's journald driver can lose.
    "--log-driver=k8s-file",
)


def environment(engine: Engine, folder: Path) -> dict[str, str]:
    """The one for kind, in which `podman` is a script in that folder that adds the options."""
    if engine.name != "podman":
        return engine.env
    shim, path = folder / "podman", os.environ.get("PATH", os.defpath)
    folder.mkdir(exist_ok=True)
    shim.write_text(
        "#!/bin/sh\n"
        f'if [ "$1" = run ]; then shift; set -- run {shlex.join(_OPTIONS)} "$@"; fi\n'
        f"PATH={shlex.quote(path)}\n"
        'exec podman "$@"\n'
    )
    shim.chmod(0o755)
    return engine.env | {"PATH": f"{folder}{os.pathsep}{path}"}

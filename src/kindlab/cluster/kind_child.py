"""Runs pytest-kind's KindCluster, as `python -m`, in a process that can be timed and stopped.

KindCluster has no time-outs, writes into the working folder and adopts any cluster of its name.
The parent checks the name and picks the folder; this process gives it something to kill.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

from pytest_kind import KindCluster


def main(action: str, name: str, kind: str, kubeconfig: str, *image_and_config: str) -> int:
    threading.Thread(target=_die_with_parent, args=[os.getppid()], daemon=True).start()
    if not Path(kind).is_file():  # KindCluster would download an old one, unverified
        print(f"{kind} is missing", file=sys.stderr)
        return 1
    image, config = image_and_config or (None, None)
    cluster = KindCluster(name, Path(kubeconfig), image=image, kind_path=Path(kind))
    try:
        if action == "create":
            cluster.create(config)
        else:
            cluster.delete()
    except subprocess.CalledProcessError as failure:
        return failure.returncode  # kind has said why
    return 0


def _die_with_parent(parent: int) -> None:
    """A run that is killed outright must not leave kind building a cluster behind its back."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""Runs pytest-kind's KindCluster, as `python -m`, in a process that can be timed and stopped.

KindCluster has no time-outs, writes into the working folder and adopts any cluster of its name.
The parent checks the name and picks the folder; this process gives it something to kill.
"""

import subprocess
import sys
from pathlib import Path
from unittest import mock

from pytest_kind import KindCluster


def main(action: str, name: str, kind: str, kubeconfig: str, *image_and_config: str) -> int:
    if not Path(kind).is_file():  # KindCluster would download an old one, unverified
        print(f"{kind} is missing", file=sys.stderr)
        return 1
    image, config = image_and_config or (None, None)
    cluster = KindCluster(name, Path(kubeconfig), image=image, kind_path=Path(kind))
    try:
        if action == "create":
            # It would first run `kind get clusters`, to adopt one. The parent has looked already,
            # and before kind 0.33 that command fails on Podman 6.
            with mock.patch("subprocess.check_output", return_value=""):
                cluster.create(config)
        else:
            cluster.delete()
    except subprocess.CalledProcessError as failure:
        return failure.returncode  # kind has said why
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

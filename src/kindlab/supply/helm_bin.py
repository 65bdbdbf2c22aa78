"""The Helm that --helm-bin gives."""

import re
from pathlib import Path

from kindlab.errors import UsageError
from kindlab.host import process
from kindlab.supply.artifacts import Tool, version_in


def checked(path: Path, release: str) -> Tool:
    """`release` is the one that --helm names as well, if any."""
    answer = process.run([path, "version", "--short"], env={}, timeout=30, check=False)
    if not re.match(r"v[34]\.\d+\.\d+", answer.stdout):
        raise UsageError(f"--helm-bin {path} is not Helm 3 or 4: {answer.describe()}")
    version = version_in(answer.stdout, str(path))
    if release not in {"", version}:
        cause = f"--helm asks for {release}, but --helm-bin {path} is Helm {version}."
        raise UsageError(cause, "Leave one of them out.")
    return Tool(path, version)

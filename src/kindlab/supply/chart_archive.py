"""What is inside a packaged chart."""

import tarfile
from pathlib import Path


def chart_yaml(archive: Path) -> bytes:
    """The chart's own Chart.yaml, and not a subchart's. It raises LookupError if there is none."""
    with tarfile.open(archive, "r:gz") as files:
        # The whole list is read, so that an archive that is cut short is noticed.
        members = [each for each in files if each.name.partition("/")[2] == "Chart.yaml"]
        file = files.extractfile(members[0])
        return file.read() if file else b""

"""The harness knows no course: only an add-on's own folder, and the old names, speak of it."""

import re
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src" / "kindlab"
NAMES = re.compile(r"(?i)traefik|\bargo|(?<!rattler\.)gateway|oci_?registry")


def test_no_other_file_names_an_add_on():
    files = [
        file.relative_to(SOURCE)
        for file in SOURCE.rglob("*")
        if file.is_file() and file.suffix != ".pyc" and NAMES.search(file.read_text())
    ]

    assert [str(file) for file in files if file.parts[0] != "addons"] == ["old_names.py"]

"""Every run pays for what it imports."""

import subprocess
import sys

SELDOM_NEEDED = {
    *("jinja2", "kubernetes", "markdown_it", "pytest_kind", "requests", "tomlkit"),
    *("kindlab.changes", "kindlab.pages.run"),
}


def test_a_run_starts_without_what_it_seldom_needs():
    program = "import sys, kindlab.cli.main, kindlab.cli.run; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120)

    assert "kindlab.plugin.verdicts" in loaded.split()
    assert SELDOM_NEEDED.intersection(loaded.split()) == set()

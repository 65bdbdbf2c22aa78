"""Installing kindlab must not change other pytest suites."""

import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path

from support.commands import run

UNRELATED = """
import sys

def test_kindlab_is_absent(request):
    assert [name for name in sys.modules if name.startswith("kindlab")] == []
    assert not request.config.pluginmanager.has_plugin("kindlab.plugin")
"""


def test_package_declares_no_pytest_plugin():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert "pytest11" not in project.get("entry-points", {})
    assert {entry.group for entry in distribution("kindlab").entry_points} == {"console_scripts"}


def test_unrelated_suite_loads_none_of_kindlab_and_keeps_its_own_options(tmp_path):
    (tmp_path / "test_theirs.py").write_text(UNRELATED)
    (tmp_path / "conftest.py").write_text(
        "def pytest_addoption(parser):\n    parser.addoption('--report')"
    )
    env = {"KINDLAB_PACE": "nonsense", "PYTEST_ADDOPTS": None, "PYTEST_PLUGINS": None}

    ran = run([sys.executable, "-m", "pytest", "-q", "--report=theirs"], cwd=tmp_path, env=env)

    assert (ran.status, "1 passed" in ran.text) == (0, True), ran.text

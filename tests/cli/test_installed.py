"""kindlab from a wheel, far from the checkout."""

import sys
import zipfile
from pathlib import Path

import pytest
from support.commands import run

ROOT = Path(__file__).parents[2]


@pytest.mark.cluster
def test_wheel_runs_its_own_labs_and_writes_nothing_beside_them(tmp_path, kept_cluster):
    build = run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT
    )
    assert build.status == 0, build.text
    site, elsewhere = tmp_path / "site", tmp_path / "elsewhere"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    elsewhere.mkdir()
    (elsewhere / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option\n")
    (tmp_path / "conftest.py").write_text("raise SystemExit('not ours')")
    before = set(site.rglob("*"))

    claim = "helm-drift/statefulset-pvc-orphaned"
    command = [sys.executable, "-m", "kindlab", "run", claim, "--json", f"--report={tmp_path}"]
    env = {"PYTHONPATH": site, "PYTHONPYCACHEPREFIX": None, "PYTEST_ADDOPTS": "--no-such-option"}
    ran = run([*command, "--cluster-name", kept_cluster["name"]], cwd=elsewhere, env=env)

    (result,) = ran.json()["claims"]
    assert (ran.status, result["verdict"]) == (0, "confirmed")
    assert any(str(site) in step.get("command", "") for step in result["transcript"])
    added = {path.relative_to(site / "kindlab") for path in set(site.rglob("*")) - before}
    assert [path for path in added if path.parts[0] in {"labs", "manifests"}] == []
    assert [path.name for path in elsewhere.iterdir()] == ["pytest.ini"]

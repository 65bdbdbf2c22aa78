"""The workflows that `kindlab init` writes, and where they install kindlab from."""

import json
import re
import subprocess
from importlib.metadata import Distribution
from pathlib import Path

import pytest
import yaml

from kindlab.adoption import origin, scaffold
from kindlab.course.course import load

OWN = Path(__file__).parents[2] / scaffold.WORKFLOWS
COMMIT = "0123456789abcdef0123456789abcdef01234567"
GIT = {"vcs_info": {"vcs": "git", "commit_id": COMMIT, "requested_revision": "main"}}


def installed(folder, noted):
    (info := folder / "kindlab-1.2.3.dist-info").mkdir()
    (info / "METADATA").write_text("Name: kindlab\nVersion: 1.2.3\n")
    if noted:
        (info / "direct_url.json").write_text(json.dumps(noted))
    return origin.of(Distribution.at(info))


def test_own_nightly_is_what_the_template_gives():
    fresh = scaffold.workflow("nightly", None, load())
    assert (OWN / "nightly.yml").read_text() == fresh, "Run scripts/nightly-workflow."


@pytest.mark.parametrize("name", ["nightly", "pull-request"])
def test_actions_are_pinned_and_no_expression_reaches_a_shell(name):
    workflow = yaml.safe_load(scaffold.workflow(name, "kindlab==1.2.3", load()))
    steps = [step for job in workflow["jobs"].values() for step in job["steps"]]
    pinned = re.findall(r"uses: (\S+@[0-9a-f]{40})", (OWN / "nightly.yml").read_text())

    assert workflow["env"] == {"KINDLAB_PACKAGE": "kindlab==1.2.3"}
    assert {step["uses"] for step in steps if "uses" in step} <= set(pinned)
    assert [step for step in steps if "${{" in step.get("run", "")] == []


def test_pull_request_gets_no_secret_and_no_right_to_write():
    text = scaffold.workflow("pull-request", "kindlab==1.2.3", load())
    workflow = yaml.safe_load(text)
    (job,) = workflow["jobs"].values()

    assert workflow[True] == {"pull_request": None}  # YAML 1.1 reads `on` so
    assert (workflow["permissions"], job["permissions"]) == ({}, {"contents": "read"})
    assert job["steps"][0]["with"] == {"persist-credentials": False, "fetch-depth": 0}
    assert not re.search(r"secrets\.|(?i:token)|cache/save", text)


@pytest.mark.parametrize(
    ("noted", "package", "has_notice"),
    [
        (None, "kindlab==1.2.3", False),
        (
            {"url": "https://git.example/o/k.git", "subdirectory": "tools/k", **GIT},
            f"kindlab @ git+https://git.example/o/k.git@{COMMIT}#subdirectory=tools/k",
            False,
        ),
        (
            {"url": "https://me:hunter22@git.example:8443/k?token=hunter22", **GIT},
            f"kindlab @ git+https://git.example:8443/k@{COMMIT}",
            True,
        ),
        (
            {"url": "ssh://git@git.example:22/o/k.git", **GIT},
            f"kindlab @ git+https://git.example/o/k.git@{COMMIT}",
            True,
        ),
        ({"url": "file:///srv/k", **GIT}, f"kindlab @ git+file:///srv/k@{COMMIT}", True),
        (
            {"url": "https://files.example/k.whl", "archive_info": {"hashes": {"sha256": "ab"}}},
            "kindlab @ https://files.example/k.whl#sha256=ab",
            False,
        ),
        ({"url": "file:///srv/k.whl", "archive_info": {}}, "", True),
        ({"url": "file:///no/such/clone", "dir_info": {}}, "", True),
    ],
)
def test_package_is_where_this_copy_came_from(tmp_path, noted, package, has_notice):
    found = installed(tmp_path, noted)
    assert (found.package, bool(found.notice)) == (package, has_notice)


@pytest.mark.parametrize("remote", ["https://me:hunter22@git.example/o/k", "git@git.example:o/k"])
def test_clone_is_installed_from_its_remote_at_its_commit(tmp_path, remote):
    def git(*words):
        command = ["git", "-C", tmp_path, "-c", "user.name=A", "-c", "user.email=a@example.com"]
        return subprocess.check_output([*command, *words], text=True, timeout=60).strip()

    (folder := tmp_path / "my tools").mkdir()
    (folder / "pyproject.toml").touch()
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "First"]):
        git(*words)
    git("remote", "add", "origin", remote)

    found = installed(tmp_path, {"url": folder.as_uri(), "dir_info": {"editable": True}})

    at = f"{git('rev-parse', 'HEAD')}#subdirectory=my%20tools"
    assert found.package == f"kindlab @ git+https://git.example/o/k@{at}"
    assert found.notice.startswith("Push kindlab's commit")

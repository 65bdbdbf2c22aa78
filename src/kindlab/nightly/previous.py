"""Fetches the last night's report, from the artifact that its run uploaded."""

import io
import zipfile
import zlib
from pathlib import Path
from typing import Any

from kindlab.errors import EnvironmentFailure
from kindlab.host.files import replace as replace_file
from kindlab.nightly.github import WorkflowRun
from kindlab.report.model import FILE_NAME

ARTIFACT = "nightly-report"
_NIGHTS_BACK = 7


def fetch(run: WorkflowRun, folder: Path) -> int | None:
    """Returns the id of the run that it came from, or None if there is no earlier report."""
    github, path = run.github, f"/repos/{run.repository}/actions/artifacts"
    (folder / FILE_NAME).unlink(missing_ok=True)
    with github.understood():
        found = [a for a in github.pages(path, "artifacts", name=ARTIFACT) if _counts(a, run)]
        found.sort(key=lambda artifact: artifact["created_at"], reverse=True)
        for artifact in found[:_NIGHTS_BACK]:
            # A night on which no cell reported has an artifact without a report.
            if text := _report_in(github.get(f"{path}/{int(artifact['id'])}/zip").content):
                folder.mkdir(parents=True, exist_ok=True)
                replace_file(folder / FILE_NAME, text)
                return int(artifact["workflow_run"]["id"])
    return None


def _counts(artifact: Any, run: WorkflowRun) -> bool:
    origin = artifact.get("workflow_run") or {}
    return (
        not artifact["expired"]
        and origin.get("head_branch") == run.branch
        # A fork's pull request can upload any name, from a branch of any name.
        and origin["head_repository_id"] == origin["repository_id"]
        and str(origin["id"]) != run.id  # an earlier attempt at tonight
    )


def _report_in(content: bytes) -> str | None:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return archive.read(FILE_NAME).decode(errors="replace")
    except KeyError:
        return None
    except (zipfile.BadZipFile, zlib.error):
        raise EnvironmentFailure(f"The last {ARTIFACT} artifact arrived damaged.") from None

"""Runs a request in a process of its own, for callers that make one run after another."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.host import process
from kindlab.report import files
from kindlab.report.model import FILE_NAME, Report
from kindlab.runs.request import Request

_TIME_LIMIT = 24 * 3600  # each experiment has a limit of its own
_ERROR = "kindlab: "


def run_apart(request: Request, env: Mapping[str, str] | None = None) -> Report:
    """It prints nothing. A run that is refused, or leaves no report, raises what it said."""
    with TemporaryDirectory(prefix="kindlab-report-") as scratch:
        folder = request.report or Path(scratch)
        arguments = replace(request, report=folder).arguments()
        command = [sys.executable, "-P", "-m", "kindlab", "run", *arguments]
        ended = process.run_to_its_end(command, timeout=_TIME_LIMIT, env=env)
        _, has_error, said = ended.stderr.strip().partition(_ERROR)
        if ended.status == UsageError.exit_status:
            raise UsageError(said if has_error else ended.describe())
        if not (folder / FILE_NAME).exists():
            raise EnvironmentFailure(said if has_error else ended.describe())
        (report,) = files.read(folder)
        return report

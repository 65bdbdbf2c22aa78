"""The report of a run. Its fields are those of report.json, which docs/report.md describes."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from kindlab.claims.verdict import Verdict

FORMAT = 1
FILE_NAME = "report.json"


@dataclass
class Result:
    id: str
    verdict: str
    seconds: float = 0
    statement: str = ""
    section: str = ""
    needs: list[str] = field(default_factory=list)
    corrections: list[str] = field(default_factory=list)
    control: str | None = None
    reason: str | None = None
    expected: str | None = None
    seen: str | None = None
    location: str | None = None
    namespace: str | None = None
    transcript: list[dict[str, Any]] = field(default_factory=list)
    figures: list[dict[str, Any]] = field(default_factory=list)
    timelines: list[dict[str, Any]] = field(default_factory=list)
    diagnostics: dict[str, list[str]] = field(default_factory=dict)
    rerun: str = ""


@dataclass
class Report:
    environment: dict[str, Any]
    started: str
    seconds: float
    controls: bool
    interrupted: bool
    claims: list[Result]
    not_run: list[str]

    def having(self, *verdicts: Verdict) -> list[Result]:
        return [result for result in self.claims if result.verdict in verdicts]

    def write(self, folder: Path) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f".{FILE_NAME}.{os.getpid()}"
        draft.write_text(json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n")
        return draft.replace(folder / FILE_NAME)

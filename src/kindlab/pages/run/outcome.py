"""What became of a step."""

import time
from dataclasses import dataclass, field

from kindlab.claims.verdict import STALE, Status
from kindlab.pages.match.comparison import Comparison
from kindlab.pages.match.volatile import is_header
from kindlab.pages.plan.model import Step
from kindlab.pages.run.terminal import Printed


@dataclass
class Outcome:
    step: Step
    status: Status
    reason: str = ""
    printed: Printed = field(default_factory=lambda: Printed(""))
    comparison: Comparison | None = None
    typed: str = ""  # the command as it was run, if it was
    seconds: float = 0
    judged: float = field(default_factory=time.monotonic)  # when
    secrets: set[str] = field(default_factory=set)  # that the cluster held at the time

    @property
    def is_stale(self) -> bool:
        return self.status in STALE

    @property
    def has_worked(self) -> bool:
        return bool(self.typed) and not self.printed.status

    @property
    def has_other_header(self) -> bool:
        """Then it is stale on any cluster, however long one waits."""
        shown, rows = (self.comparison.shown, self.comparison.rows) if self.comparison else ([], [])
        are_tables = shown and rows and is_header(shown[0].text) and is_header(rows[0].text)
        return bool(are_tables) and not shown[0].matches(rows[0])

    @property
    def difference(self) -> tuple[str, str]:
        """The page's lines that were not printed, and the printed ones that it lacks."""
        if not self.comparison or self.status == Status.FAILED:
            return self.step.shown_text, self.printed.text
        missing, extra = self.comparison.missing, self.comparison.extra
        return "\n".join(line.text for line in missing), "\n".join(row.text for row in extra)

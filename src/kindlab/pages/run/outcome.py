"""What became of a step."""

from dataclasses import dataclass, field

from kindlab.claims.verdict import STALE, Status
from kindlab.pages.match.comparison import Comparison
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

    @property
    def is_stale(self) -> bool:
        return self.status in STALE

    @property
    def has_worked(self) -> bool:
        return bool(self.typed) and not self.printed.status

    @property
    def difference(self) -> tuple[str, str]:
        """The page's lines that were not printed, and the printed ones that it lacks."""
        if not self.comparison or self.status == Status.FAILED:
            return self.step.shown_text, self.printed.text
        missing, extra = self.comparison.missing, self.comparison.extra
        return "\n".join(line.text for line in missing), "\n".join(row.text for row in extra)

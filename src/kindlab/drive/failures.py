"""Ways in which an experiment can end early, besides a plain `assert`."""

from kindlab.drive.comparison import SHOWN_LENGTH
from kindlab.errors import EnvironmentFailure
from kindlab.host.process import Finished
from kindlab.text.redaction import redacted


class Mismatch(AssertionError):
    def __init__(self, what: str, expected: str, seen: str, diff: str | None = None) -> None:
        super().__init__(f"{what}\nexpected: {expected}\nseen:     {seen}")
        self.what = what
        self.expected = expected
        self.seen = seen
        self.diff = diff


class CommandFailed(Mismatch):
    """A step that the experiment relies on was refused."""

    def __init__(self, finished: Finished) -> None:
        said = redacted((finished.stderr or finished.stdout).strip(), SHOWN_LENGTH)
        seen = f"exit status {finished.status}: {said}"
        super().__init__(f"`{finished.command}` failed", "exit status 0", seen)


class Absent(AssertionError, AttributeError):
    """An object, or a field of one, is not there. A wait takes that for "not yet"."""


class MissingNeed(EnvironmentFailure):
    """The experiment turns out to need something that this machine lacks, so it is blocked."""

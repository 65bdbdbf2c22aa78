"""Ways in which a cluster can contradict an experiment, besides a plain `assert`."""

from kindlab.host.process import Finished


class Mismatch(AssertionError):
    def __init__(self, what: str, expected: str, seen: str) -> None:
        super().__init__(f"{what}\nexpected: {expected}\nseen:     {seen}")
        self.what = what
        self.expected = expected
        self.seen = seen


class CommandFailed(Mismatch):
    """A step that the experiment relies on was refused."""

    def __init__(self, finished: Finished) -> None:
        said = (finished.stderr or finished.stdout).strip()[-1500:]
        seen = f"exit status {finished.status}: {said}"
        super().__init__(f"`{finished.command}` failed", "exit status 0", seen)


class Absent(AssertionError, AttributeError):
    """An object, or a field of one, is not there. A wait takes that for "not yet"."""

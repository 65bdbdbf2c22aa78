from enum import StrEnum


class Verdict(StrEnum):
    CONFIRMED = "confirmed"  # the cluster does what the lesson says
    ERRATUM = "erratum"  # the lesson is wrong here, and the cluster does what the correction says
    BROKEN = "broken"  # the cluster does neither
    BLOCKED = "blocked"  # a need is missing
    ERROR = "error"  # the harness or the machine failed


class Status(StrEnum):
    """Of one step of a page."""

    MATCHED = "matched"  # it ran, and printed what the page shows
    RAN = "ran"  # it ran, and the page shows no output
    DIFFERS = "differs"  # it printed something else
    FAILED = "failed"  # it failed where the page shows no failure, or the reverse
    BLOCKED = "blocked"  # something is missing here, or a step that it depends on was not run
    SKIPPED = "skipped"  # it is not meant to be run, or a machine cannot run it


STALE = (Status.DIFFERS, Status.FAILED)


class Severity(StrEnum):
    """Of an erratum, the worse first."""

    ERROR = "error"  # a learner who follows the text is stopped or misled
    MINOR = "minor"

from enum import StrEnum


class Verdict(StrEnum):
    CONFIRMED = "confirmed"  # the cluster does what the lesson says
    ERRATUM = "erratum"  # the lesson is wrong here, and the cluster does what the correction says
    BROKEN = "broken"  # the cluster does neither
    BLOCKED = "blocked"  # a need is missing
    ERROR = "error"  # the harness or the machine failed

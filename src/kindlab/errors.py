"""Failures that a person can act on. Each names its cause and its fix, and needs no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class KindlabError(Exception):
    exit_status = 3

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause}\n{fix}" if fix else cause)
        self.cause = cause
        self.fix = fix


class UsageError(KindlabError):
    """The command line, a setting or a file that the user gave is wrong."""

    exit_status = 2


class EnvironmentFailure(KindlabError):
    """The machine, a tool or the cluster failed, which says nothing about a lesson."""


class Unavailable(EnvironmentFailure):
    """Something cannot be had here. Claims that can do without it still run."""


def suggest(typed: str, known: Iterable[str]) -> str:
    """The fix for a mistyped name."""
    names = sorted(known)
    if close := get_close_matches(typed, names, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from: {', '.join(names)}."


def either(choices: Iterable[str]) -> str:
    """Such as "1.35, 1.36 or 1.37"."""
    return " or ".join(", ".join(sorted(choices)).rsplit(", ", 1))

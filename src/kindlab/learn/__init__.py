"""Learners' tasks and their checks. A lab's tasks import what they need from here and `kindlab`."""

from typing import TYPE_CHECKING

from kindlab.errors import suggest
from kindlab.learn.quiz import Question, grade, right_answers, wording
from kindlab.learn.steadiness import PROOF_SECONDS
from kindlab.learn.steadiness import unproven as unproven_container
from kindlab.learn.task import Blocked, Solution, Unsolved, expect, task
from kindlab.learn.work import Work
from kindlab.learn.workshop import Workshop

if TYPE_CHECKING:  # a subpackage, which Python loads for whoever imports it from here
    from kindlab.learn import drift

__all__ = [
    "PROOF_SECONDS",
    "Blocked",
    "Question",
    "Solution",
    "Unsolved",
    "Work",
    "Workshop",
    "drift",
    "expect",
    "grade",
    "right_answers",
    "suggest",
    "task",
    "unproven_container",
    "wording",
]

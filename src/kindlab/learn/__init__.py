"""Learners' tasks and their checks. A lab's tasks*.py imports what it needs from here."""

from kindlab.learn.task import Blocked, Solution, Unsolved, expect, task
from kindlab.learn.work import Work
from kindlab.learn.workshop import Workshop

__all__ = ["Blocked", "Solution", "Unsolved", "Work", "Workshop", "expect", "task"]

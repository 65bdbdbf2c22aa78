"""Learners' tasks and their checks. A lab's tasks import what they need from here and `kindlab`."""

from typing import TYPE_CHECKING

from kindlab.errors import suggest
from kindlab.learn.answers import Answers
from kindlab.learn.forms import Form, number, one_of
from kindlab.learn.quiz import Question, grade, right_answers, wording
from kindlab.learn.shell_words import shell_words
from kindlab.learn.steadiness import PROOF_SECONDS
from kindlab.learn.steadiness import unproven as unproven_container
from kindlab.learn.task import Blocked, Solution, Unproven, Unreadable, Unsolved, expect, task
from kindlab.learn.work import Work
from kindlab.learn.workshop import Workshop
from kindlab.learn.yaml_file import YamlFile
from kindlab.text.translation import tr

if TYPE_CHECKING:  # a module that Python loads for whoever imports it from here
    from kindlab.learn import drift

__all__ = [
    "PROOF_SECONDS",
    "Answers",
    "Blocked",
    "Form",
    "Question",
    "Solution",
    "Unproven",
    "Unreadable",
    "Unsolved",
    "Work",
    "Workshop",
    "YamlFile",
    "drift",
    "expect",
    "grade",
    "number",
    "one_of",
    "right_answers",
    "shell_words",
    "suggest",
    "task",
    "tr",
    "unproven_container",
    "wording",
]

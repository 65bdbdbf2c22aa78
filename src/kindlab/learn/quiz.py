"""Questions with one right answer, which is compared as the learner spelled it."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kindlab.learn import yaml_file
from kindlab.learn.task import Unsolved


@dataclass(frozen=True)
class Question:
    text: str
    right: str
    look: str  # what to say to a wrong answer
    also: Sequence[str] = ()  # other ways to put the right one
    mistakes: Mapping[str, str] = field(default_factory=dict)  # what to say to a typical slip


def wording(questions: Mapping[str, Question]) -> dict[str, str]:
    """For `@task(questions=...)`."""
    return {key: question.text for key, question in questions.items()}


def right_answers(questions: Mapping[str, Question]) -> dict[str, str]:
    """For `Solution(answers=...)`."""
    return {key: question.right for key, question in questions.items()}


def grade(answers: yaml_file.Mapping, questions: Mapping[str, Question]) -> None:
    """Stops at the first wrong answer, and does not give the right one away."""
    for key, question in questions.items():
        # The spelling, since YAML would turn an answer of 1.20 into 1.2 and 0123 into 83.
        spelled = answers.spellings.get(key)
        given = _plain(spelled if spelled is not None else str(answers[key]))
        if given not in map(_plain, (question.right, *question.also)):
            mistakes = {_plain(wrong): why for wrong, why in question.mistakes.items()}
            raise Unsolved(
                f"another answer to: {question.text}",
                f"{key}: {(spelled or str(answers[key]))[:80]} (line {answers.lines[key]})",
                mistakes.get(given, question.look),
            )


def _plain(answer: str) -> str:
    words = re.sub(r"""[\s\[\](){}"'`,]+""", " ", unicodedata.normalize("NFKC", answer).casefold())
    return re.sub(r"^(an?|the) ", "", words.strip(" ."))

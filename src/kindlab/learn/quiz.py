"""Questions with one right answer, which is compared as the learner spelled it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kindlab.learn.answers import Answers
from kindlab.learn.forms import Form, plain
from kindlab.learn.task import Unsolved
from kindlab.text.translation import tr


@dataclass(frozen=True)
class Question:
    """A question with one right answer.

    `look` is said to a wrong answer, and `mistakes` has what to say to typical ones. `also` has
    other ways to put the right one. With no `form`, any text can be read.
    """

    text: str
    right: str
    look: str
    also: Sequence[str] = ()
    mistakes: Mapping[str, str] = field(default_factory=dict)
    form: Form | None = None

    def __post_init__(self) -> None:
        mistakes = {wrong: tr(why) for wrong, why in self.mistakes.items()}
        vars(self).update(text=tr(self.text), look=tr(self.look), mistakes=mistakes)


def wording(questions: Mapping[str, Question]) -> dict[str, str]:
    """For `@task(questions=...)`."""
    return {key: question.text for key, question in questions.items()}


def right_answers(questions: Mapping[str, Question]) -> dict[str, str]:
    """For `Solution(answers=...)`."""
    return {key: question.right for key, question in questions.items()}


def grade(answers: Answers, questions: Mapping[str, Question]) -> None:
    """Stops at the first answer that is wrong or unreadable, and gives no right one away."""
    for key, question in questions.items():
        given, also = _bare(answers.text_of(key)), set(map(_bare, question.also))
        if question.form and given not in also:
            given = _bare(question.form.of(answers, key))
        if given not in {_bare(question.right), *also}:
            mistakes = {_bare(wrong): why for wrong, why in question.mistakes.items()}
            raise Unsolved(
                tr("another answer to: {question}", question=question.text),
                answers.quote_of(key),
                mistakes.get(given, question.look),
            )


def _bare(answer: str) -> str:
    return re.sub(r"^(an?|the) ", "", plain(answer))

"""The way to kindlab's own Argo CD, which decides every question about a project or a set."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from kindlab import EnvironmentFailure
from kindlab.learn import Blocked, Unsolved, Work, Workshop, tr

_Candidate = TypeVar("_Candidate")


@contextmanager
def asking(work: Work) -> Iterator[Any]:
    """Gives the add-on's `Judge`, and turns its failures into a check's."""
    grading = work.addon("argocd")
    try:
        yield grading.judge_of(work, tr("Asking Argo CD"))
    except grading.Refused as refusal:
        raise Unsolved(
            tr("objects that the API server accepts"),
            str(refusal),
            tr("Correct the field that it names. `kubectl apply` would be refused too."),
        ) from None
    except EnvironmentFailure as failure:
        raise Blocked(
            tr(
                "Argo CD itself judges this task, and kindlab cannot run it here.\n{cause}\n"
                "`kindlab start {task}` fetches what it needs.",
                cause=failure.cause,
                task=work.task.id,
            )
        ) from None


def prepare(shop: Workshop) -> str | None:
    step = tr("Preparing the Argo CD that judges your work")
    judge = shop.addon("argocd").judge_of(shop, step)
    try:
        judge.prepare()
        if not shop.task.namespace:  # a cluster checks the fields of its own objects
            judge.require_schema()
    except EnvironmentFailure as failure:
        return tr("This task cannot be checked until this is mended:\n{cause}", cause=failure)
    return None


def first_to_pass(
    candidates: Iterable[_Candidate], review: Callable[[_Candidate], object]
) -> _Candidate:
    """Drafts and other people's objects spoil nothing. If none passes, the first says why."""
    obstacles: list[Unsolved | Blocked] = []
    for candidate in candidates:
        try:
            review(candidate)
        except (Unsolved, Blocked) as obstacle:
            obstacles.append(obstacle)
        else:
            return candidate
    raise obstacles[0]

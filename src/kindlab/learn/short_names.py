"""Finds what a learner means by `rescue`, or by `roll`."""

from pathlib import Path

from kindlab.claims import ids
from kindlab.errors import UsageError
from kindlab.learn.task import Task, find
from kindlab.text.plain import some_of
from kindlab.text.translation import tr


def tasks_called(labs: Path, typed: str) -> list[Task]:
    """A lab or an id, or else a task's name, or else the start of one of the three."""
    try:
        return find(labs, [typed])
    except UsageError:
        tasks = find(labs, [])
        if not (meant := _meanings(tasks, typed)):
            raise
    if len(meant) > 1:
        cause = tr("{typed} could mean: {names}.", typed=typed, names=some_of(sorted(meant)))
        raise UsageError(cause, tr("Name one of them."))
    return [task for task in tasks if ids.is_among(task.id, meant)]


def _meanings(tasks: list[Task], typed: str) -> set[str]:
    if "/" in typed:
        return {task.id for task in tasks if task.id.startswith(typed)}
    by_name = {task.id for task in tasks if task.name.startswith(typed)}
    by_lab = {task.lab for task in tasks if task.lab.startswith(typed)}
    return {task.id for task in tasks if task.name == typed} or by_name | by_lab

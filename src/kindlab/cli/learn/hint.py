"""`kindlab hint`."""

from typing import Annotated

import typer

from kindlab.cli.common import AsJson, console, print_json, say
from kindlab.cli.learn.options import for_a_learner
from kindlab.cli.learn.wording import heading, hint_text, tell
from kindlab.learn import hints
from kindlab.learn.task import Task
from kindlab.learn.tracker import Tracker
from kindlab.report.terminal import show_indented
from kindlab.text.translation import tr


@for_a_learner
def hint(
    tracker: Tracker,
    named: list[Task],
    level: Annotated[
        int | None, typer.Option(min=1, help="Show this many. Default: one more than last time.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Give the next hint. For a lab, on its first task that is not done."""
    coach, tasks = tracker.coach, named or [tracker.current()]
    undone = (task for task in tasks if len(tasks) == 1 or not tracker.is_done(task))
    if not (task := next(undone, None)):
        print_json({"id": None, "hints": []}) if as_json else say(tr("Every task is done."))
        return
    count = min(level or hints.next_level(task, coach.folder, coach.settings), len(task.hints))
    if as_json:
        print_json({"id": task.id, "hints": [coach.words(task, it) for it in task.hints[:count]]})
        return
    tell(heading(task), "bold")
    for number in range(1, count + 1):
        show_indented(console, hint_text(coach, task, number), 2)
    target = [task.id] if named else []
    if count < len(task.hints):
        say(tr("Another: {command}", command=coach.command("hint", *target)), "dim")
    else:
        say(tr("The solution: {command}", command=coach.command("solve", *target, "--show")), "dim")

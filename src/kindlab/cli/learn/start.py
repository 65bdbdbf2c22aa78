"""`kindlab next`, `start` and `finish`."""

from typing import Annotated

import typer

from kindlab.cli.common import say
from kindlab.cli.learn.options import for_a_learner
from kindlab.cli.learn.wording import heading, statement, tally, tell
from kindlab.cli.user_cluster import Yes, confirm_writing
from kindlab.learn.coach import Coach
from kindlab.learn.languages import ENGLISH, MODEL_TRANSLATED
from kindlab.learn.task import Task
from kindlab.learn.tracker import Tracker
from kindlab.text.translation import tr


@for_a_learner
def next_task(
    tracker: Tracker,
    tasks: list[Task],
    skip: Annotated[bool, typer.Option("--skip", help="Leave the current task for later.")] = False,
    yes: Yes = False,
) -> None:
    """State the task that you are at, and set it up. Name a lab or a task to go there."""
    coach, before = tracker.coach, tracker.record.current
    task = tasks[0] if len(tasks) == 1 else tracker.next(tasks, skip)
    if not task:
        tell(tr("Every task is done."), "green")
        tell(tr("`kindlab progress` shows what you have done, and which other labs there are."))
        return
    lab = coach.tasks(task.lab)
    if before and before != task.id and tracker.record.is_done(before):
        tell(tr("{task} is done.", task=before), "green")
    if not (before or "").startswith(f"{task.lab}/"):
        _introduce(coach, task, with_others=not tasks)
    tracker.turn_to(task)
    set_up(coach, [task], yes)
    tell(f"\n{task.lab}: {tally(tracker.record, [it.id for it in lab])}", "dim")
    say(tr("When you are ready: {command}", command=coach.command("check")))
    # They should learn now, and not after their work, that the cluster lacks something.
    if task.namespace and (outcome := coach.check(task)).status == "blocked":
        tell(outcome.message, "yellow")


@for_a_learner
def start(tracker: Tracker, tasks: list[Task], yes: Yes = False) -> None:
    """State a task, and set up its scene, its files or its questions."""
    coach, tasks = tracker.coach, tasks or [tracker.current()]
    _introduce(coach, tasks[0], with_others=False)
    set_up(coach, tasks, yes)
    tracker.turn_to(next((it for it in tasks if not tracker.record.is_done(it.id)), tasks[0]))
    target = tasks[0].id if len(tasks) == 1 else tasks[0].lab
    say("\n" + tr("When you are ready: {command}", command=coach.command("check", target)))


def set_up(coach: Coach, tasks: list[Task], yes: bool) -> dict[str, str | None]:
    """States each task too. Returns what its preparation had to tell, by its id."""
    if any(task.make_scene and not coach.is_started(task) for task in tasks):
        confirm_writing(coach.connection, yes)
    told = {}
    for task in tasks:
        told[task.id] = coach.start(task)
        tell(f"\n{heading(task)}", "bold")
        for number, (text, style) in enumerate(statement(coach, task, told[task.id])):
            tell(f"\n{text}" if number else text, style)
    return told


def _introduce(coach: Coach, task: Task, with_others: bool) -> None:
    if with_others and (others := sorted({it.lab for it in coach.tasks()} - {task.lab})):
        told = tr(
            "For another lab, add its name to `kindlab next`: {labs}.", labs=", ".join(others)
        )
        tell(told, "dim")
    translator = coach.language.translators.get(task.folder)
    if translator is None and coach.language.code != ENGLISH:
        tell(
            tr("This lab is not translated into your language, so its texts are in English."), "dim"
        )
    elif MODEL_TRANSLATED in (translator or ""):
        tell(tr("These texts are model-translated. `--lang en` gives the original."), "dim")


@for_a_learner
def finish(tracker: Tracker, tasks: list[Task], yes: Yes = False) -> None:
    """Remove what `start` made in the cluster. Your files, objects and progress stay."""
    coach, removed = tracker.coach, False
    with_scene = [task for task in tasks or [tracker.current()] if task.make_scene]
    if with_scene:
        confirm_writing(coach.connection, yes)
    for task in with_scene:
        tracker.is_done(task)  # which records work that was never checked, while it is there
        names = {"task": task.id, "namespace": coach.namespace_of(task)}
        if left := coach.finish(task):
            names["objects"] = ", ".join(left)
            tell(
                tr("Removed the scene of {task}. {namespace} stays, with your {objects}.", **names)
            )
        elif left is not None:
            tell(tr("Removed the scene of {task}, and its namespace {namespace}.", **names))
        removed |= left is not None
    if not removed:
        say(tr("There is no scene to remove."))

"""`kindlab solve`."""

from typing import Annotated

import typer

from kindlab.cli.common import console, say
from kindlab.cli.learn.options import for_a_learner
from kindlab.cli.learn.wording import heading, show_outcomes, tell
from kindlab.cli.user_cluster import Yes, confirm_writing
from kindlab.learn import answer_sheet
from kindlab.learn.task import Solution, Task
from kindlab.learn.tracker import Tracker
from kindlab.text.translation import tr


@for_a_learner
def solve(
    tracker: Tracker,
    named: list[Task],
    show: Annotated[bool, typer.Option("--show", help="Only show it.")] = False,
    yes: Yes = False,
) -> None:
    """Show a solution and apply it. Your files are never overwritten."""
    coach, tasks = tracker.coach, named or [tracker.current()]
    for task in tasks:
        tell(f"\n{heading(task)}", "bold")
        outcome = coach.check(task) if show else tracker.check(task)
        if not outcome.can_be_solved:
            tell(outcome.message)
            continue
        if outcome.status == "passed" and not show:
            tell(tr("It is done already."))
            continue
        solution = coach.solution(task, to_apply=not show)
        _show(task, solution)
        if not show:
            if solution.commands:
                confirm_writing(coach.connection, yes)
                yes = True
            with tracker.solving(task, solution):
                coach.apply(task, solution)
    if show:
        return
    outcomes = [tracker.check(task) for task in tasks]
    console.print()
    show_outcomes(tracker.record, outcomes, [] if named else tracker.current_lab())
    if any(outcome.status != "passed" for outcome in outcomes):
        raise typer.Exit(1)
    if not named:
        say(tr("To go on: {command}", command=coach.command("next")))


def _show(task: Task, solution: Solution) -> None:
    tell(solution.why)
    for name, text in solution.files.items():
        say(f"# {name}\n{text}", "cyan")
    if solution.answers:
        say(answer_sheet.section_text(task, solution.answers), "cyan")
    for command in solution.commands:
        say(command, "cyan")

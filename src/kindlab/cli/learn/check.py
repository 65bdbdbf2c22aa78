"""`kindlab check`."""

import time
from typing import Annotated

import typer

from kindlab.cli.common import AsJson, console, print_json, say
from kindlab.cli.learn.options import for_a_learner
from kindlab.cli.learn.watch import PAUSE_SECONDS, Watch
from kindlab.cli.learn.wording import show_outcomes
from kindlab.errors import EnvironmentFailure
from kindlab.learn.coach import Outcome
from kindlab.learn.task import Task
from kindlab.learn.tracker import Tracker
from kindlab.text.translation import tr


@for_a_learner
def check(
    tracker: Tracker,
    named: list[Task],
    watch: Annotated[bool, typer.Option("--watch", help="Follow along until all pass.")] = False,
    as_json: AsJson = False,
) -> None:
    """See which tasks pass, and record them as done. It only reads your cluster and your files."""
    tasks, shown = named or [tracker.current()], None
    while True:
        outcomes, failure = _check_all(tracker, tasks)
        all_pass = all(outcome.status == "passed" for outcome in outcomes)
        if watch and console.is_interactive and not (as_json or failure or (named and all_pass)):
            raise typer.Exit(Watch(tracker, named, outcomes).run())
        if outcomes != shown:
            _show(tracker, outcomes, bool(named), as_json, again=shown is not None)
            shown = outcomes
        if failure:
            raise failure
        if all_pass or not watch:
            break
        time.sleep(PAUSE_SECONDS)
    if not (named or as_json):
        coach = tracker.coach
        onward = tr("To go on: {command}", command=coach.command("next"))
        say(onward if all_pass else tr("For a hint: {command}", command=coach.command("hint")))
    raise typer.Exit(not all_pass)


def _check_all(
    tracker: Tracker, tasks: list[Task]
) -> tuple[list[Outcome], EnvironmentFailure | None]:
    """Files are still checked when the cluster fails, and its failure is told once."""
    outcomes, failure = [], None
    for task in tasks:
        outcome = Outcome(task.id, "blocked", tr("It needs the cluster."))
        if not (failure and task.namespace):
            try:
                outcome = tracker.check(task)
            except EnvironmentFailure as error:
                failure = error
        outcomes.append(outcome)
    return outcomes, failure


def _show(
    tracker: Tracker, outcomes: list[Outcome], is_named: bool, as_json: bool, again: bool
) -> None:
    if as_json:
        rows = [{"id": it.id, "status": it.status, "message": it.message} for it in outcomes]
        print_json({"tasks": rows})
        return
    if again:
        console.print()
    show_outcomes(tracker.record, outcomes, [] if is_named else tracker.current_lab())

"""`kindlab tasks`, `start`, `check`, `hint`, `solve` and `finish`."""

import functools
import inspect
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.text import Text

from kindlab.cli.common import (
    AsJson,
    Flags,
    Labs,
    console,
    print_json,
    say,
    with_settings,
)
from kindlab.cli.user_cluster import (
    Context,
    Kubeconfig,
    Yes,
    confirm_writing,
    connecting,
    namespace_option,
)
from kindlab.course.course import labs_folder
from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.learn import answers, hints
from kindlab.learn.coach import Coach, Outcome
from kindlab.learn.folder import Folder
from kindlab.learn.task import Task, find
from kindlab.report.terminal import show_indented
from kindlab.settings import SUPPLY, Settings, as_flags

_STYLES = {"passed": "green", "failed": "bold red", "blocked": "yellow"}
_WATCH_SECONDS = 1


def _for_a_learner(command: Callable[..., None]) -> Callable[..., None]:
    """Turns the options that these commands share into their first two parameters."""

    def call(
        flags: Flags,
        target: Annotated[str, typer.Argument(metavar="LAB[/TASK]")],
        folder: Annotated[
            Path, typer.Option("--dir", metavar="DIR", help="The folder of your files.")
        ] = Path(),
        kubeconfig: Kubeconfig = None,
        context: Context = None,
        namespace: Annotated[str | None, namespace_option("the lesson's")] = None,
        labs: Labs = None,
        **own: Any,
    ) -> None:
        settings = Settings.load(flags, labs)
        tasks = find(found := labs_folder(settings), [target])
        if not folder.is_dir():
            raise UsageError(f"--dir {folder} is not a folder.", "Make it, or name another.")
        with connecting(kubeconfig, context) as connect:
            theirs = Folder(folder.resolve())
            given = {"labs": labs, "dir": folder != Path() and folder, "namespace": namespace}
            again = as_flags({**given, "kubeconfig": kubeconfig, "context": context, **flags})
            command(Coach(found, theirs, settings, connect, namespace, again), tasks, **own)

    shared = list(inspect.signature(call).parameters.values())[:-1]
    own = list(inspect.signature(command).parameters.values())[2:]
    functools.update_wrapper(call, command, assigned=("__name__", "__doc__"))
    call.__signature__ = inspect.Signature([*shared, *own])  # type: ignore[attr-defined]
    return with_settings(*SUPPLY)(call)


def list_tasks(
    lab: Annotated[str | None, typer.Argument(metavar="[LAB]", show_default=False)] = None,
    labs: Labs = None,
    as_json: AsJson = False,
) -> None:
    """List the learners' tasks."""
    tasks = find(labs_folder(Settings.load(labs=labs)), [lab] if lab else [])
    if as_json:
        rows = [{"id": t.id, "title": t.title, "needs_start": bool(t.make_scene)} for t in tasks]
        print_json({"tasks": rows})
        return
    width = max(len(task.id) for task in tasks) + 2
    for task in tasks:
        console.print(Text.assemble((task.id.ljust(width), "bold"), task.title), soft_wrap=True)


@_for_a_learner
def check(
    coach: Coach,
    tasks: list[Task],
    watch: Annotated[bool, typer.Option("--watch", help="Follow along until all pass.")] = False,
    as_json: AsJson = False,
) -> None:
    """See which tasks are done. It changes nothing."""
    shown = None
    while True:
        outcomes, failure = _check_all(coach, tasks)
        if outcomes != shown:
            _show(outcomes, as_json, again=shown is not None)
            shown = outcomes
        if failure:
            raise failure
        if all(outcome.status == "passed" for outcome in outcomes):
            return
        if not watch:
            raise typer.Exit(1)
        time.sleep(_WATCH_SECONDS)


def _check_all(coach: Coach, tasks: list[Task]) -> tuple[list[Outcome], EnvironmentFailure | None]:
    """Files are still checked when the cluster fails, and its failure is told once."""
    outcomes, failure = [], None
    for task in tasks:
        outcome = Outcome(task.id, "blocked", "It needs the cluster.")
        if not (failure and task.namespace):
            try:
                outcome = coach.check(task)
            except EnvironmentFailure as error:
                failure = error
        outcomes.append(outcome)
    return outcomes, failure


def _show(outcomes: list[Outcome], as_json: bool, again: bool) -> None:
    if as_json:
        print_json({"tasks": [asdict(outcome) for outcome in outcomes]})
        return
    if again:
        console.clear() if console.is_terminal else console.print()
    for outcome in outcomes:
        console.print(Text.assemble((f"{outcome.status:<8}", _STYLES[outcome.status]), outcome.id))
        if outcome.status != "passed":
            show_indented(console, outcome.message, 8)
    say(f"\n{sum(outcome.status == 'passed' for outcome in outcomes)} of {len(outcomes)} done.")


@_for_a_learner
def start(coach: Coach, tasks: list[Task], yes: Yes = False) -> None:
    """State a task, and set up its scene or its questions."""
    if any(task.make_scene and not coach.is_started(task) for task in tasks):
        confirm_writing(coach.connection, yes)
    for task in tasks:
        coach.start(task)
        say(f"\n{task.id}: {task.title}", "bold")
        say(coach.words(task, task.brief))
        if task.questions:
            say(f"Answer under `{task.name}:` in {answers.FILE}.")
    target = tasks[0].id if len(tasks) == 1 else tasks[0].lab
    say(f"\nWhen you are ready: {coach.command('check', target)}")


@_for_a_learner
def hint(
    coach: Coach,
    tasks: list[Task],
    level: Annotated[
        int | None, typer.Option(min=1, help="Show this many. Default: one more than last time.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Give the next hint. For a lab, on its first task that is not done."""
    undone = (task for task in tasks if len(tasks) == 1 or coach.check(task).status != "passed")
    if not (task := next(undone, None)):
        print_json({"id": None, "hints": []}) if as_json else say("Every task is done.")
        return
    count = min(level or hints.next_level(task, coach.folder, coach.settings), len(task.hints))
    given = [coach.words(task, text) for text in task.hints[:count]]
    if as_json:
        print_json({"id": task.id, "hints": given})
        return
    say(f"{task.id}: {task.title}", "bold")
    for number, text in enumerate(given, start=1):
        show_indented(console, f"Hint {number} of {len(task.hints)}: {text}", 2)
    more = f"Another: {coach.command('hint', task.id)}" if count < len(task.hints) else ""
    say(more or f"The solution: {coach.command('solve', task.id, '--show')}", "dim")


@_for_a_learner
def solve(
    coach: Coach,
    tasks: list[Task],
    show: Annotated[bool, typer.Option("--show", help="Only show it.")] = False,
    yes: Yes = False,
) -> None:
    """Show a solution and apply it. Your files are never overwritten."""
    for task in tasks:
        say(f"\n{task.id}: {task.title}", "bold")
        outcome = coach.check(task)
        if outcome.status == "blocked" or (outcome.status == "passed" and not show):
            say(outcome.message if outcome.status == "blocked" else "It is done already.")
            continue
        solution = coach.solution(task, to_apply=not show)
        show_indented(console, solution.why, 0)
        for name, text in solution.files.items():
            say(f"# {name}\n{text}", "cyan")
        if solution.answers:
            say(answers.section_text(task, solution.answers), "cyan")
        for command in solution.commands:
            say(command, "cyan")
        if not show:
            if solution.commands:
                confirm_writing(coach.connection, yes)
                yes = True
            coach.apply(task, solution)
    if not show:
        outcomes = [coach.check(task) for task in tasks]
        console.print()
        _show(outcomes, as_json=False, again=False)
        raise typer.Exit(any(outcome.status != "passed" for outcome in outcomes))


@_for_a_learner
def finish(coach: Coach, tasks: list[Task], yes: Yes = False) -> None:
    """Remove what `start` made in the cluster. Your files, and your own objects, stay."""
    with_scene = [task for task in tasks if task.make_scene]
    if with_scene:
        confirm_writing(coach.connection, yes)
    fates = {task.id: (coach.namespace_of(task), coach.finish(task)) for task in with_scene}
    for task_id, (namespace, left) in fates.items():
        if left:
            say(f"Removed the scene of {task_id}. {namespace} stays, with your {', '.join(left)}.")
        elif left is not None:
            say(f"Removed the scene of {task_id}, and its namespace {namespace}.")
    if all(left is None for _, left in fates.values()):
        say("There is no scene to remove.")

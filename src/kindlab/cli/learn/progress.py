"""`kindlab tasks` and `progress`, which need no cluster."""

from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

from rich.table import Table
from rich.text import Text

from kindlab.cli.common import AsJson, Labs, console, print_json
from kindlab.cli.learn.options import Dir, Lang, speaking, target_argument, their_folder
from kindlab.cli.learn.wording import day_and_time, tally, tell
from kindlab.course.course import labs_folder
from kindlab.learn import record as records
from kindlab.learn.record import Entry, Record
from kindlab.learn.short_names import tasks_called
from kindlab.learn.task import Task, find
from kindlab.settings import Settings
from kindlab.text.plain import printable
from kindlab.text.translation import tr
from kindlab.text.wrapping import wrap

Target = Annotated[str | None, target_argument("all")]


def list_tasks(
    target: Target = None, lang: Lang = None, labs: Labs = None, as_json: AsJson = False
) -> None:
    """List the learners' tasks."""
    found = labs_folder(Settings.load(labs=labs))
    with speaking(lang, found):
        tasks = _tasks(found, target)
    if as_json:
        rows = [{"id": t.id, "title": t.title, "needs_start": bool(t.make_scene)} for t in tasks]
        print_json({"tasks": rows})
        return
    width = max(len(task.id) for task in tasks) + 2
    for task in tasks:
        console.print(Text.assemble((task.id.ljust(width), "bold"), task.title), soft_wrap=True)


def progress(
    target: Target = None,
    folder: Dir = Path(),
    lang: Lang = None,
    labs: Labs = None,
    as_json: AsJson = False,
) -> None:
    """Show which tasks you have done, when, and whether `solve` did them."""
    found = labs_folder(Settings.load(labs=labs))
    with speaking(lang, found):
        tasks, record = _tasks(found, target), records.read(their_folder(folder).path)
        if as_json:
            print_json(_described(record, tasks))
            return
        for lab, own in ((lab, list(own)) for lab, own in groupby(tasks, lambda task: task.lab)):
            tell(f"{lab}: {tally(record, [task.id for task in own])}", "bold")
            console.print(_table(record, own), "")
        tell(tr("In all: {tally}", tally=tally(record, [task.id for task in tasks])))
        if not record.tasks:
            tell(
                tr("A task is recorded once `kindlab check` or `kindlab next` sees it pass."), "dim"
            )


def _tasks(labs: Path, target: str | None) -> list[Task]:
    return tasks_called(labs, target) if target else find(labs, [])


def _described(record: Record, tasks: list[Task]) -> dict[str, Any]:
    rows = []
    for task in tasks:
        entry, done = record.entry(task.id), record.is_done(task.id)
        passed_at = entry.passed_at and entry.passed_at.isoformat()
        row = {"done": done, "passed_at": passed_at, "by_solve": done and entry.by_solve}
        rows.append({"id": task.id, "title": task.title, **row})
    count = sum(record.is_done(task.id) for task in tasks)
    return {"current": record.current, "done": count, "total": len(tasks), "tasks": rows}


def _table(record: Record, tasks: list[Task]) -> Table:
    """The titles are wrapped here, since Rich would cut Japanese ones short."""
    states = [_state(record.entry(task.id)) for task in tasks]
    taken = max(len(task.name) for task in tasks) + max(state.cell_len for state in states)
    table = Table.grid(padding=(0, 1))
    for task, state in zip(tasks, states, strict=True):
        title = "\n".join(wrap(printable(task.title), max(console.width - taken - 4, 20)))
        table.add_row(
            ">" if task.id == record.current else " ", Text(task.name), Text(title), state
        )
    return table


def _state(entry: Entry) -> Text:
    if not entry.passed_at:
        return Text("-", "dim")
    if entry.by_solve:
        return Text(f"{day_and_time(entry.passed_at)} {tr('(by solve)')}", "yellow")
    return Text(day_and_time(entry.passed_at), "green")

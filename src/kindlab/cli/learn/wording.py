"""How tasks, outcomes and progress are put, for the commands and for the watch's screen."""

from datetime import datetime

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from kindlab.cli.common import console
from kindlab.learn.coach import Coach, Outcome
from kindlab.learn.folder import ANSWERS
from kindlab.learn.record import Record
from kindlab.learn.task import Task
from kindlab.report.terminal import show_indented
from kindlab.text.translation import tr

STYLES = {"passed": "green", "failed": "bold red", "blocked": "yellow"}
Paragraph = tuple[str, str]  # its text and its style


def tell(text: str, style: str = "") -> None:
    show_indented(console, text, 0, style)


def heading(task: Task) -> str:
    return f"{task.id}: {task.title}"


def statement(coach: Coach, task: Task, prepared: str | None) -> list[Paragraph]:
    paragraphs = [(coach.words(task, task.brief), "")]
    if task.questions:
        paragraphs += [(tr("Answer under `{name}:` in {file}.", name=task.name, file=ANSWERS), "")]
    for told in task.errata.values():
        warning = tr("The lesson is wrong here. {erratum}", erratum=coach.words(task, told))
        paragraphs += [(warning, "yellow")]
    return [*paragraphs, (prepared, "")] if prepared else paragraphs


def hint_text(coach: Coach, task: Task, number: int) -> str:
    hint, total = coach.words(task, task.hints[number - 1]), len(task.hints)
    return tr("Hint {number} of {total}: {hint}", number=number, total=total, hint=hint)


def status_label(status: str) -> Text:
    words = {"passed": tr("passed"), "failed": tr("failed"), "blocked": tr("blocked")}
    width = max(map(cell_len, words.values())) + 1
    return Text(set_cell_size(words[status], width), STYLES[status])


def day_and_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def history(record: Record, outcome: Outcome) -> str:
    """What the record adds to the present state, if anything."""
    entry = record.entry(outcome.id)
    if not entry.passed_at:
        return ""
    if outcome.status == "passed":
        return tr("(by solve)") if entry.by_solve else ""
    return tr("(stays done: it passed on {date})", date=day_and_time(entry.passed_at))


def tally(record: Record, task_ids: list[str]) -> str:
    done = [record.entry(it) for it in task_ids if record.is_done(it)]
    counts = {"done": len(done), "total": len(task_ids)}
    if solved := sum(entry.by_solve for entry in done):
        return tr("{done} of {total} done, {solved} by solve.", solved=solved, **counts)
    return tr("{done} of {total} done.", **counts)


def show_outcomes(record: Record, outcomes: list[Outcome], counted: list[Task]) -> None:
    """The tally is of the `counted` tasks, or if there are none, of those that were checked."""
    for outcome in outcomes:
        label = status_label(outcome.status)
        remark = (f"  {told}" if (told := history(record, outcome)) else "", "green")
        console.print(Text.assemble(label, outcome.id, remark), soft_wrap=True)
        if outcome.status != "passed":
            style = "dim" if record.is_done(outcome.id) else ""
            show_indented(console, outcome.message, label.cell_len, style)
    tell("\n" + tally(record, [it.id for it in counted] or [it.id for it in outcomes]))
    if lapsed := sum(record.is_done(it.id) and it.status != "passed" for it in outcomes):
        tell(tr("Done earlier, and not passing as things stand now: {count}.", count=lapsed), "dim")

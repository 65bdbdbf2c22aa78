"""Results in a terminal. All text goes in as `Text`, so that none of it is read as markup."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from rich.console import Console
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from kindlab.claims.verdict import Status, Verdict
from kindlab.report import passages, steps
from kindlab.report.failure import sections
from kindlab.report.model import Changed, Report, Result, severities, versions_in_words
from kindlab.text.plain import printable, some_of
from kindlab.text.wrapping import wrap

STYLES = {
    "confirmed": "green",
    "erratum": "cyan",
    "broken": "bold red",
    "blocked": "yellow",
    "error": "bold magenta",
}


def claim_line(result: Result) -> Text:
    seconds = f"  {result.seconds:.1f} s" if result.seconds else ""
    verdict = (f"{result.verdict:<10}", STYLES[result.verdict])
    tally = f"  {steps.tally(result)}" if result.steps else ""
    remarks = [
        result.severity and f"severity: {result.severity}",
        not result.applies and "does not apply",
    ]
    tally += "".join(f"  {it}" for it in filter(None, remarks))
    changed = "  its passage has changed" if result.has_changed else ""
    return Text.assemble(
        verdict, printable(result.id), (seconds + tally, "dim"), (changed, "yellow")
    )


def show_failures(console: Console, report: Report) -> None:
    for result in report.claims:
        has_failed = result.verdict in {Verdict.BROKEN, Verdict.ERROR} and result.location
        if not (has_failed or result.newly_stale):
            continue  # if it never started, the summary gives the cause once for all such
        style = STYLES[result.verdict]
        console.print()
        console.print(Rule(Text(printable(f"{result.verdict}: {result.id}"), style), style=style))
        for title, text in sections(result):
            console.print(Text(title, "bold"), soft_wrap=True)
            # Unwrapped, and commands unindented, so that they survive copying.
            indent = "" if title == "Commands" else "  "
            lines = "\n".join(indent + line for line in text.splitlines())
            shown = Text(lines)
            if result.steps:
                shown.highlight_regex(r"(?m)^  - .*", "red")
                shown.highlight_regex(r"(?m)^  \+ .*", "green")
            console.print(shown, soft_wrap=True)


def show_changed(console: Console, changed: Changed) -> None:
    by_reason = defaultdict(list)
    for claim_id, reason in changed.touched.items():
        by_reason[reason].append(claim_id)
    total = len(changed.touched) + len(changed.left_out)
    share = f"{len(changed.touched)} of {total} pages and claims" if by_reason else "nothing"
    since = f"{changed.ref} ({changed.base[:7]})"
    show_indented(console, f"The change since {since} touches {share}.", 0, "bold")
    for reason, names in by_reason.items():
        show_indented(console, f"{some_of(names)}: {reason}", 2)
    if changed.left_out:
        show_indented(console, f"Left out: {some_of(changed.left_out)}", 0)


def show_summary(console: Console, report: Report) -> None:
    errata = passages.in_order(report.having(Verdict.ERRATUM))
    errors = [_erratum(result) for result in errata if result.is_serious]
    minor = [_erratum(result) for result in errata if not result.is_serious]
    show_list(console, "Errata that stop or mislead a learner", "erratum", errors)
    show_list(console, "Minor errata", "erratum", minor)
    changed = [(r.id, passages.changed_places(r)) for r in report.claims if r.has_changed]
    show_list(console, "Claims about words that the lesson no longer has", "blocked", changed)
    warnings = [(r.id, "\n".join(r.warnings)) for r in report.claims if r.warnings]
    show_list(console, "Warnings", "blocked", warnings)
    blocked = [r for r in report.having(Verdict.BLOCKED) if not r.steps_with(Status.BLOCKED)]
    show_list(console, "Skipped steps", "blocked", _steps_by_reason(report, Status.SKIPPED))
    show_list(console, "Blocked steps", "blocked", _steps_by_reason(report, Status.BLOCKED))
    show_list(console, "Blocked", "blocked", _by_reason(r for r in blocked if r.applies))
    elsewhere = _by_reason(r for r in blocked if not r.applies)
    show_list(console, "About other versions", "blocked", elsewhere)
    show_list(console, "Errors", "error", _by_reason(report.having(Verdict.ERROR)))
    if broken := report.having(Verdict.BROKEN):
        console.print(Text("\nBroken", STYLES["broken"]))
    for result in broken:
        show_indented(console, result.id, 2)
        console.print(Text(printable(f"    {result.rerun}"), "dim"), soft_wrap=True)  # to paste
    console.print()
    show_environment(console, report.environment)
    if report.claims:
        console.print()
        console.print(_by_lab(report))
    if errata:
        console.print(Text(f"Errata: {severities(errata)}."))
    if shard := report.shard:
        share = f"{len(report.claims) + len(report.not_run)} of {len(shard.selection)} claims"
        console.print(Text(f"Shard {shard.index}/{shard.count}: {share}."))
    if report.left_out:
        console.print(
            Text(f"Left out, since the change does not touch them: {len(report.left_out)}.")
        )
    if report.not_run:
        stopped = "Interrupted" if report.interrupted else "Stopped early"
        console.print(Text(f"{stopped}: {len(report.not_run)} not run.", "yellow"))
    for trouble in report.troubles:
        console.print(Text(printable(trouble), STYLES["error"]), soft_wrap=True)


def show_no_longer_known(console: Console, report: Report, *, is_recorded: bool) -> None:
    if rows := list(steps.no_longer_known([report])):
        show_list(console, steps.NO_LONGER_KNOWN, "confirmed", rows)
        show_indented(console, "They have been dropped." if is_recorded else steps.HOW_TO_DROP, 2)


def show_environment(console: Console, environment: Mapping[str, Any]) -> None:
    facts = versions_in_words(environment)
    facts += [str(environment["engine"])] if environment.get("engine") else []
    facts += [f"{key}: {environment[key]}" for key in ("sources", "pace") if environment.get(key)]
    console.print(Text(printable(", ".join(facts))))
    if environment["substitutions"]:
        console.print(Text("Substitutions", "bold"))
    for change in environment["substitutions"]:
        line = "{what}: {used} instead of {pinned} ({why})".format_map(change)
        show_indented(console, line, 2, "dim")


def _erratum(result: Result) -> tuple[str, str]:
    place = f" ({passages.place(result.passages[0])})" if result.passages else ""
    return result.id + place, "\n".join(result.scoped_corrections)


def _by_lab(report: Report) -> Table:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for result in report.claims:
        counts[result.lab][result.verdict] += 1
    table = Table(box=None, pad_edge=False)
    table.add_column("controls of" if report.controls else "lab")
    for verdict in Verdict:
        table.add_column(verdict, justify="right")
    for lab, count in counts.items():
        cells = [Text(str(count[v]), STYLES[v]) if count[v] else Text("-", "dim") for v in Verdict]
        table.add_row(Text(printable(lab)), *cells)
    return table


def _by_reason(results: Iterable[Result]) -> list[tuple[str, str]]:
    ids = defaultdict(list)
    for result in results:
        ids[result.reason or ""].append(result.id)
    return [(some_of(names), reason) for reason, names in ids.items()]


def _steps_by_reason(report: Report, status: Status) -> list[tuple[str, str]]:
    rows = []
    for result in report.claims:
        lines = defaultdict(list)
        for step in result.steps_with(status):
            lines[" ".join(str(step.get("reason")).split())].append(str(step["line"]))
        said = [f"line{'s' * (len(at) > 1)} {', '.join(at)}: {why}" for why, at in lines.items()]
        rows += [(result.id, "\n".join(said))] if said else []
    return rows


def show_list(console: Console, title: str, verdict: str, rows: list[tuple[str, str]]) -> None:
    if rows:
        console.print()
        console.print(Text(title, f"bold {STYLES[verdict]}"))
    for name, text in rows:
        show_indented(console, name, 2)
        show_indented(console, text, 4, "dim")


def show_indented(console: Console, text: str, columns: int, style: str = "") -> None:
    for line in wrap(printable(text), console.width - columns):
        console.print(Text(line and " " * columns + line, style), soft_wrap=True)

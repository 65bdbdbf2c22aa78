"""What a night comes to. Whatever became of its cells, there is a conclusion for the issue."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.host.files import replace as replace_file
from kindlab.nightly.cells import Cell, Night
from kindlab.report import as_markdown, diff_views, errata, files
from kindlab.report.diff import compare
from kindlab.report.markdown import code, prose, within
from kindlab.report.model import FILE_NAME, Report

SUMMARY = "summary.md"
_CONCLUSION = "conclusion.json"
_OF_A_MERGE = (FILE_NAME, "report.md", "report.html", "junit.xml", "errata/*.md")
_FAILED = EnvironmentFailure.exit_status


@dataclass
class Conclusion:
    status: int
    headline: str
    # Without the failures' own words, so that the same trouble reads the same on the next night.
    problems: list[str]
    warnings: list[str] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)  # of Markdown, the most urgent first

    def markdown(self, limit: int) -> str:
        return within(limit, self.blocks, "Some of this is left out. The artifact has it all.\n")


def reach(
    night: Night, cells: Sequence[Cell], previous: Path | None = None, aged: Sequence[str] = ()
) -> Conclusion:
    """Writes the merged report, the errata sheets, the summary and the conclusion itself.

    `aged` tells of pinned lines that are past their end of support, and of tags that have moved.
    """
    earlier, remarks = _earlier(night, previous)
    reports, faults = _gather(night, cells)
    joined = _completed(cells, reports)
    lacking = [cell for cell in faults if not cell.canary]
    statuses = {report.exit_status for report in joined if not report.canary}
    words = [f"{len(lacking)} cell(s) did not finish"] if lacking else []
    whole = [r for cell, r in reports.items() if cell not in faults or any(_failing(r))]
    if any(not r.canary and (r.exit_status or not lacking) for r in whole):
        words.append(as_markdown.outcome(whole))
    conclusion = Conclusion(
        status=min(statuses - {0}, default=_FAILED if lacking else 0),
        headline=", ".join(words),
        problems=[line for c in cells if not c.canary for line in _lines(c, reports, faults)],
        warnings=[line for c in cells if c.canary for line in _lines(c, reports, faults)],
        blocks=[*_fault_blocks(faults), *remarks],
    )
    conclusion.warnings += aged
    night.report.mkdir(parents=True, exist_ok=True)
    for stale in [path for pattern in _OF_A_MERGE for path in night.report.glob(pattern)]:
        stale.unlink()
    if has_verdicts := any(not cell.canary for cell in reports):
        files.write(joined, night.report)
        errata.write(errata.sheets(list(reports.values())), night.report / "errata")
        changes = compare(earlier, list(reports.values()))
        conclusion.blocks.append(diff_views.as_markdown(changes))
    if advice := [*aged, *_promotions(cells, reports, faults)]:
        conclusion.blocks.append("## Pins\n\n" + "".join(f"- {prose(a)}\n" for a in advice))
    if has_verdicts:
        conclusion.blocks.append(as_markdown.render(joined))
    replace_file(night.report / SUMMARY, "\n".join(conclusion.blocks))
    replace_file(night.report / _CONCLUSION, json.dumps(asdict(conclusion), indent=1) + "\n")
    return conclusion


def read(night: Night) -> Conclusion:
    """A night that never reached its conclusion has failed."""
    try:
        return Conclusion(**json.loads((night.report / _CONCLUSION).read_bytes()))
    except (OSError, ValueError, TypeError):
        words = "the run did not reach its conclusion"
        advice = "`kindlab nightly conclude` wrote nothing. The run's log says why.\n"
        return Conclusion(_FAILED, words, [words], blocks=[advice])


def _earlier(night: Night, given: Path | None) -> tuple[list[Report], list[str]]:
    if not given and not (night.previous / FILE_NAME).exists():
        return [], []
    try:
        return [cell for cell in files.read(given or night.previous) if cell.claims], []
    except UsageError as error:
        if given:
            raise
        return [], [f"The last night's report is of no use: {code(error.cause)}\n"]


def _gather(night: Night, cells: Sequence[Cell]) -> tuple[dict[Cell, Report], dict[Cell, str]]:
    """The reports, and what went wrong with a cell beyond its verdicts."""
    reports, faults = {}, {}
    for cell in cells:
        outcome, path = night.outcome(cell), night.folder(cell) / FILE_NAME
        if not path.exists():
            faults[cell] = f"It left no report. {outcome.reason if outcome else ''}".strip()
            continue
        try:
            report, *others = files.read(path)
        except UsageError as error:
            faults[cell] = error.cause
            continue
        if others or (report.label, report.canary) != (cell.label, cell.canary):
            faults[cell] = f"{path} is the report of another run."
            continue
        reports[cell] = report
        if report.troubles:
            faults[cell] = " ".join(report.troubles)
        elif outcome and outcome.status and not report.exit_status:
            faults[cell] = f"Its run ended with status {outcome.status}. {outcome.reason}".strip()
    everything = _claim_ids(reports)
    for cell, report in reports.items():
        if report.interrupted or (lacks := _lacking(report, everything)):
            faults[cell] = "It was interrupted." if report.interrupted else f"{len(lacks)} not run."
    return reports, faults


def _completed(cells: Sequence[Cell], reports: dict[Cell, Report]) -> list[Report]:
    """What is missing stands as not run, so that the merged report is no greener than the night."""
    everything, joined = _claim_ids(reports), []
    for cell in cells:
        if cell in reports or not cell.canary:
            started = min((report.started for report in reports.values()), default="")
            report = reports.get(cell) or Report({"substitutions": []}, started, cell=cell.label)
            joined.append(replace(report, not_run=_lacking(report, everything)))
    return joined


def _claim_ids(reports: dict[Cell, Report]) -> list[str]:
    return [r.id for cell, report in reports.items() if not cell.canary for r in report.claims]


def _lacking(report: Report, everything: list[str]) -> list[str]:
    has = {result.id for result in report.claims}
    return [id_ for id_ in dict.fromkeys([*report.not_run, *everything]) if id_ not in has]


def _failing(report: Report) -> list[str]:
    return sorted(f"{r.id} ({r.verdict})" for r in report.claims if report.fails_on(r))


def _lines(cell: Cell, reports: dict[Cell, Report], faults: dict[Cell, str]) -> Iterator[str]:
    if cell in faults:
        yield f"{cell.label}: {faults[cell]}"
    if cell in reports and (failing := _failing(reports[cell])):
        yield f"{cell.label}: {', '.join(failing)}"


def _fault_blocks(faults: dict[Cell, str]) -> Iterator[str]:
    for canary, title in {False: "Cells", True: "Canaries"}.items():
        if lines := [f"- {c.label}: {code(f)}\n" for c, f in faults.items() if c.canary == canary]:
            yield f"## {title} that did not finish\n\n{''.join(lines)}"


def _promotions(
    cells: Sequence[Cell], reports: dict[Cell, Report], faults: dict[Cell, str]
) -> Iterator[str]:
    passed = {c for c, report in reports.items() if c not in faults and not report.exit_status}
    for line in dict.fromkeys(cell.kubernetes for cell in cells if cell.canary and cell.kubernetes):
        if passed.issuperset(cell for cell in cells if cell.kubernetes == line):
            yield (
                f"Kubernetes {line} has passed. For its failures to count from now on, "
                f'set `canary = false` under `[nodes."{line}"]` in the pins.'
            )

import re
import shutil

import pytest

from kindlab.errors import UsageError
from kindlab.nightly import cells, conclusion
from kindlab.nightly.cells import Outcome
from kindlab.report import files
from kindlab.report.model import Report, Result, exit_status
from kindlab.supply.pins import Pins

CELLS = cells.of(Pins())
FIRST, CANARY = CELLS[0], CELLS[-1]


def report(night, cell, verdict="confirmed", helm="4.2.0", **more):
    one = Result("demo/one", verdict, reason=None if verdict == "confirmed" else "It differs.")
    two = Result("demo/two", "erratum", statement="It is blue.", corrections=["It is red."])
    keys = {"claims": [one, two], "cell": cell.label, "canary": cell.canary, "strict": True}
    environment = {"helm": helm, "substitutions": []}
    files.write(
        [Report(environment, "2026-01-01T03:17:00+00:00", **keys | more)], night.folder(cell)
    )


@pytest.fixture
def night(night):
    for cell in CELLS:
        report(night, cell)
    return night


def summary(night):
    return (night.report / "summary.md").read_text()


def test_first_night_passes_and_leaves_the_report_and_the_errata(night):
    reached = conclusion.reach(night, CELLS)

    assert (reached.status, reached.problems, reached.warnings) == (0, [], [])
    assert reached == conclusion.read(night)
    assert [cell.label for cell in files.read(night.report)] == [cell.label for cell in CELLS]
    assert "It is red." in (night.report / "errata" / "demo.md").read_text()


def test_newly_broken_claim_stands_beside_the_version_that_moved(night):
    conclusion.reach(night, CELLS)
    report(night, FIRST, "broken", helm="4.3.0")

    reached = conclusion.reach(night, CELLS, previous=night.report)

    assert (reached.status, reached.headline) == (1, "1 broken")
    assert reached.problems == [f"{FIRST.label}: demo/one (broken)"]
    assert all(words in reached.blocks[0] for words in ("Newly broken", "demo/one", "4.3.0"))


@pytest.mark.parametrize(("allowed", "status"), [([], 3), (["demo/one"], 0)])
def test_blocked_claim_fails_the_night_unless_it_was_allowed(night, allowed, status):
    report(night, FIRST, "blocked", allow_blocked=allowed)
    assert conclusion.reach(night, CELLS).status == status


def test_broken_and_missing_canaries_only_warn(night):
    report(night, CANARY, "broken")
    shutil.rmtree(night.folder(CELLS[-2]))

    reached = conclusion.reach(night, CELLS)

    assert (reached.status, reached.problems, len(reached.warnings)) == (0, [], 2)
    assert "Canary warnings" in summary(night)


SPOILERS = {
    "It left no report.": lambda night: shutil.rmtree(night.folder(FIRST)),
    "stopped before the end": lambda night: night.begin(FIRST),
    "cut off": lambda night: (night.folder(FIRST) / "report.json").write_text('{"format'),
    "another run": lambda night: files.write(files.read(night.folder(CANARY)), night.folder(FIRST)),
    "interrupted": lambda night: report(night, FIRST, interrupted=True, claims=[]),
    "1 not run": lambda night: report(night, FIRST, claims=[Result("demo/one", "confirmed")]),
}


@pytest.mark.parametrize("words", SPOILERS)
def test_incomplete_cell_fails_the_night_and_the_merged_report(night, words):
    SPOILERS[words](night)

    reached = conclusion.reach(night, CELLS)

    assert (reached.status, reached.headline) == (3, "1 cell(s) did not finish")
    assert words in reached.blocks[0]
    assert exit_status(files.read(night.report)) == 3


def test_run_that_failed_after_its_verdicts_fails_the_night(night):
    night.record(FIRST, Outcome(3))
    assert conclusion.reach(night, CELLS).problems == [
        f"{FIRST.label}: Its run ended with status 3."
    ]


def test_night_on_which_nothing_reported_leaves_no_older_report(night):
    conclusion.reach(night, CELLS)
    shutil.rmtree(night.root / "cells")

    assert conclusion.reach(night, CELLS).headline == "4 cell(s) did not finish"
    left = {path.name for path in night.report.rglob("*.*")}
    assert left == {"summary.md", "conclusion.json"}


def test_unreadable_last_night_is_noted_unless_it_was_asked_for(night):
    night.previous.mkdir()
    (night.previous / "report.json").write_text('{"format": 99}')

    assert conclusion.reach(night, CELLS).status == 0
    assert "format 99" in summary(night)
    with pytest.raises(UsageError, match="format 99"):
        conclusion.reach(night, CELLS, previous=night.previous)


def test_new_line_only_warns_and_is_put_forward_once_all_its_cells_pass(night):
    (failing,) = [cell for cell in CELLS if cell.name == "k8s-1.36-helm-3"]
    report(night, failing, "broken")

    reached = conclusion.reach(night, CELLS)

    assert (reached.status, reached.warnings) == (0, [f"{failing.label}: demo/one (broken)"])
    assert re.findall(r"Kubernetes (\S+) has passed", summary(night)) == ["1.35", "1.37"]

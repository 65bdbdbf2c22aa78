import pytest
from support import reports
from support.reports import result, saved
from support.servers import Reply

from kindlab.errors import EnvironmentFailure, UsageError
from kindlab.nightly import conclusion, issue
from kindlab.nightly.cells import Cell
from kindlab.nightly.conclusion import Conclusion
from kindlab.nightly.github import WorkflowRun, annotation

PASSING = Conclusion(0, "nothing is broken", [], warnings=["Newest Helm: demo/one (broken)"])


def failing(*problems, blocks=("Details\n",)):
    return Conclusion(1, f"{len(problems)} broken", list(problems), blocks=list(blocks))


def test_one_issue_is_opened_updated_and_closed(github):
    nights = [PASSING, failing("a"), failing("a", blocks=["Later\n"]), failing("a", "b"), PASSING]

    done = [(issue.keep(github.run, night), len(github.comments)) for night in nights]

    assert done == [
        ("The night passed, and no issue is open.", 0),
        ("Opened #1.", 0),
        ("Updated #1.", 0),  # the same trouble notifies nobody again
        ("Updated #1.", 1),
        ("Closed #1.", 2),
    ]
    (only,) = github.issues
    assert (only["state"], only["title"]) == ("closed", "Nightly: 2 broken")
    assert "/o/r/actions/runs/50" in only["body"]


def test_issue_gives_the_command_that_finds_the_release(github, night, tmp_path):
    cell = Cell("only", "Only")
    saved(tmp_path / "last", reports.cell(result("a"), cell="Only"))
    saved(night.folder(cell), reports.cell(result("a", "broken"), cell="Only", helm="4.3.0"))

    issue.keep(github.run, conclusion.reach(night, [cell], tmp_path / "last"))

    command = "\nkindlab bisect demo/a --helm 4.2.0..4.3.0\n"
    assert command in github.issues[0]["body"]
    assert command in (night.report / conclusion.SUMMARY).read_text()


def test_issue_is_found_past_the_first_page_and_among_look_alikes(github):
    copied = "<!-- kindlab-nightly 0 -->"
    github.add_issue(copied, user="User")
    github.add_issue(copied, pull_request={})
    for _ in range(100):
        github.add_issue(None)

    assert issue.keep(github.run, failing("a")) == "Opened #103."
    assert issue.keep(github.run, PASSING) == "Closed #103."
    assert [i["number"] for i in github.issues if i["state"] == "closed"] == [103]


def test_summary_too_long_for_an_issue_keeps_its_beginning(github):
    issue.keep(github.run, failing("a", blocks=["Urgent\n", *["x" * 1000] * 100]))
    assert "Urgent" in github.issues[0]["body"]
    assert "left out" in github.issues[0]["body"]


def test_night_with_no_conclusion_opens_the_issue(github, night):
    issue.keep(github.run, conclusion.read(night))
    assert github.issues[0]["title"] == "Nightly: the run did not reach its conclusion"


def test_failed_creation_is_not_repeated(github, server):
    server.serve("/repos/o/r/issues", lambda r: b"[]" if r.method == "GET" else Reply(status=502))
    with pytest.raises(EnvironmentFailure, match=r"POST .* answered 502"):
        issue.keep(github.run, failing("a"))
    assert [request.method for request in server.requests] == ["GET", "POST"]


@pytest.mark.parametrize(
    ("reply", "said"),
    [(Reply(status=403), "job's permissions"), (b"<html>", "does not answer as GitHub's API")],
)
def test_refusal_names_its_fix_and_not_the_token(github, server, reply, said):
    server.serve("/repos/o/r/issues", reply)
    with pytest.raises(EnvironmentFailure, match=said) as refusal:
        issue.keep(github.run, PASSING)
    assert "s3cret" not in str(refusal.value)


def test_outside_a_workflow_nothing_is_sent():
    with pytest.raises(UsageError, match="lacks GITHUB_API_URL, GITHUB_TOKEN"):
        WorkflowRun.from_environment("")


def test_annotation_stays_one_command(monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert annotation("warning", "25%0A\n::error::x") == r"::warning::25%250A \x3a:error::x"

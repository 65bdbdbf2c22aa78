"""Known differences: what makes two the same, their file, and a course that records them."""

from pathlib import Path

import pytest
from support.pages import planned

from kindlab.claims.verdict import Status
from kindlab.errors import UsageError
from kindlab.pages import account, known
from kindlab.pages.match.matcher import Matcher
from kindlab.pages.match.volatile import Context
from kindlab.pages.run.judging import judge
from kindlab.pages.run.outcome import Outcome
from kindlab.pages.run.terminal import Printed

HEADER = "NAME                   READY   STATUS    RESTARTS   AGE\n"
PODS = (
    f"~~~console\n$ kubectl get pods\n{HEADER}web-65d846d465-8kx2p   2/2     Running   0   9s\n~~~"
)
HELM_3, HELM_4 = "Kubernetes 1.34, Helm 3", "Kubernetes 1.34, Helm 4"


@pytest.fixture
def steps(tmp_path):
    """Of a page whose every command prints that."""

    def judged(page, text, status=0):
        plan, printed = planned(tmp_path, page), Printed(text, status)
        outcomes = [judge(step, printed, Matcher(Context()), []) for step in plan.steps]
        return account.of(outcomes, ["one-control-plane", "two-control-plane"]).steps

    return judged


def pod(suffix="8kx2p", state="Running", age="4s"):
    return f"web-65d846d465-{suffix}   1/1     {state}   0          {age}\n"


def recorded(steps, entries=(), versions=HELM_4):
    return known.revised("page.md", steps, list(entries), versions)[0]


def verdict(steps, entries):
    known.mark(steps, entries)
    return account.verdict(steps, only_warns=False)


def test_entry_survives_moved_lines_and_volatile_output(steps):
    entries = recorded(steps(PODS, HEADER + pod() + pod("zzzzz", "Pending")))

    later = steps(f"# New\n\nProse.\n\n{PODS}", HEADER + pod("bbbbb", "Pending") + pod(age="2m"))

    assert (verdict(later, entries), later[0]["status"]) == ("erratum", "differs")
    assert recorded(later, entries) == entries == recorded(later)
    assert "+ web-* 1/1 Running 0 *" in entries[0].difference


def test_other_difference_in_a_known_step_is_new(steps):
    entries = recorded(steps(PODS, HEADER + pod()))
    assert verdict(steps(PODS, HEADER + pod(state="Pending")), entries) == "broken"


def test_difference_beyond_the_lines_in_the_file_is_new(steps):
    entries = recorded(steps(PODS, "line\n" * 30 + "old"))
    assert verdict(steps(PODS, "line\n" * 30 + "new"), entries) == "broken"


def test_entry_excuses_one_step_only(steps):
    entries = recorded(steps(PODS, HEADER + pod()))
    assert verdict(steps(f"{PODS}\n\n{PODS}", HEADER + pod()), entries) == "broken"


def test_failure_is_known_by_its_error(steps):
    error = 'Error from server: pod "web-{}" is not on {}-control-plane'
    entries = recorded(steps(PODS, error.format("8kx2p", "one"), 1))

    assert verdict(steps(PODS, error.format("tq7zn", "two"), 1), entries) == "erratum"
    assert verdict(steps(PODS, "error: unknown flag", 1), entries) == "broken"


def test_entry_goes_once_no_version_needs_it(steps):
    stale, true = steps(PODS, HEADER + pod()), steps(PODS, HEADER + pod().replace("1/1", "2/2"))
    only_4 = recorded(stale)
    both = recorded(stale, only_4, HELM_3)

    assert known.revised("page.md", true, only_4, HELM_3) == (only_4, [])
    assert known.revised("page.md", true, only_4, HELM_4) == ([], only_4)
    assert recorded(true, both, HELM_3) == only_4
    assert recorded(steps("~~~sh\nkubectl version\n~~~", ""), both) == []


def test_blocked_step_keeps_its_entry(steps, tmp_path):
    entries = recorded(steps(PODS, HEADER + pod()))
    (step,) = planned(tmp_path, PODS).steps

    assert recorded(account.of([Outcome(step, Status.BLOCKED)]).steps, entries) == entries


@pytest.mark.parametrize("line", ["it's '''odd''' \\ \"\"\"", "日本語 \x1b[1m \\n '"])
def test_file_reads_back_and_is_written_the_same_again(steps, tmp_path, line):
    path, stale = tmp_path / known.FILE_NAME, steps(PODS, line)
    known.write(path, recorded(stale))
    written = path.read_bytes()
    path.write_bytes(b"\xef\xbb\xbf" + written.replace(b"\n", b"\r\n"))

    known.write(path, recorded(stale, known.read(path)))

    assert (path.read_bytes(), verdict(stale, known.read(path))) == (written, "erratum")


def test_guide_shows_an_entry_as_it_is_written(steps, tmp_path):
    known.write(path := tmp_path / known.FILE_NAME, recorded(steps(PODS, HEADER + pod())))
    guide = (Path(__file__).parents[2] / "docs/guides/adopting.md").read_text()

    assert path.read_text().partition("[[known]]")[2] in guide.replace("lessons/scale", "page")


@pytest.mark.parametrize("text", ["<<<<<<< HEAD\n", '[[known]]\npage = "a.md"', "known = 3"])
def test_damaged_file_is_refused_with_a_fix(tmp_path, text):
    (path := tmp_path / known.FILE_NAME).write_text(text)
    with pytest.raises(UsageError, match=r"(?s)kindlab-known.toml.*Mend it"):
        known.read(path)


STALE = """
    ~~~console
    $ kubectl create secret generic s --from-literal=k=$(printf 'hun%s' ter22)
    $ printf 'the word is hun%s' ter22
    the word is swordfish
    $ kubectl get pods --no-such-flag
    ~~~
"""
UNREACHABLE = "~~~sh\nkubectl apply -f https://files.example.com/a.yaml\n~~~"


@pytest.mark.full
@pytest.mark.cluster
@pytest.mark.xdist_group("pages")
def test_course_records_what_is_stale_and_then_fails_only_on_what_is_new(lessons):
    root = lessons.course.root
    lessons.add("a.md", STALE)
    lessons.add("b.md", "~~~console\n$ helm version --short | wc -l\n2\n~~~")
    lessons.add("c.md", UNREACHABLE)
    assert lessons.course.kindlab("init").status == 0

    assert lessons.run("--record-known", "-j", "2").status == 0
    first = known.read(root / known.FILE_NAME)
    assert [entry.page for entry in first] == ["a.md", "a.md", "b.md"]

    lessons.add("b.md", "~~~console\n$ helm version --short | wc -l\n1\n~~~")
    ran = lessons.run("--strict", env={"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": root})
    verdicts = [result["verdict"] for result in lessons.results().values()]
    assert (ran.status, verdicts) == (0, ["erratum", "confirmed", "blocked"]), ran.stdout
    assert (ran.stdout.count("::notice file=a.md"), "::error" in ran.stdout) == (2, False)
    reports = {file.name: file.read_text() for file in (root / "report").iterdir()}
    for text in (ran.stdout, reports["report.md"], reports["report.html"]):
        assert "no longer occur" in text
        assert "known to differ" in text
    assert "<failure" not in reports["junit.xml"]
    assert "hunter22" not in "".join([*reports.values(), (root / known.FILE_NAME).read_text()])

    assert lessons.run("b.md", "--record-known").status == 0
    assert known.read(root / known.FILE_NAME) == first[:2]

    lessons.add("a.md", STALE.replace("swordfish", "open sesame"))
    assert lessons.run("a.md").status == 1
    assert [step.get("known") for step in lessons.results()["a.md"]["steps"]] == [None, None, True]


@pytest.mark.full
def test_unreadable_page_is_an_error_and_the_others_get_their_verdicts(course):
    course.add("kindlab.toml", 'pages = ["*.md"]')
    course.add("a.md", "\0")
    course.add("b.md", UNREACHABLE.replace("~~~", "```"))

    ran = course.kindlab("run", "--report=report")

    verdicts = {result["id"]: result["verdict"] for result in course.report()["claims"]}
    assert (ran.status, verdicts) == (3, {"a.md": "error", "b.md": "blocked"})
    assert "a.md is not UTF-8" in ran.text


@pytest.mark.full
def test_damaged_file_stops_the_run_and_is_not_written_over(course):
    course.add("kindlab.toml", 'pages = ["*.md"]')
    course.add("a.md", UNREACHABLE.replace("~~~", "```"))
    course.add(known.FILE_NAME, "<<<<<<< HEAD")

    ran = course.kindlab("run", "--report=report", "--record-known")

    assert (ran.status, (course.root / known.FILE_NAME).read_text()) == (2, "<<<<<<< HEAD")

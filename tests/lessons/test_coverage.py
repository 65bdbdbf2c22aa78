"""`kindlab anchor` and `kindlab coverage`, and what a run then says of the passages."""

import shutil

import pytest

from kindlab.resources import LABS

CLAIMS = """
@claim("Helm has a version", erratum=Erratum("It has four.", severity="minor"))
def test_version(helm):
    assert helm("version --short").stdout

@claim("Helm has help")
def test_help(helm):
    assert helm("--help").stdout

@claim("Nobody wrote this")
def test_invented():
    assert claim
"""
LESSON = """\
First steps

Helm has a <b>version</b>. It also prints help.

helm version --short
helm env
helm list -n <ns>
helm plugin list
"""
WALK = """\
```sh
helm list -n shop
```

<!-- kindlab: skip There are none. -->
```sh
helm plugin list
```
"""


@pytest.fixture
def anchored(course):
    course.write(CLAIMS)
    course.add("kindlab.toml", 'lessons = "texts"\npages = ["walk.md"]\n')
    course.add("texts/first.txt", LESSON)
    course.add("walk.md", WALK)
    course.add("labs/demo/lesson.toml", '# Ours.\n[versions]\nhelm = "3.19"\n')
    assert course.kindlab("anchor", "demo/version", "a <b>version", "5").status == 0
    assert course.kindlab("anchor", "demo/help", "prints help", "--quote").status == 0
    return course


def test_coverage_lists_what_has_no_anchor_and_what_nothing_runs(anchored):
    ran = anchored.kindlab("coverage", "--json")

    found = ran.json()
    assert (ran.status, found["changed"], found["unanchored"]) == (0, [], ["demo/invented"])
    assert [(it["file"], it["line"], it["command"]) for it in found["uncovered"]] == [
        ("first.txt", 6, "helm env"),
        ("first.txt", 8, "helm plugin list"),
    ]
    assert "There are none." in found["uncovered"][1]["reason"]
    stored = (anchored.labs / "demo" / "lesson.toml").read_text()
    assert "# Ours." in stored
    assert "It also prints help." in stored
    assert "<b>" not in stored


def test_a_moved_passage_stands_and_an_edited_one_is_flagged(anchored):
    anchored.add("texts/first.txt", LESSON.replace(" It also prints help.", ""))
    anchored.add("texts/more/second.md", "# More\n\nIt also\nprints help.\n")
    assert anchored.kindlab("coverage").status == 0

    anchored.add("texts/first.txt", LESSON.replace("--short", "--short --client"))
    ran = anchored.kindlab("coverage")

    assert ran.status == 1
    assert "changed or gone demo/version It was at first.txt:5. Claims with no" in ran.text


def test_a_twin_in_another_lesson_hides_no_edit(anchored):
    anchored.add("texts/translated.txt", "helm version --short\n")
    anchored.kindlab("anchor", "demo/version", "5")

    anchored.add("texts/first.txt", LESSON.replace("--short", "--long"))

    assert anchored.kindlab("coverage", "--json").json()["changed"] == ["demo/version"]


def test_a_course_of_pages_is_its_own_lessons(course):
    course.add("kindlab.toml", 'pages = ["walk.md"]\n')
    course.add("walk.md", WALK)

    found = course.kindlab("coverage", "--json").json()

    assert [(it["file"], it["line"]) for it in found["uncovered"]] == [("walk.md", 7)]


def test_slips_are_refused_and_lose_nothing(anchored):
    stored = (anchored.labs / "demo" / "lesson.toml").read_text()
    anchored.add("other/unrelated.txt", "Nothing.")
    slips = {
        ("anchor", "demo/help", "prints nothing"): "is not in first.txt",
        ("anchor", "demo/help", "helm "): "stands at first.txt:5, first.txt:6",
        ("anchor", "demo/help", "90"): "has no lines 90",
        ("anchor", "demo/hlep", "5"): "Did you mean demo/help?",
        ("anchor", "demo", "5"): "not one claim",
        ("anchor", "demo/help", "5", "--file", "frist.txt"): "Did you mean first.txt?",
        ("coverage", "--lessons", "other"): "holds none of these lessons: first.txt",
        ("coverage", "--lessons", "nowhere"): "must be a folder",
    }

    for arguments, words in slips.items():
        ran = anchored.kindlab(*arguments)
        assert (ran.status, words in ran.text) == (2, True), ran.text
    assert (anchored.labs / "demo" / "lesson.toml").read_text() == stored

    anchored.add("labs/demo/lesson.toml", stored.replace('fingerprint = "', 'fingerprint = "x'))
    assert "must be as `kindlab anchor` wrote it" in anchored.kindlab("coverage").text


@pytest.mark.usefixtures("offline")
def test_reports_show_each_passage_where_it_now_stands(anchored):
    anchored.add("texts/first.txt", "\n\n" + LESSON.replace("prints help", "prints nothing"))

    ran = anchored.run("demo")

    results, report = anchored.results(), anchored.root / "report"
    assert ran.status == 0
    assert results["version"]["source"] == {"file": "first.txt", "line": 5}
    assert results["version"]["passages"][0]["text"] == "Helm has a <b>version</b>."
    assert results["help"]["passages"][0]["changed"] is True
    assert results["invented"]["source"] is None
    assert "no longer has demo/help first.txt:3" in ran.text
    assert "`demo/help`: `first.txt:3`" in (report / "report.md").read_text()
    assert "Helm has a &lt;b&gt;version" in (report / "report.html").read_text()


@pytest.mark.usefixtures("offline")
def test_without_the_lessons_a_run_works_and_its_sheet_can_get_them_later(anchored, tmp_path):
    shutil.move(anchored.root / "texts", tmp_path / "texts")

    assert anchored.run("demo").status == 0

    assert anchored.results()["version"]["passages"][0]["changed"] is None
    bare = anchored.kindlab("report", "errata", "report").stdout
    assert "in our words** (`first.txt:3`): Helm has a version" in bare
    assert "written on helm 3.19" in bare
    full = anchored.kindlab("report", "errata", "report", "--lessons", tmp_path / "texts").stdout
    assert "`first.txt:3`:\n\n> Helm has a \\<b\\>version\\</b\\>.\n" in full
    assert "No lesson is at hand" in anchored.kindlab("coverage").text

    report = anchored.root / "report" / "report.json"
    report.write_text(report.read_text().replace('"fingerprint": "', '"fingerprint": "x'))
    damaged = anchored.kindlab("report", "errata", report, "--lessons", tmp_path / "texts")
    assert (damaged.status, "is no fingerprint" in damaged.text) == (2, True)


def test_other_labs_get_no_credit_for_the_built_in_pages(course):
    typed = "kubectl rollout history deployment/vitrine"
    assert typed in (LABS.parent / "walkthroughs" / "rollouts.md").read_text()
    course.write(CLAIMS)
    course.add("texts/first.txt", f"{typed}\n")

    ran = course.kindlab("coverage", "--labs", course.labs, "--lessons", "texts", "--json")

    assert [each["command"] for each in ran.json()["uncovered"]] == [typed]

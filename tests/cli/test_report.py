from support.commands import kindlab
from support.reports import cell, result, saved

from kindlab.report import files

FILES = {"report.json", "junit.xml", "report.md", "report.html"}
LAB = """
    @claim("It holds")
    def test_holds(): assert 1 + 1 == 2

    @claim("It fails")
    def test_fails(): assert 1 + 1 == 3

    @claim("It is not selected")
    def test_other(): assert 1 + 1 == 2
"""


def test_shards_from_kindlab_and_pytest_merge_into_the_whole_run(course, offline):
    course.write(LAB)
    parts = [course.root / name for name in ("one", "two", "empty")]
    merged, common = course.root / "merged", ("-k", "not other")

    runs = [
        course.run(*common, "--shard", "1/3", "--report", parts[0]),
        course.pytest(*common, "--shard=2/3", f"--report={parts[1]}"),
        course.pytest(*common, "--shard=3/3", f"--report={parts[2]}", "-n2"),
    ]
    lacking = kindlab("report", "merge", *parts[:2], "--report", merged)

    assert [ran.status for ran in runs] == [1, 0, 0]
    assert (lacking.status, merged.exists()) == (3, False)
    assert "Shard 3/3 of Helm 4 is missing" in lacking.text

    whole = kindlab("report", "merge", *parts, "--report", merged, "--json")

    assert whole.status == 1
    assert {claim["id"]: claim["verdict"] for claim in whole.json()["claims"]} == {
        "demo/holds": "confirmed",
        "demo/fails": "broken",
    }
    for folder in (*parts, merged):
        assert {file.name for file in folder.iterdir()} == FILES


def test_a_canary_fails_its_own_run_but_not_the_merge(course, offline, tmp_path):
    course.write(LAB)
    main = saved(tmp_path / "main", cell(result("holds")))

    ran = course.run("demo/fails", "--canary", "--cell", "newest Helm")
    merged = kindlab("report", "merge", course.root / "report", main, "--report", tmp_path / "all")

    assert (ran.status, merged.status) == (1, 0)
    assert "newest Helm (canary): 1 broken" in merged.text
    assert [entry.canary for entry in files.read(tmp_path / "all")] == [False, True]


def test_exit_zero_spares_a_broken_claim(tmp_path):
    broken = saved(tmp_path / "in", cell(result("a", "broken")))

    ran = kindlab("report", "merge", broken, "--report", tmp_path / "out", "--exit-zero")

    assert ran.status == 0
    assert "In all: 1 broken." in ran.text


def test_diff_shows_the_break_beside_its_likely_cause(tmp_path):
    old = saved(tmp_path / "old", cell(result("a")))
    new = saved(tmp_path / "new", cell(result("a", "broken", reason="[red]\x1b[2J"), helm="4.3.0"))

    ran = kindlab("report", "diff", old, new, "--exit-code")

    assert ran.status == 1
    assert ran.text == (
        r"Versions Helm: 4.2.0 -> 4.3.0 Newly broken (1) demo/a (was confirmed) [red]\x1b[2J "
        "To find the release that changed a verdict kindlab bisect demo/a --helm 4.2.0..4.3.0"
    )


def test_diff_works_on_a_first_night_but_not_on_a_cut_off_file(tmp_path):
    new = saved(tmp_path / "new", cell(result("a", "broken")))
    (tmp_path / "cut.json").write_text((new / "report.json").read_text()[:200])

    first = kindlab("report", "diff", tmp_path / "none", new, "--json")
    cut = kindlab("report", "diff", tmp_path / "cut.json", new)

    assert (first.status, first.json()["first"]) == (0, True)
    assert first.json()["newly_broken"][0]["id"] == "demo/a"
    assert cut.status == 2
    assert "cut.json is cut off" in cut.text


def test_errata_are_written_for_each_lab_and_a_typo_is_caught(tmp_path):
    report = saved(tmp_path / "report", cell(result("a", "erratum")))

    written = kindlab("report", "errata", report, "--out", tmp_path / "sheets")
    typo = kindlab("report", "errata", report, "dmo")

    assert written.status == 0
    assert "a is otherwise." in (tmp_path / "sheets" / "demo.md").read_text()
    assert typo.status == 2
    assert "Did you mean demo?" in typo.text

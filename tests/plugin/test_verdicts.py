"""Verdicts, exit statuses and reports, from claims that need only the Helm client."""

from xml.etree import ElementTree

import pytest

CONFIRMED = """
@claim("Helm knows its version", section="Basics")
def test_holds(helm):
    assert helm("version --short").stdout.startswith("v")
"""
ERRATUM = """
@claim("Wrong everywhere", erratum=[Erratum("Say this."), Erratum("Not here.", helm="<3")])
def test_corrected():
    assert claim
"""
BROKEN = """
@claim("A new chart is called [bold]other[/bold]")
def test_stale(helm):
    helm("create mine")
    assert helm.template("mine --set", "a=b c")[0].metadata.labels["helm.sh/chart"] == "other"
"""
BLOCKED = """
@claim("Needs the internet", needs=["internet"])
def test_far_away():
    raise RuntimeError("must not run")
"""
ERROR = """
@claim("Has a slip")
def test_slip():
    {}["missing"]
"""
EVERYTHING = CONFIRMED + ERRATUM + BROKEN + BLOCKED + ERROR
ALL_VERDICTS = {
    "holds": "confirmed",
    "corrected": "erratum",
    "stale": "broken",
    "far-away": "blocked",
    "slip": "error",
}

pytestmark = pytest.mark.usefixtures("offline")


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["serial", "xdist"])
def test_pytest_shows_each_verdict_as_its_own_outcome(course, workers):
    course.write(EVERYTHING)

    ran = course.pytest("--junitxml=junit.xml", *workers)

    assert course.verdicts() == ALL_VERDICTS
    assert "1 failed, 2 passed, 1 skipped, 1 error" in ran.text
    assert "kindlab run demo/stale" in ran.text
    assert ran.status == 1
    cases = {
        case.get("name"): case
        for case in ElementTree.parse(course.root / "junit.xml").iter("testcase")
    }
    assert cases["test_stale"].find("failure") is not None
    assert cases["test_slip"].find("error") is not None
    assert cases["test_corrected"].find("properties/*[@name='verdict']").get("value") == "erratum"


def test_report_holds_the_claim_its_evidence_and_the_environment(course):
    course.write(EVERYTHING)

    ran = course.run("--json")

    report, results = course.report(), course.results()
    assert ran.json() == report
    assert report["format"] == 1
    assert report["environment"]["helm"].startswith("4.")
    assert "kubernetes" not in report["environment"]
    assert results["holds"]["section"] == "Basics"
    assert results["holds"]["transcript"][0]["command"] == "helm version --short"
    assert results["corrected"]["corrections"] == ["Say this."]
    assert "needs the internet" in results["far-away"]["reason"]
    assert results["slip"]["reason"] == "KeyError: 'missing'"


def test_failure_shows_claim_expected_seen_commands_and_rerun(course):
    course.write(BROKEN)

    ran = course.run("--pace", "lesson")

    assert "Claim A new chart is called [bold]other[/bold]" in ran.text
    assert "Expected 'other' Seen 'mine-0.1.0'" in ran.text
    assert "\nhelm template mine --set 'a=b c'\n" in ran.stdout
    rerun = course.results()["stale"]["rerun"]
    assert f"\nRerun\n  {rerun}\n" in ran.stdout
    assert rerun.startswith("kindlab run demo/stale ")
    assert {"--pace=lesson", "--offline", f"--labs={course.labs}"} < set(rerun.split())


@pytest.mark.parametrize(
    ("source", "options", "status"),
    [
        (CONFIRMED + ERRATUM + BLOCKED, [], 0),
        (BROKEN + ERROR, [], 1),
        (CONFIRMED + ERROR, [], 3),
        (BLOCKED, ["--strict"], 3),
        (BLOCKED, ["--strict", "--allow-blocked", "demo/far-away"], 0),
    ],
    ids=["all well", "broken", "error", "strict", "allowed"],
)
def test_exit_status_follows_the_verdicts(course, source, options, status):
    course.write(source)
    assert course.run(*options).status == status


def test_strict_fails_a_blocked_claim_in_pytest_and_it_stays_blocked(course):
    course.write(BLOCKED)
    assert "1 failed" in course.pytest("--strict").text
    assert course.verdicts() == {"far-away": "blocked"}


def test_failed_command_is_broken_and_shows_what_it_said(course):
    course.write("""
        @claim("Refused")
        def test_refused(helm):
            helm("show chart ./nowhere")
    """)
    course.run()
    result = course.results()["refused"]
    assert (result["verdict"], result["expected"]) == ("broken", "exit status 0")
    assert "./nowhere" in result["seen"]


def test_failing_fixture_is_an_error_even_if_it_asserts(course):
    course.write("""
        import pytest

        @pytest.fixture
        def scene():
            assert 1 == 2

        @pytest.fixture
        def untidy():
            yield
            raise OSError("cannot tidy")

        @claim("Never starts")
        def test_before(scene):
            assert scene

        @claim("Ends badly")
        def test_after(untidy):
            assert untidy is None
    """)
    assert course.run().status == 3
    assert course.verdicts() == {"before": "error", "after": "error"}


def test_cluster_fixture_without_the_need_names_the_fix(course):
    course.write('@claim("Forgot")\ndef test_forgot(kubectl):\n    assert kubectl')
    assert "needs 'api'. Add that to the claim's needs." in course.run().text


def test_worker_that_dies_is_an_error(course):
    course.write(CONFIRMED + '@claim("Dies")\ndef test_dies():\n    import os; os._exit(9)')
    assert course.run("-j", "2").status == 3
    assert course.verdicts() == {"holds": "confirmed", "dies": "error"}


def test_x_k_and_lf_work_as_in_pytest(course):
    course.write(CONFIRMED + BROKEN + ERRATUM)

    course.run("-x")
    assert course.report()["not_run"] == ["demo/corrected"]
    course.run("--lf")
    assert course.verdicts() == {"stale": "broken"}
    course.pytest("-k", "demo/holds")
    assert course.verdicts() == {"holds": "confirmed"}


def test_pdb_opens_serially_on_a_failure(course):
    course.write(BROKEN + CONFIRMED)
    assert "(Pdb)" in course.run("--pdb", "-j", "2").text


def test_ordinary_tests_get_no_set_up_and_no_report(course):
    course.write("def test_plain():\n    assert claim")
    ran = course.pytest(env={"KINDLAB_CACHE": course.root / "cache"})
    assert (ran.status, "1 passed" in ran.text) == (0, True)
    assert not (course.root / "report").exists()
    assert not (course.root / "cache").exists()

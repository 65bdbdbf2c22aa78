"""`list`, `run` and plain pytest find the same claims, and refuse what would never run."""

import textwrap

import pytest
from support.commands import kindlab

pytestmark = pytest.mark.usefixtures("offline")

TRUE = '@claim("It holds.")\ndef test_holds():\n    assert claim\n'
FALSE = '@claim("It does not hold.")\ndef test_{}({}):\n    assert not claim\n'
BODY = "def test_x():\n    assert claim\n"
REFUSED = {
    "a name used twice": (FALSE.format("holds", "") + TRUE, 2, "would never run"),
    "a name that is no test's": ('@claim("s")\ndef check():\n    assert claim', 2, "never run"),
    "a class that is no test's": (
        "class Checks:\n" + textwrap.indent(FALSE.format("x", "self"), "    "),
        3,
        "would never run",
    ),
    "a forgotten claim": ("def test_x(helm):\n    assert not helm", 2, "has no @claim"),
    "async": ('@claim("s")\nasync ' + BODY, 2, "Take out its async"),
    "xfail": ('import pytest\n@claim("s")\n@pytest.mark.xfail\n' + BODY, 3, "marked xfail"),
    "parameters": (
        'import pytest\n@claim("s")\n@pytest.mark.parametrize("n", [1, 2])\n'
        "def test_x(n):\n    assert n",
        3,
        "has parameters",
    ),
    "a bad erratum": ('@claim("s", erratum=Erratum("x", helm="4"))\n' + BODY, 2, "no version"),
    "a missing module": ("import absent_module\n" + TRUE, 2, "No module named"),
    "importorskip": ('import pytest\npytest.importorskip("absent_module")\n' + TRUE, 3, "absent"),
    "an exit": ("raise SystemExit(0)\n" + TRUE, 2, "SystemExit"),
    "pytest.exit": ('import pytest\npytest.exit("enough", 0)\n' + TRUE, 3, "enough"),
    "bad syntax": (TRUE + "def (", 5, "SyntaxError"),
}


def listed(course):
    return kindlab("list", "--labs", course.labs, "--json")


def both_ways(course):
    return lambda: course.run("-j", 2), lambda: course.pytest("--import-mode=importlib")


def judged(course):
    return {result["id"]: result["verdict"] for result in course.report()["claims"]}


def test_list_run_and_pytest_find_the_same_claims_wherever_they_stand(course):
    in_class = "class TestSome:\n" + textwrap.indent(FALSE.format("in_class", "self"), "    ")
    course.write(f"print('at import')\n{TRUE}{in_class}")
    course.write(FALSE.format("deep", ""), "demo/topic/test_deep.py")
    course.write(FALSE.format("oddly_filed", ""), "demo/claims.py")
    course.write("from .test_demo import test_holds\n", "demo/test_again.py")
    course.write(FALSE.format("déployé", ""), "ch1.2/test_one.py")
    false = ["demo/in-class", "topic/deep", "demo/oddly-filed", "ch1.2/déployé"]
    expected = {"demo/holds": "confirmed", **dict.fromkeys(false, "broken")}

    assert sorted(claim["id"] for claim in listed(course).json()["claims"]) == sorted(expected)
    for ran in both_ways(course):
        assert (ran().status, judged(course)) == (1, expected)
    assert (course.run("ch1.2/déployé").status, list(judged(course))) == (1, ["ch1.2/déployé"])
    course.run("demo")
    assert "topic/deep" in judged(course)


def test_only_the_labs_that_are_named_are_loaded_wherever_they_stand(course):
    course.write(TRUE)
    course.write(FALSE.format("deep", ""), "part/demo/test_deep.py")
    course.write(f"open('loaded', 'w').close()\n{TRUE}", "other/test_it.py")

    course.run("demo")

    assert judged(course) == {"demo/holds": "confirmed", "demo/deep": "broken"}
    assert not (course.root / "loaded").exists()
    assert "Did you mean other/holds?" in course.run("othr/holds").text


@pytest.mark.full
def test_a_lab_may_build_on_pytest_kinds_fixture(course):
    course.write("""
        import pytest

        @pytest.fixture
        def kind_cluster(pytestconfig):
            return pytestconfig.getoption("kind_image")

        @claim("pytest-kind is loaded.")
        def test_loaded(kind_cluster):
            assert kind_cluster is None
    """)

    assert (course.run().status, judged(course)) == (0, {"demo/loaded": "confirmed"})


def test_what_would_never_run_is_refused_at_its_line_and_stops_no_other_lab(course):
    course.write(TRUE)
    for number, (source, _, _) in enumerate(REFUSED.values()):
        course.write(source, f"lab{number}/test_it.py")

    for ran in both_ways(course):
        assert ran().status == 3
        results = {result["id"]: result for result in course.report()["claims"]}
        assert results.pop("demo/holds")["verdict"] == "confirmed"
        assert len(results) == len(REFUSED)
        for number, (case, (_, line, words)) in enumerate(REFUSED.items()):
            result = results[f"lab{number}/test_it.py"]
            assert result["verdict"] == "error", case
            assert f"lab{number}/test_it.py:{line}: " in result["reason"], case
            assert words in result["reason"], case
    assert listed(course).status == 2
    assert course.run("demo").status == 0
    assert course.run("demo/holds", "lab0", "-k", "holds").status == 3


def test_a_conftest_that_cannot_be_imported_fails_only_its_own_lab(course):
    course.write(TRUE)
    course.write(TRUE, "other/test_it.py")
    course.write("import absent_module", "other/conftest.py")

    assert course.run().status == 3
    assert judged(course) == {"demo/holds": "confirmed", "other/conftest.py": "error"}


def test_a_plain_test_that_fails_among_claims_fails_the_run(course):
    course.write(TRUE + "def test_forgotten():\n    assert not claim")

    ran = course.run()

    assert ran.status == 3
    assert "test_forgotten fails, and has no @claim" in ran.text

"""Errata that are observed, their demos, and claims that are about other versions."""

import re

import pytest
from support.commands import run

pytestmark = pytest.mark.usefixtures("offline")


def test_the_verdict_follows_what_was_seen_and_not_the_declared_scope(course):
    course.write("""
        SMALL, GRAVE = Erratum("Small.", severity="minor"), Erratum("Grave.", helm=">=3")

        @claim("s", erratum=[SMALL, GRAVE], notes=["By the way."])
        def test_both(as_written):
            assert not as_written(1 == 2, SMALL) and not as_written(1 == 2, GRAVE)

        @claim("s", erratum=[SMALL, GRAVE])
        def test_mended(as_written):
            assert not as_written(1 == 2, SMALL) and as_written(1 == 1, GRAVE)

        @claim("s", erratum=Erratum("Old.", helm="<3"))
        def test_wider(as_written):
            assert not as_written(1 == 2)

        @claim("s", erratum=SMALL)
        def test_neither(as_written):
            if not as_written(1 == 2):
                assert 1 == 3

        @claim("s", erratum=[SMALL, GRAVE])
        def test_unclear(as_written):
            as_written(True)

        @claim("s", erratum=SMALL)
        def test_truthy(as_written):
            as_written("false")
    """)

    ran = course.run()

    results = course.results()
    assert {
        name: (r["verdict"], r["severity"], r["corrections"]) for name, r in results.items()
    } == {
        "both": ("erratum", "error", ["Small.", "Grave."]),
        "mended": ("erratum", "minor", ["Small."]),
        "wider": ("erratum", "error", ["Old."]),
        "neither": ("broken", None, []),
        "unclear": ("error", None, []),
        "truthy": ("error", None, []),
    }
    assert (results["both"]["notes"], results["both"]["warnings"]) == (["By the way."], [])
    assert "statement holds on helm 4." in results["mended"]["warnings"][0]
    assert "statement fails on helm 4." in results["wider"]["warnings"][0]
    assert re.search("mislead a learner demo/both .* Minor errata demo/mended", ran.text)
    assert "demo/both Small. On helm >=3: Grave." in ran.text
    assert "Errata: 2 errors, 1 minor." in ran.text


def test_a_control_may_take_away_the_cause_of_an_erratum(course):
    course.write("""
        @claim("s", erratum=Erratum("No."), control=Control("cause gone", "as_written(control"))
        def test_telling(as_written, control):
            if not as_written(control):
                assert not control

        @claim("s", erratum=Erratum("No."), control=Control("nothing", "as_written(False"))
        def test_idle(as_written, control):
            assert not as_written(False)
    """)

    course.run("--controls")

    assert course.verdicts() == {"telling": "confirmed", "idle": "broken"}


def test_a_claim_about_other_versions_is_not_confirmed_and_fails_no_strict_run(course):
    course.write("""
        @claim("s", applies_to={"helm": "<3"})
        def test_old():
            raise RuntimeError("must not run")

        @claim("s", applies_to={"helm": ">=3"})
        def test_new():
            assert claim
    """)

    ran = course.run("--strict")

    assert (ran.status, course.verdicts()) == (0, {"old": "blocked", "new": "confirmed"})
    assert "It is about helm <3, and does not apply to helm 4." in course.results()["old"]["reason"]
    assert "All clear" in (course.root / "report" / "report.html").read_text()
    assert course.pytest("--strict").status == 0


def test_a_demo_needs_nothing_of_the_lab_once_it_is_on_the_sheet(course):
    course.add("manifests/demo/box/deep/a.txt", "EOF\n$HOME\n")
    course.add("manifests/demo/ours.txt", "only the lab has this")
    course.write("""
        @claim("s", erratum=Erratum("It is so.", wording="Écrivez *ceci*."))
        def test_shown(demo, as_written, shell):
            assert demo("ls").stdout == ""
            demo.copy("box")
            demo.given("WORD", "ours", instead="theirs")
            shell("echo aside")
            assert not as_written(demo.show("cat box/deep/a.txt; echo $WORD").stdout == "")
    """)
    course.run()

    sheet = course.kindlab("report", "errata", "report").stdout

    assert "```console\n$ cat box/deep/a.txt; echo $WORD\nEOF\n$HOME\nours\n```" in sheet
    assert "**Proposed wording:**\n\n> Écrivez \\*ceci\\*.\n" in sheet
    assert "aside" not in sheet
    (commands,) = re.findall(r"```sh\n(.*?)```", sheet, re.DOTALL)
    assert (
        run(["bash", "-c", commands], env={"TMPDIR": course.root}).stdout == "EOF\n$HOME\ntheirs\n"
    )

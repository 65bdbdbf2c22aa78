from pathlib import Path
from xml.etree import ElementTree

import pytest
import xmlschema
from support.reports import cell, result, step, substitution

from kindlab.claims.verdict import Verdict
from kindlab.report import junit

SCHEMA = xmlschema.XMLSchema(Path(__file__).with_name("junit.xsd"))


def valid(*cells):
    root = ElementTree.fromstring(junit.render(cells).encode())
    SCHEMA.validate(root)
    return root


def outcomes(suite):
    return {case.get("name"): [child.tag for child in case] for case in suite.iter("testcase")}


@pytest.mark.parametrize(("strict", "blocked"), [(False, "skipped"), (True, "failure")])
def test_each_verdict_has_its_outcome(strict, blocked):
    results = [result(verdict, verdict) for verdict in Verdict]

    [suite] = valid(cell(*results, strict=strict, substitutions=[substitution("41.3.0")]))

    assert outcomes(suite) == {
        "demo/confirmed": [],
        "demo/erratum": [],
        "demo/broken": ["failure"],
        "demo/blocked": [blocked],
        "demo/error": ["error"],
    }
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == [
        "5",
        f"{1 + strict}",
        "1",
    ]
    assert "erratum is otherwise." in suite.findtext("system-out")
    assert "41.3.0 instead of 41.6.1" in suite.find(".//*[@name='substitution']").get("value")


def test_a_claim_that_was_not_run_is_an_error():
    assert outcomes(valid(cell(not_run=["demo/late"]))) == {"demo/late": ["error"]}


def test_a_canary_is_skipped_beside_other_cells():
    main, canary = valid(cell(result("a")), cell(result("a", "broken"), cell="next", canary=True))

    assert outcomes(canary) == {"demo/a": ["skipped"]}
    assert main[1].get("classname") != canary[1].get("classname")


def test_an_empty_report_is_valid():
    assert len(valid(cell())) == 0


def test_a_clusters_text_cannot_break_the_xml():
    text = "\x00\x1b[31m]]></failure>&amp;\ud800\uffff Chỗ"

    root = valid(cell(result("a", "broken", reason=text, transcript=[step("helm", text)])))

    assert root.find(".//failure").get("message") == (
        r"\x00\x1b[31m]]></failure>&amp;\ud800\uffff Chỗ"
    )


def test_a_correction_comes_with_its_versions():
    errata = [{"correction": "a is otherwise.", "scope": "Helm 4"}]
    told = valid(cell(result("a", "erratum", errata=errata))).findtext(".//system-out")
    assert told.endswith("demo/a: On Helm 4: a is otherwise.")

import json

import pytest
from support.reports import cell, result, saved, step, substitution

from kindlab.errors import UsageError
from kindlab.report import files
from kindlab.report.model import Shard

SOUND = {"format": 1, "environment": {}, "claims": [{"id": "demo/a", "verdict": "confirmed"}]}


def with_claim(**fields):
    return json.dumps(SOUND | {"claims": [SOUND["claims"][0] | fields]})


def test_cells_come_back_as_they_were_written(tmp_path):
    cells = [
        cell(result("a", transcript=[step("helm", "Chỗ \ud800")]), cell="one", strict=True),
        cell(result("a", "broken"), cell="two", canary=True, shard=Shard(1, 2, ["demo/a"])),
    ]

    assert files.read(saved(tmp_path / "both", *cells)) == cells
    assert files.read(saved(tmp_path / "one", cells[0]) / "report.json") == cells[:1]


def test_a_merged_report_has_the_worst_verdicts_outside_the_canaries(tmp_path):
    saved(
        tmp_path,
        cell(result("a"), result("b", "error"), helm="3.19.0"),
        cell(result("a", "erratum"), result("b", "broken"), substitutions=[substitution("41")]),
        cell(result("a", "broken"), kubernetes="1.36.0", canary=True),
    )

    content = json.loads((tmp_path / "report.json").read_text())

    assert content["format"] == 1
    assert [claim["verdict"] for claim in content["claims"]] == ["erratum", "broken"]
    assert content["environment"] == {"kubernetes": "1.34.3", "substitutions": [substitution("41")]}
    assert [entry["cell"] for entry in content["cells"]] == [
        "Kubernetes 1.34, Helm 3",
        "Kubernetes 1.34, Helm 4",
        "Kubernetes 1.36, Helm 4",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unknown_keys_and_a_byte_order_mark_are_ignored(tmp_path, encoding):
    (tmp_path / "report.json").write_text(with_claim(mood="good"), encoding)

    assert [claim.id for claim in files.read(tmp_path)[0].claims] == ["demo/a"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(SOUND)[:-9], "is cut off or damaged"),
        (json.dumps(SOUND | {"shard": {"index": 1, "count": 10**10}}), "of at most 9999"),
        ("", "it is empty"),
        ("<testsuites/>", "is not JSON"),
        ("[" * 100_000, "is not JSON"),
        ('{"name": "a package"}', "not a kindlab report"),
        ("[1]", "not a kindlab report"),
        ('{"format": 2}', "has format 2, and this kindlab reads format 1.\nUpgrade"),
        ('{"format": 1, "environment": {}}', "claims is missing"),
        (json.dumps(SOUND | {"claims": SOUND["claims"] * 2}), "the claim demo/a 2 times"),
        (json.dumps(SOUND | {"cells": []}), "cells is empty"),
        (with_claim(verdict="fine"), "claims[0].verdict must be one of"),
        (with_claim(seconds="1"), "claims[0].seconds must be a number"),
        (with_claim(seconds=10**400), "claims[0].seconds must be a number"),
        (with_claim(transcript=[{}]), "transcript[].command must be text"),
        (with_claim(timelines=[{"title": "t"}]), "timelines[].bounds must be an object"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    (tmp_path / "report.json").write_text(content)

    with pytest.raises(UsageError) as refusal:
        files.read(tmp_path)

    assert str(tmp_path / "report.json") in str(refusal.value)
    assert message in str(refusal.value)

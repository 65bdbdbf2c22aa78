from dataclasses import replace

import pytest
from support.reports import cell, result, substitution

from kindlab.errors import KindlabError
from kindlab.report.merge import merge
from kindlab.report.model import Shard, exit_status

IDS = ["demo/a", "demo/b", "demo/c"]
FIRST = cell(result("a"), result("c"), cell="x", kubernetes=None, shard=Shard(1, 2, IDS))
SECOND = cell(result("b"), cell="x", substitutions=[substitution("41")], shard=Shard(2, 2, IDS))
WHOLE = cell(result("a"))


def merged(*parts, **expected):
    return merge([(f"file{number}", part) for number, part in enumerate(parts)], **expected)


def test_shards_become_one_cell_in_the_order_of_the_selection():
    [joined] = merged(SECOND, FIRST, names=["x"], count=1)

    assert [claim.id for claim in joined.claims] == IDS
    assert joined.shard is None
    assert joined.environment == merged(FIRST, SECOND)[0].environment == SECOND.environment


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([FIRST], "Shard 2/2 of x is missing"),
        ([replace(FIRST, shard=Shard(1, 9999, IDS))], "7/9999 and 9992 more of x"),
        ([FIRST, FIRST, SECOND], "file0 and file1 are both shard 1 of x"),
        ([WHOLE, WHOLE], "are both of the cell Kubernetes 1.34, Helm 4"),
        ([FIRST, SECOND, replace(WHOLE, cell="x")], "file0 and file2 are both of the cell x"),
        ([FIRST, replace(SECOND, interrupted=True)], "file1 was interrupted"),
        ([replace(WHOLE, not_run=["demo/b"])], "file0 stopped early, with 1 not run"),
        ([FIRST, replace(SECOND, controls=True)], "file1 has the verdicts of controls"),
        ([FIRST, replace(SECOND, shard=Shard(2, 3, IDS))], "differ in the number of shards"),
        ([FIRST, replace(SECOND, shard=Shard(2, 2, IDS[:2]))], "differ in the claims selected"),
        ([FIRST, replace(SECOND, claims=[])], "No shard of x ran demo/b"),
        ([FIRST, replace(SECOND, claims=[result("a")])], "Two shards of x both ran demo/a"),
        ([FIRST, replace(SECOND, environment=cell(helm="4.3.0").environment)], "has helm 4.2.0"),
        ([replace(WHOLE, canary=True)], "only canaries"),
    ],
)
def test_parts_that_do_not_add_up_are_refused(parts, message):
    with pytest.raises(KindlabError, match=message):
        merged(*parts)


@pytest.mark.parametrize(
    ("expected", "message"),
    [({"count": 2}, "--cells is 2, but there are 1"), ({"names": ["y"]}, "of the cell y")],
)
def test_a_canary_does_not_stand_in_for_a_missing_cell(expected, message):
    with pytest.raises(KindlabError, match=message):
        merged(WHOLE, replace(WHOLE, cell="next", canary=True), **expected)


def test_an_incomplete_canary_comes_last_and_says_what_it_lacks():
    cells = merged(replace(FIRST, cell="A", canary=True, interrupted=True), WHOLE)

    assert [entry.not_run for entry in cells] == [[], ["demo/b"]]
    assert exit_status(cells) == 0


@pytest.mark.parametrize(
    ("other", "status"),
    [
        (cell(result("a", "erratum")), 0),
        (cell(result("a", "broken"), result("b", "error")), 1),
        (cell(result("a", "error")), 3),
        (cell(result("a", "broken"), canary=True), 0),
        (cell(result("a", "blocked")), 0),
        (cell(result("a", "blocked"), strict=True), 3),
        (cell(result("a", "blocked"), strict=True, allow_blocked=["demo"]), 0),
    ],
)
def test_the_exit_status_follows_the_verdicts(other, status):
    assert exit_status(merged(WHOLE, replace(other, cell="other"))) == status

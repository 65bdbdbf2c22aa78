import pytest
from support.reports import cell, result, substitution

from kindlab.errors import UsageError
from kindlab.report.diff import VersionChange, compare
from kindlab.report.diff_views import as_markdown


def kinds(diff):
    return {kind: [c.id for c in changes] for kind, changes in diff.claims.items() if changes}


def holding(verdict):
    return [cell(result("a", verdict)) if verdict else cell()]


@pytest.mark.parametrize(
    ("old", "new", "kind", "worse"),
    [
        ("confirmed", "broken", "newly_broken", True),
        (None, "broken", "newly_broken", True),
        ("error", "broken", "newly_broken", True),
        ("erratum", "error", "new_errors", True),
        ("broken", "blocked", "newly_blocked", True),
        ("broken", None, "missing", True),
        ("broken", "erratum", "mended", False),
        ("error", "confirmed", "mended", False),
        ("blocked", "confirmed", "unblocked", False),
        ("confirmed", "erratum", "now_erratum", False),
        ("erratum", "confirmed", "now_confirmed", False),
        (None, "confirmed", "new_claims", False),
        ("broken", "broken", "still_failing", False),
        ("blocked", "blocked", None, False),
        ("erratum", "erratum", None, False),
    ],
)
def test_each_move_has_its_kind(old, new, kind, worse):
    diff = compare(holding(old), holding(new))

    assert kinds(diff) == ({kind: ["demo/a"]} if kind else {})
    assert diff.worse == worse


def test_two_single_cells_are_compared_whatever_their_versions():
    old = cell(result("a", "erratum", corrections=["Both.", "Three."]), helm="3.19.0")
    new = cell(
        result("a", "erratum", corrections=["Both.", "Four."]), substitutions=[substitution("41")]
    )

    diff = compare([old], [new])

    assert diff.claims["corrections_changed"][0].detail == "- Three.\n+ Four."
    assert diff.versions == [VersionChange("Helm", "3.19.0", "4.2.0", [new.label])]
    assert diff.substitutions == [VersionChange("Traefik chart 41.6.1", None, "41", [new.label])]


def test_merged_reports_are_compared_cell_by_cell():
    old = [cell(result("a"), helm=helm) for helm in ("3.19.0", "4.2.0")]
    new = [cell(result("a", "broken"), helm="4.3.0"), cell(result("a"), helm="3.19.0")]

    text = as_markdown(compare(old, new))

    assert "`Helm: 4.2.0 -> 4.3.0` (on Kubernetes 1.34, Helm 4)" in text
    assert "`demo/a` (was confirmed, on Kubernetes 1.34, Helm 4)" in text


def test_a_cell_that_is_gone_is_worse_but_a_broken_canary_is_not():
    main, other = cell(result("a")), cell(result("a"), cell="other")
    canary = cell(result("a", "broken"), cell="next", canary=True)

    gone, warned = compare([main, other], [main]), compare([main], [main, canary])

    assert (gone.missing_cells, gone.worse) == (["other"], True)
    assert (warned.new_cells, warned.worse) == (["next"], False)
    assert kinds(warned) == {"newly_broken": ["demo/a"]}


def test_a_first_night_lists_only_what_fails():
    diff = compare([], [cell(result("a"), result("b", "broken"), result("c", "blocked"))])

    assert diff.first
    assert kinds(diff) == {"newly_broken": ["demo/b"]}


def test_a_dead_cluster_takes_one_row():
    names = [f"c{number}" for number in range(100)]
    errors = [result(name, "error", reason="The node died.") for name in names]

    text = as_markdown(compare([cell(*map(result, names))], [cell(*errors)]))

    assert "New errors (100)" in text
    assert text.count("The node died.") == 1


def test_controls_are_not_compared_with_claims():
    with pytest.raises(UsageError, match="controls"):
        compare([cell(controls=True)], [cell()])


def test_a_claim_that_does_not_apply_is_no_loss():
    diff = compare(holding("confirmed"), [cell(result("a", "blocked", applies=False), strict=True)])

    assert (kinds(diff), diff.worse) == ({}, False)


def test_a_new_correction_comes_with_its_versions_and_an_old_one_is_not_repeated():
    both = ["a is otherwise.", "It is worse."]
    errata = [{"correction": text, "scope": "Helm 4"} for text in both]
    new = cell(result("a", "erratum", corrections=both, errata=errata))

    (change,) = compare(holding("erratum"), [new]).claims["corrections_changed"]

    assert change.detail == "+ On Helm 4: It is worse."

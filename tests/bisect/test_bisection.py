"""The search, on results made to order. test_command.py has the real runs."""

import io

import pytest
from rich.console import Console
from support.reports import result, step

from kindlab.bisect import views
from kindlab.bisect.bisection import Bisection
from kindlab.bisect.ranges import Component
from kindlab.bisect.trial import Trial
from kindlab.claims.claim import Claim, Erratum
from kindlab.errors import EnvironmentFailure, UsageError

RELEASES = ["4.0.0", "4.0.1", "4.0.2", "4.0.3", "4.1.0", "4.1.1", "4.1.2", "4.2.0"]
CLAIM = Claim("demo/a", "It holds.", errata=(Erratum("It is otherwise.", helm=">=4.1"),))
PAGE = Claim("a.md", "It runs.", file="/a.md")
CONFIRMED, BLOCKED, ERROR = (result("a", it) for it in ("confirmed", "blocked", "error"))


def erratum(observed=True, **fields):
    errata = [{"correction": "It is otherwise.", "observed": observed}]
    return result("a", "erratum", errata=errata, **fields)


def broken(line=5, **fields):
    return result("a", "broken", location=f"/labs/demo/test_a.py:{line}\nassert x", **fields)


def page(*steps, verdict="broken"):
    """Each step is its command, its status and its output."""
    lines = list(enumerate(steps, 1))
    return result(
        "a",
        verdict,
        steps=[{"line": n, "command": c, "status": s, "reason": "Why."} for n, (c, s, _) in lines],
        transcript=[step(c, output) | {"line": n} for n, (c, _, output) in lines],
    )


def find(outcome, claim=CLAIM, releases=RELEASES, ran=None, name="helm"):
    """`outcome` gets the release, and the one that the `versions` fixture gives."""

    def run(release, assumed):
        if ran is not None:
            ran.append(release)
        return Trial(release, claim, outcome(release, assumed.get(name, release)), {name: release})

    return Bisection(Component(name), releases, run).find()


def answer(*arguments, **options):
    return views.as_json(find(*arguments, **options))


def shown(finding):
    views.show(Console(file=(screen := io.StringIO()), width=80), finding)
    return screen.getvalue()


@pytest.mark.parametrize("place", range(1, len(RELEASES)))
def test_every_change_is_found_in_five_runs(place):
    first, ran = RELEASES[place], []

    found = answer(lambda it, _: erratum() if it >= first else CONFIRMED, ran=ran)

    assert (found["last_same"], found["first_different"]) == (RELEASES[place - 1], first)
    assert (found["scope"], found["changes_again"]) == (f'helm=">={first}"', None)
    assert len(ran) == len(set(ran)) <= 5


def test_an_erratum_that_ends_and_a_declared_scope_that_is_wrong():
    found = answer(lambda it, _: erratum() if it < "4.1.2" else CONFIRMED)

    assert found["scope"] == 'helm=">=4.0.0,<4.1.2"'
    assert "declared for helm >=4.1, which is wrong on 4.0.0, " in found["notes"][-1]


def test_a_charts_scope_is_a_keyword_with_a_valid_specifier():
    releases = ["1.0.0+up1", "1.0.1+up2"]

    found = answer(lambda it, _: broken() if "2" in it else CONFIRMED, CLAIM, releases, name="a-b")

    assert found["scope"] == 'a_b=">=1.0.1"'


def test_a_declared_scope_is_no_observation():
    with pytest.raises(UsageError, match=r"(?s)behaves the same.*declared scopes"):
        find(lambda it, _: erratum(observed=False) if it >= "4.1" else CONFIRMED)


@pytest.mark.parametrize(
    ("declared", "scope"), [(">=4.1", 'helm=">=4.0.2"'), ("<4.1", 'helm=">=4.0.0,<4.0.2"')]
)
def test_an_experiment_that_adapts_to_versions_is_held_to_the_start(declared, scope):
    def outcome(release, told):
        is_right = (release >= "4.0.2") == (told >= "4.1")
        return result("a", reads_versions=True) if is_right else broken(reads_versions=True)

    found = answer(outcome, Claim("demo/a", "", errata=(Erratum("No.", helm=declared),)))

    assert (found["first_different"], found["scope"]) == ("4.0.2", scope)
    assert "told that it had 4.0.0" in found["notes"][0]


def test_a_change_that_only_the_experiments_branch_makes_gets_no_scope():
    found = answer(lambda _, told: broken(reads_versions=True) if told >= "4.1" else CONFIRMED)

    assert (found["first_different"], found["scope"]) == ("4.1.0", None)
    assert "makes this change itself" in found["notes"][0]


def test_of_three_behaviours_the_first_change_is_given_and_the_next_is_told():
    found = answer(
        lambda it, _: CONFIRMED if it < "4.0.2" else erratum() if it < "4.1.2" else broken()
    )

    assert (found["first_different"], found["scope"]) == ("4.0.2", 'helm=">=4.0.2,<=4.1.0"')
    assert found["changes_again"] == {"after": "4.1.0", "by": "4.2.0"}


def test_a_claim_that_fails_elsewhere_behaves_differently():
    assert answer(lambda it, _: broken(5 if it < "4.1.1" else 9))["first_different"] == "4.1.1"


def test_what_a_failing_claim_saw_counts_only_if_both_ends_fail_there():
    mended = answer(lambda it, _: broken(seen=it[-1]) if it < "4.1.1" else CONFIRMED)
    reworded = answer(lambda it, _: broken(seen=f"{it} is {'old' if it < '4.1.1' else 'new'}"))

    assert mended["first_different"] == reworded["first_different"] == "4.1.1"


def test_a_change_that_reached_an_older_line_too_is_found_there():
    releases = ["3.19.0", "3.20.0", "4.0.0", "4.0.1", "4.0.2", "4.1.0"]

    found = answer(
        lambda it, _: broken() if it[2:4] in {"20", "1."} else CONFIRMED, CLAIM, releases
    )

    assert found["first_different"] == "3.20.0"


def test_a_change_with_a_new_line_takes_two_more_runs():
    releases, ran = ["3.14.0", "3.15.0", "3.19.0", *RELEASES], []

    found = answer(lambda it, _: broken() if it > "4" else CONFIRMED, CLAIM, releases, ran)

    assert ran == ["3.14.0", "4.2.0", "3.19.0", "4.0.0"]
    assert "ordered by number" in found["notes"][0]


def test_a_release_that_cannot_be_judged_is_stepped_over():
    found = answer(
        lambda it, _: ERROR if it == "4.1.0" else broken() if it > "4.0.0" else CONFIRMED
    )

    assert found["candidates"] == ["4.0.1"]
    assert found["stepped_over"] == [{"release": "4.1.0", "reason": "a went wrong"}]


def test_at_the_boundary_it_makes_the_answer_a_range():
    unjudged = {"4.1.0": BLOCKED, "4.1.1": ERROR}

    finding = find(lambda it, _: unjudged.get(it) or (erratum() if it < "4.1" else CONFIRMED))

    assert finding.candidates == ["4.1.0", "4.1.1", "4.1.2"]
    assert list(finding.scopes.values()) == ['helm=">=4.0.0,<=4.0.3"']
    assert "a range: it changed after 4.0.3 and no later than 4.1.2" in " ".join(
        shown(finding).split()
    )


@pytest.mark.parametrize("end", ["4.0.0", "4.2.0"])
def test_an_end_that_cannot_be_judged(end):
    with pytest.raises(EnvironmentFailure, match=f"cannot be judged on Helm {end}.*\na went wrong"):
        find(lambda it, _: BLOCKED if it == end else CONFIRMED)


def pods(release, state):
    number = RELEASES.index(release)
    rows = [f"web-65d846d465-8kx2{'pqrstvwx'[number]}   {state}   {number}s"]
    return "kubectl get pods", "differs", "\n".join(["NAME                   STATUS   AGE", *rows])


def version(release):
    status = "matched" if release == "4.0.0" else "differs"
    return "helm version", status, f'BuildInfo{{Version:"v{release}", Commit:"{hash(release)}"}}'


def test_a_stale_steps_output_counts_less_what_is_volatile():
    found = answer(lambda it, _: page(pods(it, "Old" if it < "4.1.1" else "New")), PAGE)

    assert found["first_different"] == "4.1.1"
    with pytest.raises(UsageError, match="behaves the same"):
        find(lambda it, _: page(pods(it, "Old")), PAGE)


def test_the_version_that_a_page_prints_hides_no_other_change():
    def outcome(release, _):
        return page(version(release), ("helm x", "failed" if release > "4.1.0" else "ran", ""))

    found = answer(outcome, PAGE)

    assert (found["first_different"], len(found["changes"])) == ("4.1.1", 1)


def test_a_page_that_prints_only_the_version():
    assert "Nothing changes but" in answer(lambda it, _: page(version(it)), PAGE)["notes"][0]
    with pytest.raises(UsageError, match="The version that it prints is left out"):
        find(lambda it, _: page(version(it)), PAGE, RELEASES[1:])


def test_an_output_that_never_repeats_is_left_out():
    ran = []

    def outcome(release, _):
        noisy = "date +%N", "differs", str(len(ran))
        return page(noisy, ("helm x", "differs" if release > "4.1.0" else "matched", release[2:]))

    found = answer(outcome, PAGE, ran=ran)

    assert found["first_different"] == "4.1.1"
    assert any("changes on every run was left out. Line 1" in note for note in found["notes"])


def test_a_page_with_a_blocked_step_is_judged_by_the_others_but_never_cleared():
    def outcome(release, _):
        status = {"4.1.0": "blocked", "4.2.0": "failed"}.get(release, "ran")
        return page(("docker ps", "blocked", ""), ("helm x", status, ""), verdict="blocked")

    found = answer(outcome, PAGE)

    assert (found["first_different"], found["stepped_over"][0]["release"]) == ("4.2.0", "4.1.0")
    with pytest.raises(EnvironmentFailure, match="cannot be judged"):
        find(outcome, PAGE, RELEASES[:3])


def test_the_outputs_stand_side_by_side_with_only_what_differs():
    def outcome(release, _):
        word = "old" if release < "4.1" else "[red]new\a " + "long " * 20
        printed = "\n".join([*(f"line {n}" for n in range(30)), word, "the end"])
        transcript = [step("helm same", "alike"), step("helm other", printed)]
        return (
            result("a", transcript=transcript)
            if release < "4.1"
            else erratum(transcript=transcript)
        )

    screen = shown(find(outcome))

    rows = [line.split() for line in screen.splitlines()]
    assert max(map(len, screen.splitlines())) <= 80
    assert ["Helm", "4.0.3", "Helm", "4.1.0"] in rows
    assert ["line", "29", "line", "29"] in rows
    assert ["-", "old", "+", r"[red]new\x07"] in [row[:4] for row in rows]
    assert not any(words in screen for words in ("line 28", "helm same"))
    assert screen.endswith('  helm=">=4.1.0"\n')

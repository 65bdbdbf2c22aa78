"""The order of experiments, as their own log shows it."""

import pytest

from kindlab.claims.claim import Claim
from kindlab.course.course import load
from kindlab.plugin.ordering import place_in_line

pytestmark = pytest.mark.usefixtures("offline")

LOGS = """
@claim("It takes its turn")
def test_{name}(shell):
    shell('echo "worker-$PYTEST_XDIST_WORKER" {name} >> "$LOG"; sleep {seconds}')
"""
NAMES = list("abcdefgh")


def order_of(course, *arguments):
    log = course.root / "log"
    log.unlink(missing_ok=True)
    assert course.run(*arguments, env={"LOG": log}).status == 0
    return log.read_text().split()[1::2]


def test_shuffle_repeats_an_order_by_its_seed_and_the_report_keeps_the_labs_own(course):
    course.write("".join(LOGS.format(name=name, seconds=0) for name in NAMES))

    first, again, other = (order_of(course, "-j", 1, "--shuffle", seed) for seed in (0, 0, 1))

    assert first == again
    assert NAMES != first != other
    assert sorted(first) == list(course.verdicts()) == NAMES


def test_what_took_longest_last_time_starts_first(course):
    course.write("".join(LOGS.format(name=name, seconds=2 * (name == "h")) for name in NAMES))
    assert order_of(course, "-j", 1) == NAMES

    order_of(course, "-j", 2)

    lines = (course.root / "log").read_text().splitlines()
    first_of_each_worker = dict(line.split() for line in reversed(lines))
    assert "h" in first_of_each_worker.values()


def test_claims_line_up_as_their_needs_come_to_be_met_and_then_by_length():
    needs = {"api": ["api"], "argo": ["argocd"], "short": ["pods"], "long": ["pods"], "helm": []}
    claims = [
        Claim(name, "", "", (*n,), (), None, False, None).within(load().needs)
        for name, n in needs.items()
    ]

    line = sorted(claims, key=lambda claim: place_in_line(claim, {"long": 9, "short": 1}))

    assert [claim.id for claim in line] == ["helm", "long", "short", "argo", "api"]


def test_a_claim_that_has_the_cluster_alone_comes_after_all_that_share_it():
    def place(needs, *, alone=False, changes_nodes=False):
        claim = Claim("c", "", "", (needs,), (), None, alone, None).within(load().needs)
        return place_in_line(claim, {}, changes_nodes)

    last_to_share = max(place(needs) for needs in ("api", "pods", "argocd"))

    assert place("pods", alone=True) > last_to_share
    assert place("pods", changes_nodes=True) > last_to_share


def test_an_exclusive_claim_leads_its_group():
    claims = [
        Claim(name, "", "", ("pods",), (), None, False, exclusive).within(load().needs)
        for name, exclusive in [("long", None), ("exclusive", "traefik")]
    ]

    assert min(claims, key=lambda claim: place_in_line(claim, {"long": 9})).id == "exclusive"

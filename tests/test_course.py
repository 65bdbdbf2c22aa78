"""What must stay true of the built-in labs as a whole."""

from pathlib import Path

import pytest
from support.commands import kindlab

from kindlab.claims import catalogue
from kindlab.resources import LABS

ENTRIES = catalogue.read(LABS)


def test_claims_page_is_current():
    page = Path(__file__).parents[1] / "docs" / "claims.md"
    generated = kindlab("list", "--markdown", env={"KINDLAB_LABS": None}).stdout
    assert page.read_text() == generated, "Run: kindlab list --markdown > docs/claims.md"


@pytest.mark.parametrize("lab", sorted({entry.claim.lab for entry in ENTRIES}))
def test_half_of_the_claims_that_use_a_cluster_have_a_control(lab):
    claims = [e.claim for e in ENTRIES if e.claim.lab == lab and "api" in e.claim.all_needs]
    assert 2 * sum(bool(claim.control) for claim in claims) >= len(claims)


def test_every_claim_names_its_section():
    assert [entry.claim.id for entry in ENTRIES if not entry.claim.section] == []

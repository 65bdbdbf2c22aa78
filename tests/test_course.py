"""What must stay true of the built-in labs as a whole."""

from pathlib import Path

from support.commands import kindlab
from support.labs import built_in_claims

WITHOUT_A_CONTROL = {
    "argocd-tenancy/other-generators",
    "helm-drift/history-max",
    "helm-install/atomic-renamed",
    "rollouts/deployment-defaults",
    "rollouts/first-rollout",
    "rollouts/fix-forward",
    "rollouts/pod-template-hash",
    "rollouts/rolling-default-sequence",
    "rollouts/simulator-matches-controller",
    "rollouts/stuck-rollout-symptoms",
    "rollouts/ten-replica-sequence",
}


def test_claims_page_is_current():
    page = Path(__file__).parents[1] / "docs" / "claims.md"
    generated = kindlab("list", "--markdown", env={"KINDLAB_LABS": None}).stdout
    assert page.read_text() == generated, "Run: kindlab list --markdown > docs/claims.md"


def test_no_further_claim_uses_a_cluster_without_a_control():
    lacking = {c.id for c in built_in_claims() if "api" in c.all_needs and not c.control}
    assert lacking == WITHOUT_A_CONTROL


def test_every_claim_names_its_section_in_full():
    sections = {f"{claim.lab}: {claim.section}" for claim in built_in_claims()}
    cut_short = [one for one in sections for other in sections - {one} if other.startswith(one)]
    assert cut_short == []

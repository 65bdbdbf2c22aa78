"""What must stay true of the built-in labs as a whole."""

import ast
from pathlib import Path

import pytest
from support.labs import built_in_claims, listed_claims

from kindlab.lessons import lesson_file

ROOT = Path(__file__).parents[1]

WITHOUT_A_CONTROL = {
    "argocd-tenancy/other-generators",
    "helm-drift/history-max",
    "helm-install/atomic-renamed",
    "rollouts/deployment-defaults",
    "rollouts/first-rollout",
    "rollouts/fix-forward",
    "rollouts/pod-template-hash",
    "rollouts/rolling-default-sequence",
    "rollouts/stuck-rollout-symptoms",
    "rollouts/ten-replica-sequence",
}


def test_no_further_claim_uses_a_cluster_without_a_control():
    lacking = {c.id for c in built_in_claims() if "api" in c.all_needs and not c.control}
    assert lacking == WITHOUT_A_CONTROL


def test_every_claim_names_its_section_in_full():
    sections = {f"{claim.lab}: {claim.section}" for claim in built_in_claims()}
    cut_short = [one for one in sections for other in sections - {one} if other.startswith(one)]
    assert cut_short == []


@pytest.fixture(scope="module")
def with_errata():
    return [claim for claim in listed_claims() if claim["errata"]]


def test_every_claim_is_anchored_and_no_sentence_is_stored():
    lessons = {path.parent.name: lesson_file.read(path) for path in ROOT.glob("labs/*/lesson.toml")}

    anchored = {
        f"{lab}/{name}"
        for lab, lesson in lessons.items()
        for name, anchors in lesson.anchors.items()
        if anchors and not any(anchor.quote for anchor in anchors)
    }

    assert anchored == {claim.id for claim in built_in_claims()}


def test_every_erratum_is_observed_shown_and_worded(with_errata):
    def fixtures_of(claim):
        name = "test_" + claim["id"].partition("/")[2].replace("-", "_")
        tree = ast.parse(Path(claim["file"]).read_bytes())
        (test,) = (node for node in tree.body if getattr(node, "name", "") == name)
        return {argument.arg for argument in test.args.args}

    assert [c["id"] for c in with_errata if not {"as_written", "demo"} <= fixtures_of(c)] == []
    assert [c["id"] for c in with_errata if not all(e["wording"] for e in c["errata"])] == []

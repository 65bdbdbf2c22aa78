"""The Argo CD lab's two cluster tasks. All that they put in `argocd` has the test's prefix."""

import re
from dataclasses import dataclass

import pytest
from support.argocd_work import APPS, LIST, PROJECT, REPOSITORY, SETS, cases, edited, judge, judged  # noqa: F401
from support.commands import kindlab

from kindlab.addons.argocd import ArgoCD
from kindlab.drive.evidence import Evidence
from kindlab.testing import Learner

pytestmark = [
    pytest.mark.cluster,
    pytest.mark.xdist_group("argocd-cluster"),
    pytest.mark.usefixtures("_with_argocd"),
]
AUTOMATED = "syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true]}\n      project:"
QUOTAS = "for t in %s; do kubectl create ns TEAM-$t; kubectl create quota q -n TEAM-$t %s; done"


@dataclass
class Tenant:
    """A learner who works in the Argo CD that the cluster runs."""

    applying: Learner
    limiting: Learner
    prefix: str

    def types(self, script):
        return self.applying.types(script.replace("TEAM", self.prefix))

    def applies(self, text):
        self.applying.write("all.yaml", text.replace("TEAM", self.prefix))
        self.types("kubectl apply -f all.yaml")
        for name in re.findall(r"kind: ApplicationSet\nmetadata: {name: (\S+)}", text):
            self.types(f"kubectl wait appset/{name} --for=jsonpath={{..conditions}} --timeout=120s")


@pytest.fixture(scope="module")
def _with_argocd(kept_cluster):
    assert kindlab("up", "--need", "argocd", "--cluster-name", kept_cluster["name"]).status == 0


@pytest.fixture
def them(learner):
    applying, limiting = (
        learner(f"argocd-tenancy/{t}") for t in ("apply-project", "tenant-quotas")
    )
    prefix = applying.namespace
    for each in (applying, limiting):
        each.coach.namespace = "argocd"
    yield Tenant(applying, limiting, prefix)
    ArgoCD(None, applying.coach.connection.api.within(prefix), Evidence()).remove_all()


def test_learner_sees_a_sync_and_a_refusal(them):
    assert "Found: none besides default" in them.applying.check()
    them.applies(PROJECT + edited(LIST, "project:", AUTOMATED))
    them.types(
        "kubectl wait app/TEAM-base-a --for=jsonpath={.status.sync.status}=Synced --timeout=120s"
    )
    assert "This came from Git." in them.types("kubectl get cm settings -n TEAM-a -o yaml").text

    them.limiting.start()
    file = them.limiting.folder / "raise-quota.yaml"
    file.write_text(file.read_text().replace(": raise-quota", f": {them.prefix}-raise"))
    commands = re.findall(r"^ +(kubectl .*)", them.limiting.task.brief, re.M)
    typed = (
        "\n".join(commands).replace("{namespace}", "argocd").replace("/raise-quota", "/TEAM-raise")
    )
    assert "resource :ResourceQuota is not permitted in project" in them.types(typed).text


WRONG_SETS = {
    "open project": (edited(PROJECT, REPOSITORY, "**") + SETS, "Argo CD also allows https://"),
    "no sets": (PROJECT, "your ApplicationSets in the namespace argocd"),
    "refused destination": (
        edited(PROJECT, "TEAM-*", "TEAM-{a,b,c}") + edited(SETS, '"TEAM-{{team}}"', "kube-system"),
        "'kube-system' do not match any of the allowed destinations",
    ),
    "one name": (PROJECT + edited(SETS, "base-{{team}}", "base-{{env}}"), "duplicate name"),
}
GIT = f'{{git: {{repoURL: "{REPOSITORY}", revision: main, directories: [path: web]}}}}'
RIGHT_SETS = {
    "git generator": (PROJECT + edited(SETS, APPS, GIT, "{{app}}", "{{path.basename}}"),),
    "a repository that does not exist": (edited(PROJECT + SETS, "apps.git", "none.git"),),
    "braces": (edited(PROJECT, "TEAM-*", "TEAM-{a,b,c}") + SETS,),
}


@judged
@pytest.mark.parametrize(("text", "message"), cases(WRONG_SETS))
def test_apply_project_fails(them, text, message):
    them.applies(text)
    said = them.applying.check()
    assert said.startswith("failed")
    assert message in said


@judged
@pytest.mark.parametrize("text", cases(RIGHT_SETS))
def test_apply_project_passes(them, text):
    them.applies(text)
    assert them.applying.check().startswith("passed")


WRONG_QUOTAS = {
    "one is not permitted": (QUOTAS % ("a b z", "--hard=pods=1"), "Found: TEAM-a, TEAM-b\n"),
    "no limit": (QUOTAS % ("a b c", ""), "Found: none in TEAM-a, TEAM-b, TEAM-c"),
    "all in one": (
        QUOTAS % ("a", "--hard=pods=1") + "; kubectl create ns TEAM-b; kubectl create ns TEAM-c",
        "Found: none in TEAM-b, TEAM-c",
    ),
}
RIGHT_QUOTAS = {
    "braces": ("TEAM-{a,b,c}", QUOTAS % ("a b c", "--hard=pods=3")),
    "a range, and a limit of zero": ("TEAM-[1-3]", QUOTAS % ("1 2 3", "--hard=services=0")),
    "a fourth without": (
        "TEAM-?",
        QUOTAS % ("b c d", "--hard=cpu=1") + "; kubectl create ns TEAM-a",
    ),
}


@judged
@pytest.mark.parametrize(("script", "message"), cases(WRONG_QUOTAS))
def test_tenant_quotas_fails(them, script, message):
    them.applies(edited(PROJECT, "TEAM-*", "TEAM-{a,b,c}"))
    them.types(script)
    assert message.replace("TEAM", them.prefix) in them.limiting.check()


@judged
@pytest.mark.parametrize(("pattern", "script"), cases(RIGHT_QUOTAS))
def test_tenant_quotas_passes(them, pattern, script):
    them.applies(edited(PROJECT, "TEAM-*", pattern))
    them.types(script)
    assert them.limiting.check().startswith("passed")


@judged
def test_solutions_apply_the_learners_own_files(them):
    text = edited(PROJECT, "TEAM-*", "TEAM-{a,b,c}") + SETS
    them.applying.write("all.yaml", text.replace("TEAM", them.prefix))
    for each in (them.applying, them.limiting):
        each.solve()
        assert each.check().startswith("passed")


@judged
def test_model_passes_in_a_namespace_that_argo_cd_does_not_watch(learner):
    applying, limiting = (
        learner(f"argocd-tenancy/{t}") for t in ("apply-project", "tenant-quotas")
    )
    applying.types("kubectl create namespace $NAMESPACE")
    for each in (applying, limiting):
        assert each.check().startswith("failed")
        each.solve()
        assert each.check().startswith("passed")

"""A learner's project and sets, which are right and are not the model's. TEAM is their prefix."""

import pytest

from kindlab.addons.argocd import grading
from kindlab.errors import Unavailable
from kindlab.resources import LABS
from kindlab.settings import Settings
from kindlab.supply.supplier import Supplier

REPOSITORY = "git://git.argocd.svc/capa/apps.git"
PROJECT = f"""
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {{name: TEAM}}
spec:
  sourceRepos: ["{REPOSITORY}"]
  destinations:
    - {{server: "https://kubernetes.default.svc", namespace: "TEAM-*"}}
  clusterResourceWhitelist: [{{group: "", kind: Namespace}}]
  namespaceResourceBlacklist: [{{group: "", kind: ResourceQuota}}]
"""
TEAMS = "{list: {elements: [{team: a, env: dev}, {team: b, env: dev}, {team: c, env: dev}]}}"
APPS = "{list: {elements: [{app: web}]}}"
_SET = """
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: TEAM-%s}
spec:
  generators: [%s]
  template:
    metadata: {name: 'TEAM-%s'}
    spec:
      project: TEAM
      source: {repoURL: "%s", path: base}
      destination: {server: "https://kubernetes.default.svc", namespace: "TEAM-{{team}}"}
"""
LIST = _SET % ("list", TEAMS, "base-{{team}}", REPOSITORY)
MATRIX = _SET % (
    "matrix",
    f"{{matrix: {{generators: [{TEAMS}, {APPS}]}}}}",
    "{{team}}-{{app}}",
    REPOSITORY,
)
SETS = LIST + MATRIX


def edited(text, *changes):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def write(them, name, text):
    """With their own prefix, so that no verdict comes from an earlier run's cache."""
    them.write(name, text.replace("TEAM", them.namespace))


def judged(test):
    return pytest.mark.full(pytest.mark.usefixtures("judge")(test))


def cases(table):
    return [pytest.param(*case, id=name) for name, case in table.items()]


@pytest.fixture(scope="module")
def judge():
    """As `start` leaves it. One container serves all of a module's tests."""
    prepared = grading.Judge(Supplier(Settings.load(labs=str(LABS))), "Asking")
    try:
        prepared.require_schema()
        prepared.prepare()
    except Unavailable as missing:
        pytest.skip(missing.cause)
    yield prepared
    grading.stop()

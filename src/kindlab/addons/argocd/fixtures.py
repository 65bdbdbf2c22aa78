"""The fixtures of claims that need Argo CD."""

from collections.abc import Iterator

import pytest

from kindlab.addons.argocd.client import ArgoCD
from kindlab.addons.argocd.git_server import GitServer
from kindlab.drive.api import Api
from kindlab.drive.kubectl import Kubectl
from kindlab.plugin.experiment import Experiment
from kindlab.plugin.fixtures import require


@pytest.fixture
def argocd(_experiment: Experiment, kubectl: Kubectl, api: Api) -> Iterator[ArgoCD]:
    """The shared Argo CD, in which the experiment sees only its own objects."""
    require(_experiment, "argocd")
    shared = ArgoCD(kubectl, api, _experiment.evidence)
    try:
        yield shared
    finally:
        shared.remove_all()


@pytest.fixture
def git(_experiment: Experiment, kubectl: Kubectl, namespace: str) -> GitServer:
    """The experiment's repositories on the cluster's Git server."""
    require(_experiment, "argocd")
    return GitServer(kubectl, owner=namespace)

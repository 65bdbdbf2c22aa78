"""What the Argo CD words do about a controller whose cache has gone stale."""

from kindlab.addons.argocd import client as argocd
from kindlab.drive.evidence import Evidence
from kindlab.drive.objects import Fields


class StaleController:
    """Holds an Application whose refresh request it notices only after one more change."""

    namespace = "mine"

    def __init__(self):
        self.patches = []

    def within(self, namespace):
        return self

    def get(self, kind, name):
        annotations = {} if self.patches else {"argocd.argoproj.io/refresh": "hard"}
        version = str(len(self.patches))
        return Fields(metadata=Fields(resourceVersion=version, annotations=annotations))

    def merge(self, kind, name, patch):
        self.patches.append((name, patch))


def test_missed_refresh_is_brought_to_notice_and_not_asked_again(monkeypatch):
    monkeypatch.setattr(argocd, "_STALE_SECONDS", 0.2)
    cluster, commands = StaleController(), []

    argocd.ArgoCD(commands.append, cluster, Evidence()).refresh("web")

    assert len(commands) == 1
    assert cluster.patches == [
        ("mine-web", {"metadata": {"annotations": {"kindlab/touched": "0"}}})
    ]

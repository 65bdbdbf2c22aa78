from kindlab.cluster import discovery
from kindlab.drive.objects import Fields

CRD = Fields(name="boxes.example.com", uid="1")


class Forgetful:
    """An API server that takes up a CRD's deletion again only at the CRD's second change."""

    namespace = None

    def __init__(self):
        self.changes = []

    def within(self, namespace):
        return self

    def all(self, kind, **options):
        return []

    def find(self, kind, name, metadata_only):
        return Fields(metadata=CRD) if len(self.changes) < 2 else None

    def merge(self, kind, name, patch):
        if (kind, name) == (discovery.CRDS, CRD.name) and patch not in self.changes:
            self.changes.append(patch)


def test_crd_whose_deletion_stalls_is_changed_until_it_goes_and_keeps_its_finalizer(monkeypatch):
    monkeypatch.setattr(discovery, "_GRACE_SECONDS", 0.01)

    discovery.await_gone(api := Forgetful(), [discovery.Found(discovery.CRDS, CRD.name, CRD)])

    assert [list(patch["metadata"]) for patch in api.changes] == [["annotations"]] * 2

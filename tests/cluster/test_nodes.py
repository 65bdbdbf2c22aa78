from collections import Counter

from kindlab.cluster.nodes import wait_until_they_take_pods
from kindlab.drive.objects import Fields


class JustStarted:
    """A cluster whose node is ready before its controllers have published the root certificate."""

    def __init__(self, looks, namespace=None):
        self.looks, self.namespace = looks, namespace

    def within(self, namespace):
        return JustStarted(self.looks, namespace)

    def all(self, kind):
        return [Fields(spec={})]

    def find(self, kind, name, metadata_only):
        self.looks[self.namespace] += 1
        return self.looks[self.namespace] > (2 if self.namespace == "kube-public" else 0)


def test_new_cluster_is_awaited_until_each_namespace_has_its_root_certificate():
    wait_until_they_take_pods(JustStarted(looks := Counter()))

    assert looks["kube-public"] == 3

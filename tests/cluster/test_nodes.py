from collections import Counter

import pytest

from kindlab.cluster.nodes import wait_until_they_take_pods
from kindlab.drive.objects import Fields


class JustStarted:
    """Its node is ready, but one of its controllers' objects is there only at the third look."""

    def __init__(self, late, looks, namespace=None):
        self.late, self.looks, self.namespace = late, looks, namespace

    def within(self, namespace):
        return JustStarted(self.late, self.looks, namespace)

    def all(self, kind):
        return [Fields(spec={})]

    def find(self, kind, name, metadata_only):
        self.looks[key := (self.namespace, kind, name)] += 1
        return key != self.late or self.looks[key] > 2


@pytest.mark.parametrize(
    "late",
    [("kube-public", "configmaps", "kube-root-ca.crt"), ("default", "serviceaccounts", "default")],
)
def test_new_cluster_is_awaited_until_each_namespace_has_what_pods_need(late):
    wait_until_they_take_pods(JustStarted(late, looks := Counter()))

    assert looks[late] == 3

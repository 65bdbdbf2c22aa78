import pytest


@pytest.fixture
def scaffold(helm, shell):
    """The lesson's chart in ./thu, with no replicas, since no claim about it needs a pod."""
    helm("create thu")
    shell("sed -i.bak 's/^replicaCount: 1/replicaCount: 0/' thu/values.yaml && rm thu/*.bak")

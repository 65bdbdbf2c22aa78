import pytest


@pytest.fixture
def scaffold(helm, shell):
    """The lesson's chart in ./thu, with no replicas, since no claim about it needs a pod."""
    helm("create thu")
    shell("sed -i.bak 's/^replicaCount: 1/replicaCount: 0/' thu/values.yaml && rm thu/*.bak")


@pytest.fixture
def write_crd(shell, namespace):
    """Writes a CRD into a chart's folder and returns its name, which no other experiment has."""

    def write(path, *, versions=("v1",)):
        group = f"{namespace}.example.com"
        schema = {"openAPIV3Schema": {"type": "object"}}
        crd = {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"crates.{group}"},
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": "Crate", "plural": "crates"},
                "versions": [
                    {"name": name, "served": True, "storage": name == "v1", "schema": schema}
                    for name in versions
                ],
            },
        }
        shell.write(path, crd)
        return f"crates.{group}"

    return write

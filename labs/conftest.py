import pytest


@pytest.fixture
def write_crd(shell, namespace):
    """Writes a CRD into a chart's folder and returns its name, which no other experiment has."""
    group = f"{namespace}.example.com"
    schema = {"openAPIV3Schema": {"type": "object"}}

    def write(path, *, edition="first", versions=("v1",)):
        crd = {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"crates.{group}", "labels": {"edition": edition}},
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

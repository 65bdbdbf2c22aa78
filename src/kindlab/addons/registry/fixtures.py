"""The fixture of claims that need an OCI registry."""

from collections.abc import Iterator

import pytest

from kindlab.addons.registry import oci_registry
from kindlab.addons.registry.oci_registry import OciRegistry
from kindlab.plugin.experiment import Experiment
from kindlab.plugin.fixtures import require
from kindlab.plugin.session import prepared_of


@pytest.fixture
def registry(_experiment: Experiment, request: pytest.FixtureRequest) -> Iterator[OciRegistry]:
    """An empty OCI registry: the pod `registry`, forwarded to loopback. Use `--plain-http`."""
    require(_experiment, "registry")
    image = prepared_of(request.node).pinned_images["registry"]
    helm, kubectl, wait = map(request.getfixturevalue, ("helm", "kubectl", "wait"))
    with oci_registry.running(image, helm, kubectl, wait) as found:
        yield found

"""Fixtures that give an experiment somewhere to publish charts, and to install them from."""

from collections.abc import Iterator

import pytest

from kindlab.drive import oci_registry
from kindlab.drive.chart_repository import ChartRepository
from kindlab.drive.helm import Helm
from kindlab.drive.oci_registry import OciRegistry
from kindlab.errors import UsageError
from kindlab.plugin.options import choices
from kindlab.plugin.verdicts import experiment_of
from kindlab.supply.pins import Pins
from kindlab.supply.registry import Reference


@pytest.fixture
def chart_repository(helm: Helm) -> Iterator[ChartRepository]:
    """An empty HTTP chart repository on loopback."""
    repository = ChartRepository(helm)
    try:
        yield repository
    finally:
        repository.stop()


@pytest.fixture
def registry(request: pytest.FixtureRequest) -> Iterator[OciRegistry]:
    """An empty OCI registry on loopback."""
    claim = experiment_of(request.node).claim
    if "registry" not in claim.all_needs:
        raise UsageError(
            f"{claim.id} uses a fixture that needs 'registry'.", "Add that to the claim's needs."
        )
    pin = Pins(choices(request.config).settings.pins).images["registry"]
    helm, kubectl, wait = map(request.getfixturevalue, ("helm", "kubectl", "wait"))
    with oci_registry.running(Reference.parse(pin.image).full_name, helm, kubectl, wait) as found:
        yield found

"""Fixtures that give an experiment somewhere to publish charts, and to install them from."""

from collections.abc import Iterator

import pytest

from kindlab.drive import oci_registry
from kindlab.drive.chart_repository import ChartRepository
from kindlab.drive.helm import Helm
from kindlab.drive.oci_registry import OciRegistry
from kindlab.plugin.experiment import Experiment
from kindlab.plugin.fixtures import require
from kindlab.plugin.options import run_options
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
def registry(_experiment: Experiment, request: pytest.FixtureRequest) -> Iterator[OciRegistry]:
    """An empty OCI registry on loopback."""
    require(_experiment, "registry")
    pin = Pins(run_options(request.config).settings.pins).images["registry"]
    helm, kubectl, wait = map(request.getfixturevalue, ("helm", "kubectl", "wait"))
    with oci_registry.running(Reference.parse(pin.image).full_name, helm, kubectl, wait) as found:
        yield found

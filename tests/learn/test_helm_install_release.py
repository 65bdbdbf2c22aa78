"""The task helm-install/install. Its tests take turns, since the GatewayClass's name is fixed."""

import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from kindlab.cluster import namespaces, sharing
from kindlab.drive.api import Api
from kindlab.drive.waits import Wait
from kindlab.errors import Unavailable
from kindlab.resources import LABS
from kindlab.settings import Settings
from kindlab.supply.supplier import Supplier

pytestmark = pytest.mark.cluster
VALUES = LABS.parent / "manifests" / "helm-install" / "traefik-values.yaml"
READY = """
    kubectl rollout status deployment -n $NAMESPACE --timeout=5m
    kubectl wait --for=condition=Accepted gatewayclass/traefik --timeout=2m
"""


@pytest.fixture
def supplier():
    supplier = Supplier(Settings.load())
    try:
        assert supplier.chart("traefik")
    except Unavailable as missing:
        pytest.skip(missing.cause)
    return supplier


@pytest.fixture
def installer(supplier, learner, kept_cluster):
    """A learner with the chart unpacked in ./traefik, and the image to go with it."""
    installer = learner("helm-install/install")
    installer.types(shlex.join(["tar", "-xzf", str(supplier.chart("traefik").archive)]))
    tag = supplier.chart_image_tag("traefik")
    installer.write("image.yaml", f"image: {{tag: {tag}}}" if tag else "")
    api = installer.coach.connection.api
    with sharing.turn(Path(kept_cluster["tools"]).parent, alone=False, exclusive="traefik"):
        try:
            yield installer
        finally:
            namespaces.sweep(api, installer.namespace)
            Wait(api).gone("gatewayclasses", "traefik")


def upgrade(flags):
    return f"helm upgrade -i traefik ./traefik --create-namespace -f image.yaml {flags}"


@pytest.mark.parametrize("helm", ["4", pytest.param("3", marks=pytest.mark.full)])
def test_untouched_work_fails_and_the_solution_passes(installer, helm):
    installer.coach.settings = replace(installer.coach.settings, helm=helm)
    assert "failed: Expected: the release traefik in the namespace" in installer.check()

    installer.solve()

    assert installer.check().startswith("passed")


@pytest.mark.full
def test_install_fails_in_six_ways_and_the_solution_mends_them(installer):
    # No pod starts here, so that only the record is at fault.
    installer.types(upgrade("--set deployment.replicas=0"))
    verdict = installer.check()
    assert "deployment.replicas is 0, and the task wants 2" in verdict
    assert "nothing turns the Gateway API provider on" in verdict

    off = "--set 'additionalArguments={--providers.kubernetesgateway=false}'"
    installer.types(upgrade(f"-f {VALUES} --set nodeSelector.a=b {off}"))
    assert "a Traefik whose Gateway API provider is off" in installer.check()

    installer.types("helm package traefik --version 99.0.0")
    installer.types(f"helm upgrade traefik traefik-99.0.0.tgz -f {VALUES} --set nodeSelector.a=b")
    assert "Found: traefik 99.0.0\nNext: Without --version" in installer.check()

    installer.types(upgrade(f"-f {VALUES} --set nodeSelector.a=b"))
    assert "Expected: two ready pods" in installer.check()

    installer.types("kubectl scale deployment traefik --replicas=0")
    assert "scaled by hand" in installer.check()

    installer.write("traefik-values.yaml", "replicas: 2")
    installer.solve()
    assert installer.check().startswith("passed")
    assert (installer.folder / "traefik-values.yaml").read_text() == "replicas: 2"

    installer.types("kubectl delete poddisruptionbudget traefik")
    assert "among the poddisruptionbudgets\nFound: none" in installer.check()


@pytest.mark.full
def test_install_passes_by_other_routes(installer):
    # Helm 4 has Helm 3's way of waiting under the name legacy.
    is_helm_3 = installer.types("helm version --short").stdout.startswith("v3")
    choices = (
        "deployment.replicas=2,podDisruptionBudget.enabled=true,gateway.enabled=false,"
        "podDisruptionBudget.maxUnavailable=50%,providers.kubernetesGateway.enabled=true"
    )
    wait = "--wait" if is_helm_3 else "--wait=legacy"
    installer.types(
        upgrade(f"--set {choices},fullnameOverride=edge {wait} --timeout 5s"), check=False
    )
    installer.types(READY)

    assert "STATUS: failed" in installer.types("helm status traefik").stdout
    assert installer.check().startswith("passed")

    node_port = "--reuse-values --set service.spec.type=NodePort"
    installer.types(upgrade(node_port) + READY)
    assert installer.check().startswith("passed")

    installer.types(upgrade("--reuse-values --set podDisruptionBudget.enabled=false"))
    assert "podDisruptionBudget.enabled is false" in installer.check()
    installer.types("helm rollback traefik" + READY)
    assert installer.check().startswith("passed")


@pytest.mark.full
def test_install_passes_by_its_last_hint_as_typed(installer):
    installer.start()
    installer.write("traefik-values.yaml", VALUES.read_text())

    installer.types(installer.coach.words(installer.task, installer.task.hints[-1]).strip("`"))
    installer.types(READY)

    assert installer.check().startswith("passed")


@pytest.mark.full
def test_a_release_in_another_namespace_is_pointed_out(installer):
    elsewhere = f"{installer.namespace}-elsewhere"
    installer.types(upgrade(f"-n {elsewhere} --set deployment.replicas=0"))

    assert f"Found: the release traefik in the namespace {elsewhere}" in installer.check()


@pytest.mark.full
def test_missing_crds_are_named_and_the_solution_applies_them(installer, monkeypatch):
    # Other tests use the CRDs, so they are hidden rather than deleted.
    with monkeypatch.context() as patch:
        find = Api.find
        patch.setattr(
            Api, "find", lambda api, kind, name: "gateway" not in name and find(api, kind, name)
        )
        assert "Expected: the Gateway API's CRDs" in installer.check()
        solution = installer.coach.solution(installer.task)

    assert solution.commands[0].startswith("kubectl apply --server-side -f")
    installer.coach.apply(installer.task, solution)
    assert installer.check().startswith("passed")

import base64
import json
from dataclasses import replace

import pytest
from support import publishing

from kindlab.claims import catalogue
from kindlab.errors import Unavailable
from kindlab.nightly import cells, newest
from kindlab.resources import LABS
from kindlab.settings import Settings
from kindlab.supply.pins import Pins
from kindlab.supply.supplier import Supplier

SHIPPED = Pins()
CHART, HELM, KUBERNETES = cells.CANARIES
IMAGE = f"kindest/node:v1.99.1@sha256:{'a' * 64}"


@pytest.fixture
def settings(server, tmp_path):
    """With every publisher on loopback."""
    tools = {name: publishing.publish_tool(server, p, b"old") for name, p in SHIPPED.tools.items()}
    pins = {"tools": tools, "charts": {"traefik": publishing.publish_charts(server, {})}}
    written = publishing.write_pins(tmp_path / "own.toml", pins)
    return Settings(cache=tmp_path / "cache", sources="upstream", pins=written)


def publish(server, name, version):
    publishing.publish_tool(server, replace(SHIPPED.tools[name], version=version), b"new")


def supplier_for(found, settings, **choices):
    found.write_pins(pins := settings.pins.with_name("canary.toml"), over=settings.pins)
    return Supplier(replace(settings, pins=pins, **choices))


def publish_kind(server, source):
    root = "/repos/kubernetes-sigs/kind"
    file = {"encoding": "base64", "content": base64.encodebytes(source.encode()).decode()}
    server.serve(f"{root}/releases/latest", b'{"tag_name": "v0.99.0"}')
    server.serve(f"{root}/contents/pkg/apis/config/defaults/image.go", json.dumps(file).encode())


def test_newest_chart_is_the_highest_release_and_excuses_claims_about_the_pin(server, settings):
    publishing.publish_charts(server, dict.fromkeys(["99.9.0", "99.10.0", "100.0.0-rc.1"], b""))

    found = newest.find(CHART, settings, [entry.claim for entry in catalogue.read(LABS)])

    assert found.arguments == [
        "--traefik-chart=99.10.0",
        "--allow-blocked=helm-install/traefik-metadata",
    ]


def test_pinned_chart_that_is_still_the_newest_excuses_nothing(server, settings):
    pinned = SHIPPED.charts["traefik"].version
    publishing.publish_charts(server, {pinned: b""})
    found = newest.find(CHART, settings, [entry.claim for entry in catalogue.read(LABS)])
    assert found.arguments == [f"--traefik-chart={pinned}"]


def test_pins_of_the_newest_helm_fetch_it(server, settings):
    server.serve("/helm4-latest-version", b"v4.99.0\n")
    publish(server, "helm-4", "4.99.0")

    supplier = supplier_for(newest.find(HELM, settings, []), settings)

    assert (supplier.helm.version, supplier.helm.path.read_bytes()) == ("4.99.0", b"new")
    assert supplier.kind.path.read_bytes() == b"old"


def test_newest_kubernetes_comes_with_its_own_kind_and_kubectl(github, server, settings):
    publish_kind(server, f'package defaults\n\nconst Image = "{IMAGE}"\n')
    publish(server, "kind", "0.99.0")
    publish(server, "kubectl-1.34", "1.99.1")

    found = newest.find(KUBERNETES, settings, [])
    supplier = supplier_for(found, settings, kubernetes="1.99")

    assert (found.arguments, server.requests[1].query) == (["--kubernetes=1.99"], "ref=v0.99.0")
    assert supplier.pins.nodes["1.99"].image == IMAGE
    assert (supplier.kind.version, supplier.kubectl.version) == ("0.99.0", "1.99.1")


@pytest.mark.parametrize("cell", cells.CANARIES, ids=lambda cell: cell.name)
def test_answer_that_names_no_release_is_refused(github, server, settings, cell):
    server.serve("/helm4-latest-version", b"<html>Blocked</html>")
    publish_kind(server, "package defaults")
    with pytest.raises(Unavailable, match=r"no release|no version|no default node image"):
        newest.find(cell, settings, [])


@pytest.mark.parametrize("mode", [{"sources": "packages"}, {"offline": True}])
@pytest.mark.parametrize("cell", cells.CANARIES, ids=lambda cell: cell.name)
def test_no_publisher_is_asked_where_a_run_would_ask_none(github, server, settings, cell, mode):
    with pytest.raises(Unavailable, match="does not contact"):
        newest.find(cell, replace(settings, **mode), [])
    assert server.requests == []

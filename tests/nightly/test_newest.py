import base64
import json
from dataclasses import replace

import pytest
from support import publishing
from support.labs import built_in_claims

from kindlab.errors import Unavailable
from kindlab.nightly import cells, newest
from kindlab.settings import Settings
from kindlab.supply.pins import Pins
from kindlab.supply.supplier import Supplier

SHIPPED = Pins()
CHART, HELM, KUBERNETES = CANARIES = cells.canaries(SHIPPED)
IMAGE = f"kindest/node:v1.99.1@sha256:{'a' * 64}"


@pytest.fixture
def settings(server, tmp_path):
    """With every publisher on loopback."""
    tools = {name: publishing.publish_tool(server, p, b"old") for name, p in SHIPPED.tools.items()}
    pins = {"tools": tools, "charts": {"traefik": publishing.publish_charts(server, {})}}
    pins["bundles"] = {"gateway-api": {"url": server.url + "/crds/v{version}/{file}"}}
    written = publishing.write_pins(tmp_path / "own.toml", pins)
    return Settings(cache=tmp_path / "cache", sources="upstream", pins=written)


def publish(server, name, version):
    publishing.publish_tool(server, replace(SHIPPED.tools[name], version=version), b"new")


def supplier_for(found, settings, **choices):
    found.write_pins(pins := settings.pins.with_name("canary.toml"), over=settings.pins)
    return Supplier(replace(settings, pins=pins, **choices))


def as_content(source):
    file = {"encoding": "base64", "content": base64.encodebytes(source.encode()).decode()}
    return json.dumps(file).encode()


def publish_traefik(server, gateway_api):
    index = {"entries": {"traefik": [{"version": "43.0.0", "appVersion": "v3.8.0"}]}}
    server.serve("/charts/index.yaml", json.dumps(index).encode())
    modules = (
        f"\tsigs.k8s.io/gateway-api/conformance v9.0.0\n\tsigs.k8s.io/gateway-api {gateway_api}\n"
    )
    server.serve("/repos/traefik/traefik/contents/go.mod", as_content(modules))


def publish_kind(server, source):
    root = "/repos/kubernetes-sigs/kind"
    server.serve(f"{root}/releases/latest", b'{"tag_name": "v0.99.0"}')
    server.serve(f"{root}/contents/pkg/apis/config/defaults/image.go", as_content(source))


def test_newest_chart_is_the_highest_release_and_excuses_claims_about_the_pin(server, settings):
    publishing.publish_charts(server, dict.fromkeys(["99.9.0", "99.10.0", "100.0.0-rc.1"], b""))

    found = newest.find(CHART, settings, built_in_claims())

    assert found.arguments == [
        "--chart=traefik=99.10.0",
        "--allow-blocked=helm-install/traefik-metadata",
    ]


def test_pinned_chart_that_is_still_the_newest_excuses_nothing(server, settings):
    pinned = SHIPPED.charts["traefik"].version
    publishing.publish_charts(server, {pinned: b""})
    found = newest.find(CHART, settings, built_in_claims())
    assert found.arguments == [f"--chart=traefik={pinned}"]


def test_newest_chart_brings_the_gateway_api_of_its_traefik(github, server, settings):
    publish_traefik(server, "v1.6.1")
    names = [f"gateway.networking.k8s.io_{kind}.yaml" for kind in ("gateways", "tcproutes")]
    listing = json.dumps([{"name": name} for name in [*names, "kustomization.yaml"]]).encode()
    server.serve("/repos/kubernetes-sigs/gateway-api/contents/config/crd/standard", listing)
    for name in names:
        server.serve(f"/crds/v1.6.1/{name}", name.encode())

    found = newest.find(CHART, settings, [])

    assert found.what == "Traefik chart 43.0.0 with gateway-api 1.6.1"
    assert [r.query for r in server.requests if r.query] == ["ref=v3.8.0", "ref=v1.6.1"]
    files = supplier_for(found, settings).bundle("gateway-api")
    assert [file.read_text() for file in files] == names


def test_gateway_api_stays_while_traefik_is_built_against_the_pinned_one(github, server, settings):
    publish_traefik(server, f"v{SHIPPED.bundles['gateway-api'].version}")
    assert newest.find(CHART, settings, []).pins == {}


def test_traefik_built_against_no_release_is_refused(github, server, settings):
    publish_traefik(server, "v1.6.2-0.20260101000000-0123456789ab")
    with pytest.raises(Unavailable, match="names no release of the Gateway API"):
        newest.find(CHART, settings, [])


def test_newest_helm_is_asked_for_by_its_version(server, settings):
    server.serve("/helm4-latest-version", b"v4.99.0\n")

    found = newest.find(HELM, settings, [])

    assert (found.arguments, found.pins) == (["--helm=4.99.0"], {})


def test_newest_kubernetes_comes_with_its_own_kind_and_kubectl(github, server, settings):
    publish_kind(server, f'package defaults\n\nconst Image = "{IMAGE}"\n')
    publish(server, "kind", "0.99.0")
    publish(server, "kubectl-1.34", "1.99.1")

    found = newest.find(KUBERNETES, settings, [])
    supplier = supplier_for(found, settings, kubernetes="1.99")

    assert (found.arguments, server.requests[1].query) == (["--kubernetes=1.99"], "ref=v0.99.0")
    assert supplier.pins.nodes["1.99"].image == IMAGE
    assert (supplier.kind.version, supplier.kubectl.version) == ("0.99.0", "1.99.1")


def test_newest_kind_is_used_for_a_line_that_is_pinned_with_another(github, server, settings):
    publish_kind(server, f'const Image = "kindest/node:v1.37.9@sha256:{"a" * 64}"')
    publish(server, "kind", "0.99.0")

    supplier = supplier_for(newest.find(KUBERNETES, settings, []), settings, kubernetes="1.37")

    assert (supplier.kind.version, supplier.node_pin.version) == ("0.99.0", "1.37.9")


@pytest.mark.parametrize("cell", CANARIES, ids=lambda cell: cell.name)
def test_answer_that_names_no_release_is_refused(github, server, settings, cell):
    server.serve("/helm4-latest-version", b"<html>Blocked</html>")
    publish_kind(server, "package defaults")
    with pytest.raises(Unavailable, match=r"no release|no version|no default node image"):
        newest.find(cell, settings, [])


@pytest.mark.parametrize("mode", [{"sources": "packages"}, {"offline": True}])
@pytest.mark.parametrize("cell", CANARIES, ids=lambda cell: cell.name)
def test_no_publisher_is_asked_where_a_run_would_ask_none(github, server, settings, cell, mode):
    with pytest.raises(Unavailable, match="does not contact"):
        newest.find(cell, replace(settings, **mode), [])
    assert server.requests == []

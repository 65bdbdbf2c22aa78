"""`upstream` from end to end, with real programs on loopback in the place of the publishers'."""

import json
import shutil
from dataclasses import replace

import pytest
from support import publishing
from support.commands import kindlab
from support.registry import push, running_registry
from support.servers import Server

from kindlab.errors import Unavailable
from kindlab.host import engine
from kindlab.settings import OPTIONS
from kindlab.supply.cache import fingerprint
from kindlab.supply.registry import Reference

pytestmark = [pytest.mark.cluster, pytest.mark.full]

TRAEFIK = "helm-install/traefik-install"
OTHERS = [
    "helm-drift/status-after-deleted-service",
    "helm-drift/statefulset-pvc-orphaned",
    "helm-drift/reinstall-finds-old-data",
    "rollouts/stuck-rollout-keeps-serving",
    "rollouts/progress-deadline",
]


def as_index(archive, docker_types=False):
    """As official images are: gzip layers, beside another platform and an attestation."""
    assembled = publishing.read_archive(archive)
    layers = [layer.content for layer in assembled.layers]
    return publishing.multi_platform(
        publishing.tiny_image("arm64", docker_types=docker_types),
        publishing.image(assembled.config, layers, docker_types),
        publishing.tiny_image("unknown", "unknown", docker_types),
    )


def publish_tools(packaged, files):
    tools = {}
    for name in "kind", f"kubectl-{packaged.kubernetes}", f"helm-{packaged.pins.defaults.helm}":
        pin = packaged.pins.tools[name]
        tool = packaged.source.tool(name.partition("-")[0], pin)
        keys = publishing.publish_tool(
            files, replace(pin, version=tool.version), tool.path.read_bytes()
        )
        # With no digest in the pins, the published checksum is what is checked.
        tools[name] = {**keys, "version": tool.version, "sha256": {}}
    return tools


def publish_images(packaged, registry, chart):
    node = packaged.node
    name = Reference.parse(packaged.pins.nodes[packaged.kubernetes].image)
    pinned = push(registry, name, as_index(node.image.archive, docker_types=True))
    nodes = {"version": node.version, "image": pinned, "kind_config": "assembled"}
    images = {}
    for key, pin in packaged.pins.images.items():
        name = Reference.parse(pin.image)
        if pin.need == "api":
            pieces = as_index(packaged.source.image(pin).archive)
            images[key] = {"image": push(registry, name, pieces)}
        elif pin.need == "chart" and chart:
            pieces = as_index(packaged.source.image(pin).archive)
            images[key] = {"image": push(registry, name, pieces)}
            push(registry, replace(name, tag=chart.app_version), pieces)
    return {"nodes": {packaged.kubernetes: nodes}, "images": images}


def publish_traefik(packaged, files, chart):
    archives = {chart.version: chart.archive.read_bytes()} if chart else {}
    pin = packaged.pins.bundles["gateway-api"]
    for name, file in zip(
        pin.sha256, packaged.bundle("gateway-api") if chart else [], strict=False
    ):
        files.serve(f"/crds/v{pin.version}/{name}", file)
    return {
        "charts": {"traefik": publishing.publish_charts(files, archives)},
        "bundles": {"gateway-api": {"url": files.url + "/crds/v{version}/{file}"}},
    }


@pytest.fixture(scope="module")
def chart(packaged):
    """The real chart, if this machine has it and its CRDs."""
    try:
        packaged.bundle("gateway-api")
        return packaged.traefik_chart
    except Unavailable:
        return None


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("upstream")
    yield made
    shutil.rmtree(made / "cache", ignore_errors=True)


@pytest.fixture(scope="module")
def report(packaged, chart, folder):
    """Of a run with --offline, after a prefetch from servers that have since been stopped."""
    used = engine.find_or_install(packaged.settings)
    images_before = set(used.images())
    with Server() as outside:
        env = {f"KINDLAB_{name.upper()}": None for name in OPTIONS} | outside.as_proxy()
        common = [TRAEFIK, *OTHERS, "--cache", folder / "cache", "--pins", folder / "pins.toml"]
        with Server() as files, running_registry(folder / "registry") as registry:
            pins = {"tools": publish_tools(packaged, files)}
            pins |= publish_images(packaged, registry, chart)
            pins |= publish_traefik(packaged, files, chart)
            publishing.write_pins(folder / "pins.toml", pins)
            version = ["--traefik-chart", chart.version] if chart else []
            mirrors = ["--registry-mirror", registry, "--conda-channel", outside.url]
            fetched = kindlab("prefetch", *common, *mirrors, *version, env=env)
        assert fetched.status == 0, fetched.text
        assert "Sources: upstream" in fetched.text
        assert outside.requests == []

        # No proxy now: kind would hand it to the node, which is sealed.
        env = dict.fromkeys(env)
        options = ["--offline", "--engine", used.name, "-j", "2", "--report", folder / "report"]
        try:
            ran = kindlab("run", *common, *options, env=env)
        finally:
            pulled = [f"localhost/kindlab/{t.stem.replace('-', ':')}" for t in nodes_in(folder)]
            used("rmi", *(set(pulled) - images_before), check=False)
    assert ran.status == 0, ran.stdout + ran.stderr
    return json.loads((folder / "report" / "report.json").read_text())


def nodes_in(folder):
    return (folder / "cache" / "images").glob("node-*.tar")


def verdicts(report):
    return {claim["id"]: claim["verdict"] for claim in report["claims"]}


def test_headline_claims_hold_offline_on_what_was_prefetched(report):
    assert report["environment"]["sources"] == "upstream"
    assert {verdicts(report)[claim] for claim in OTHERS} <= {"confirmed", "erratum"}


def test_traefik_installs_from_the_chart_repository(report, chart):
    if not chart:
        assert verdicts(report)[TRAEFIK] == "blocked"
        pytest.skip("Traefik's chart or the Gateway API's CRDs are not on this machine")
    assert verdicts(report)[TRAEFIK] == "confirmed"
    assert report["environment"]["traefik_chart"] == chart.version


def test_nothing_of_the_cluster_is_left_in_the_engine(report, packaged, folder):
    used = engine.find_or_install(packaged.settings)
    mark = fingerprint(folder / "cache")

    assert mark not in used("ps", "--all", "--format", "{{.Image}}").stdout
    assert [image for image in used.images() if mark in image] == []
    assert list(folder.glob("cache/clusters/*")) == []

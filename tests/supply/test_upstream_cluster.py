"""`upstream` from end to end: the whole course, from an empty cache, over a bad network.

Every address is the shipped one, and leads to a stand-in on loopback. The programs and images are
real, but come from packages, so the pins' digests are replaced.
"""

import json
import shutil
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
import requests
from support import publishing, sites
from support.commands import Course, kindlab
from support.internet import Internet
from support.registry import push, running_registry
from support.servers import Reply

from kindlab.cluster import terminal_image
from kindlab.course.image_names import Reference
from kindlab.errors import Unavailable
from kindlab.host import engine
from kindlab.settings import OPTIONS
from kindlab.supply import terminal
from kindlab.supply.cache import fingerprint

# In one group, or each of xdist's workers would run the course for itself.
pytestmark = [pytest.mark.cluster, pytest.mark.full, pytest.mark.xdist_group("upstream")]

LABS = ["argocd-tenancy", "helm-drift", "helm-install", "rollouts"]  # the pages need a real jq
HEADLINE = [
    "helm-drift/status-after-deleted-service",
    "helm-drift/statefulset-pvc-orphaned",
    "helm-install/traefik-install",
    "rollouts/stuck-rollout-keeps-serving",
]
ON_EACH_NODE = """
    @claim("Each node runs it, though it is pulled always.", needs=["pods"])
    def test_each_node(kubectl, wait, nodes):
        for node in (nodes.control_plane, *nodes.workers):
            there = '--overrides={"spec":{"nodeName":"%s"}}' % node
            kubectl(f"run {node} --image=nginx:1.30-alpine --image-pull-policy=Always", there)
        assert len(wait.ready_pods(2)) == 2
"""
PULLING = """
    @claim("The node asks for a missing image.", needs=["pods"])
    def test_pull(kubectl, api, wait, evidence):
        kubectl("run missing --image=nginx:9.99-alpine")
        failures = lambda: [e.message for e in api.all("events") if "to pull" in e.message]
        evidence.figure("failure", wait.until("the pull fails", failures)[0])
"""
# A publisher that keeps no connection open gives the network the most chances to drop one.
CLOSING = {"Connection": "close"}


def as_index(archive, docker_types=False):
    """As official images are: gzip layers, beside another platform and an attestation."""
    assembled = publishing.read_archive(archive)
    layers = [layer.content for layer in assembled.layers]
    return publishing.multi_platform(
        publishing.tiny_image("arm64", docker_types=docker_types),
        publishing.image(assembled.config, layers, docker_types),
        publishing.tiny_image("unknown", "unknown", docker_types),
    )


def publish_tools(packaged, internet):
    tools = {}
    for name in "kind", f"kubectl-{packaged.kubernetes}", f"helm-{packaged.pins.defaults.helm}":
        pin = packaged.pins.tools[name]
        tool = packaged.source.tool(name.partition("-")[0], pin)
        host = internet.at(urlsplit(pin.url).netloc)
        publishing.publish_tool(host, replace(pin, version=tool.version), tool.path.read_bytes())
        # With no digest in the pins, the published checksum is what is checked.
        tools[name] = {"version": tool.version, "sha256": {}}
    jq = packaged.pins.tools["jq"]
    publishing.publish_tool(internet.at(urlsplit(jq.url).netloc), jq, b"#!/bin/sh\necho published")
    return {"tools": tools | {"jq": {"sha256": {}}}}


def publish_images(packaged, internet, registry):
    def relayed(request):
        if request.headers["Authorization"] != "Bearer t":
            challenge = 'Bearer realm="https://auth.docker.io/token"'
            return Reply(status=401, headers={"WWW-Authenticate": challenge} | CLOSING)
        accept = {"Accept": request.headers["Accept"]}
        answer = requests.get(registry + request.path, headers=accept, timeout=300)
        return Reply(answer.content, answer.status_code, CLOSING)

    internet.routes |= dict.fromkeys(["registry-1.docker.io/v2/*", "quay.io/v2/*"], relayed)
    internet.routes["auth.docker.io/token"] = Reply(b'{"token": "t"}', headers=CLOSING)
    node = packaged.node
    pieces = as_index(node.image.archive, docker_types=True)
    pinned = push(registry, Reference.parse(packaged.node_pin.image), pieces)
    nodes = {"version": node.version, "image": pinned, "kind_config": "assembled"}
    images = {}
    for key, pin in packaged.pins.images.items():
        pieces = as_index(packaged.source.image(pin).archive)
        images[key] = {"image": push(registry, Reference.parse(pin.image), pieces)}
    pieces = as_index(terminal.gather(packaged).image.archive)
    shell = {"image": push(registry, Reference.parse(packaged.pins.terminal.image), pieces)}
    return {"nodes": {packaged.kubernetes: nodes}, "images": images, "terminal": shell}


def publish_files(packaged, internet):
    try:
        chart = packaged.chart("traefik")
        bundles = {name: packaged.bundle(name) for name in packaged.pins.bundles}
    except Unavailable as missing:
        pytest.skip(missing.cause)
    for name, files in bundles.items():
        pin = packaged.pins.bundles[name]
        for file_name, file in zip(pin.sha256, files, strict=True):
            address = pin.url_of(file_name).removeprefix("https://")
            internet.routes[address] = Reply(file.read_bytes(), headers=CLOSING)
    archive = chart.archive.read_bytes() if chart.is_pinned else sites.chart(like=chart.archive)
    sites.publish_charts(internet, {"41.6.1": archive, "41.6.0": sites.chart("41.6.0")})
    return {"charts": {"traefik": {"sha256": publishing.sha256(archive)}}}


class Machine:
    """One that has never run kindlab, and whose only way out is the stand-in internet."""

    def __init__(self, folder, internet, engine_name):
        self.folder, self.internet, self.cache = folder, internet, folder / "cache"
        self._env = {f"KINDLAB_{name.upper()}": None for name in OPTIONS} | internet.env()
        self._env |= {"KINDLAB_CACHE": self.cache, "KINDLAB_ENGINE": engine_name}

    def kindlab(self, *arguments):
        return kindlab(*arguments, env=self._env, timeout=1800)

    def run(self, *arguments):
        """The results, by claim."""
        ran = self.kindlab("run", *arguments, "--pins", self.folder / "pins.toml")
        assert ran.status == 0, ran.stdout + ran.stderr
        report = json.loads((self.cache / "last-report" / "report.json").read_text())
        assert report["environment"]["sources"] == "upstream"
        return {result["id"]: result for result in report["claims"]}


@pytest.fixture(scope="module")
def machine(packaged, can_assemble, tmp_path_factory):
    folder, used = tmp_path_factory.mktemp("upstream"), engine.find_or_install(packaged.settings)
    images_before = set(used.images())
    with (
        Internet(folder / "tls", drops_one_in=10) as internet,
        running_registry(folder / "registry") as registry,
    ):
        pins = publish_files(packaged, internet) | publish_tools(packaged, internet)
        pins |= publish_images(packaged, internet, registry)
        publishing.write_pins(folder / "pins.toml", pins)
        sites.publish_hub(internet)
        sites.publish_plugin(internet, folder / "plugin")
        yield Machine(folder, internet, used.name)
    nodes = (folder / "cache" / "images").glob("node-*.tar")
    pulled = {f"localhost/kindlab/{node.stem.replace('-', ':')}" for node in nodes}
    used("rmi", *(pulled - images_before), check=False)
    for image in set(used.images()) - images_before:
        if image.startswith(terminal_image.IMAGES[1]):
            used("rmi", image, check=False)
    shutil.rmtree(folder / "cache", ignore_errors=True)


@pytest.fixture(scope="module")
def first_run(machine):
    return verdicts(machine.run("--strict", *LABS))


def verdicts(results):
    return {claim: result["verdict"] for claim, result in results.items()}


def test_every_claim_is_judged_though_connections_are_dropped(machine, first_run):
    listed = [claim["id"] for claim in machine.kindlab("list", "--json", *LABS).json()["claims"]]
    internet = machine.internet

    assert sorted(first_run) == sorted(listed)
    assert set(first_run.values()) == {"confirmed", "erratum"}
    assert internet.dropped.total() >= internet.connections.total() // 10 > 5
    assert internet.strangers == []


def test_what_it_fetched_serves_offline(machine, first_run):
    before = machine.internet.connections.total()

    offline = verdicts(machine.run(*HEADLINE, "--offline"))

    assert offline == {claim: first_run[claim] for claim in HEADLINE}
    assert machine.internet.connections.total() == before


def test_offline_and_a_mirror_bind_the_nodes_own_pulls(machine, first_run, tmp_path):
    (course := Course(tmp_path)).write(PULLING)

    def failure(*options):
        kept = ["--keep-cluster", "--cluster-name=kindlab-test-pulls", "--sources=upstream"]
        (result,) = machine.run("--labs", course.labs, *kept, *options).values()
        return result["figures"][0]["seen"]

    try:
        assert "//127.0.0.1:1/v2/library/nginx" in failure("--offline")
        assert "//127.0.0.1:2/v2/library/nginx" in failure("--registry-mirror=http://127.0.0.1:2")
        assert "//registry-1.docker.io/v2/library/nginx" in failure()  # the seal stops it
    finally:
        machine.kindlab("down", "--cluster-name=kindlab-test-pulls")


def test_page_gets_its_terminal_and_its_images_from_their_publishers(machine, tmp_path):
    commands = (
        "$ jq\npublished\n$ kubectl run web --image=nginx:1.30-alpine\n$ kubectl exec web -- ls"
    )
    (page := tmp_path / "page.md").write_text(f"```\n{commands}\n```\n")

    (result,) = machine.run(page).values()

    assert [step["status"] for step in result["steps"]] == ["matched", "ran", "ran"]


@pytest.mark.nodes
def test_named_image_is_pulled_once_and_loaded_into_every_node_of_a_running_cluster(
    machine, tmp_path
):
    (course := Course(tmp_path)).write(ON_EACH_NODE)
    course.add("kindlab.toml", "cluster.workers = 1")
    kept = ["--labs", course.labs, "--cluster-name=kindlab-test-nodes", "--sources=upstream"]
    try:
        up = machine.kindlab("up", *kept, "--pins", machine.folder / "pins.toml")
        assert up.status == 0, up.text
        course.add("kindlab.toml", 'images = ["nginx:1.30-alpine"]\ncluster.workers = 1')
        assert verdicts(machine.run(*kept)) == {"demo/each-node": "confirmed"}
        assert verdicts(machine.run(*kept, "--offline")) == {"demo/each-node": "confirmed"}
    finally:
        machine.kindlab("down", "--cluster-name=kindlab-test-nodes")


def test_nothing_of_the_cluster_is_left_in_the_engine(machine, first_run, packaged):
    used, mark = engine.find_or_install(packaged.settings), fingerprint(machine.cache)

    assert mark not in used("ps", "--all", "--format", "{{.Image}}").stdout
    assert [image for image in used.images() if mark in image] == []
    assert [*machine.cache.glob("clusters/*"), *machine.cache.glob("layers/*")] == []

"""A release that is named in full is the one that runs, or else the command says why not."""

import json
import subprocess
from dataclasses import replace

import pytest
from support import publishing
from support.commands import kindlab, stand_in
from support.publishing import sha256, tar

from kindlab.cluster import doctor
from kindlab.course.course import load
from kindlab.course.image_names import Reference
from kindlab.errors import EnvironmentFailure, Unavailable, UsageError
from kindlab.host import machine
from kindlab.nightly import cells
from kindlab.supply import upstream_finder
from kindlab.supply.artifacts import Substitution
from kindlab.supply.assembly.source import runs_here
from kindlab.supply.pins import Pins
from kindlab.supply.releases import available

SHIPPED = Pins()
needs_packages = pytest.mark.skipif(not runs_here(), reason="needs Linux on x86-64")


def saying(version):
    return f"#!/bin/sh\necho v{version}+g1234567\n".encode()


def publish(server, name, version, says=None):
    pin = replace(SHIPPED.tools[name], version=version)
    publishing.publish_tool(server, pin, saying(says or version))


def publish_node(server, version):
    publish(server, "kubectl-1.34", version)
    pieces = publishing.multi_platform(publishing.tiny_image(machine.architecture()))
    return publishing.publish_image(server, Reference.parse(f"kindest/node:v{version}"), pieces)


def own_changes(supplier):
    return [change for change in supplier.substitutions if change.why != "--pins"]


@pytest.fixture(scope="module")
def helm_tags(tmp_path_factory):
    """As Git itself advertises them."""

    def git(*words):
        command = ["git", "-c", "user.name=kindlab", "-c", "user.email=kindlab@example.org"]
        return subprocess.check_output([*command, *words], cwd=folder)

    folder = tmp_path_factory.mktemp("helm")
    git("init", "--quiet")
    git("commit", "--allow-empty", "--no-gpg-sign", "--message=Start")
    for tag in ("v2.17.0", "v3.9.0", "v3.10.0", "v4.0.0-rc.1", "v4.0.0", "v4.1.0", "v4.1.3"):
        git("tag", "--no-sign", "--message=Release", tag)
    return git("upload-pack", "--stateless-rpc", "--advertise-refs", ".")


@pytest.fixture
def upstream(publishers, server, helm_tags, monkeypatch):
    monkeypatch.setattr(upstream_finder, "HELM_TAGS", server.serve("/helm.git", helm_tags))
    tags = ["v1.14.1_1", "v1.26.0", "v1.33.1", "v1.33.12", "v1.33.7", "v1.35.0-rc.0", "latest"]
    server.serve("/v2/kindest/node/tags/list", json.dumps({"tags": tags}).encode())
    return publishers


@pytest.fixture
def channel(publishers, server):
    """A conda channel, in which Helm 4.1.1 is listed but missing, and 1.33.2 has no kubelet."""
    helms = {"3.14.4": "3.14+unreleased", "4.1.0": "4.1.0", "4.1.1": None}
    builds = [("kubernetes-helm", "helm", version, says) for version, says in helms.items()]
    for version in ("1.25.3", "1.32.3", "1.33.2", "1.99.0"):
        parts = ["server", "client", *(["node"] if version != "1.33.2" else [])]
        builds += [(f"kubernetes-{part}", "kubectl", version, version) for part in parts]
    index = {}
    for name, program, version, says in builds:
        file = f"{name}-{version}-0.tar.bz2"
        content = tar({f"bin/{program}": saying(says)}, "w:bz2", permissions=0o755)
        record = {"name": name, "version": version, "build": "0", "build_number": 0}
        index[file] = record | {"sha256": sha256(content)}
        if says:
            server.serve(f"/conda/linux-64/{file}", content)
    server.serve("/conda/linux-64/repodata.json", json.dumps({"packages": index}).encode())
    return lambda **changes: publishers.supplier(sources="packages", **changes)


@pytest.mark.parametrize("typed", ["4.1.0", "v4.1.0", "3.10.0", "4.0.0-rc.1"])
def test_helm_is_fetched_by_its_version_and_is_then_there_offline(upstream, server, typed):
    version = typed.removeprefix("v")
    publish(server, "helm-4", version)
    supplier = upstream.supplier(helm=typed)

    assert supplier.helm.path.read_bytes() == saying(version)
    pinned = SHIPPED.tools[f"helm-{version[0]}"].version
    assert own_changes(supplier) == [Substitution("helm", pinned, version, "--helm")]
    assert upstream.supplier(helm=typed, offline=True).helm == supplier.helm


@pytest.mark.parametrize("typed", ["4", "v4", SHIPPED.tools["helm-4"].version])
def test_pinned_helm_needs_no_checksum_and_no_list(upstream, server, typed):
    pin = SHIPPED.tools["helm-4"]
    upstream.pins["tools"]["helm-4"] = publishing.publish_tool(server, pin, saying(pin.version))
    supplier = upstream.supplier(helm=typed)

    assert supplier.helm.version == pin.version
    assert len(server.requests) == 1
    assert own_changes(supplier) == []


@pytest.mark.parametrize(
    ("choice", "nearest"),
    [
        ({"helm": "4.1.2"}, "releases are 4.1.0 and 4.1.3"),
        ({"helm": "4.1.0"}, "releases are 4.0.0 and 4.1.3"),
        ({"helm": "9.0.0"}, "release is 4.1.3"),
        ({"helm": "2.17.0"}, "release is 3.9.0"),
        ({"kubernetes": "1.33.2"}, "releases are 1.33.1 and 1.33.7"),
        ({"kubernetes": "1.26.0"}, "release is 1.33.1"),
    ],
)
def test_release_that_cannot_be_had_names_the_nearest(upstream, choice, nearest):
    ((product, version),) = choice.items()

    with pytest.raises(Unavailable, match=f"{product.title()} {version} cannot be had") as refused:
        upstream.supplier(**choice).check_releases()

    assert f"the nearest {nearest}." in refused.value.fix


def test_helm_that_says_another_version_is_refused(upstream, server):
    publish(server, "helm-4", "4.1.0", says="4.1.3")

    with pytest.raises(Unavailable, match=r"its version is 4\.1\.3, not 4\.1\.0"):
        _ = upstream.supplier(helm="4.1.0").helm


def test_wrong_checksum_is_refused_and_not_remembered(upstream, server):
    publish(server, "helm-4", "4.1.0")
    server.serve(f"/helm-v4.1.0-{publishing.PLATFORM}.tar.gz.sha256sum", b"0" * 64)
    with pytest.raises(Unavailable, match="It was discarded"):
        _ = upstream.supplier(helm="4.1.0").helm

    publish(server, "helm-4", "4.1.0")
    assert upstream.supplier(helm="4.1.0").helm.version == "4.1.0"


@pytest.mark.parametrize(
    ("version", "kind"), [("1.33.1", "kind"), ("1.33.12", "kind-0.33"), ("1.31.4", "kind-0.33")]
)
def test_node_is_pinned_by_digest_with_its_own_kubectl(upstream, server, version, kind):
    image = publish_node(server, version)
    supplier = upstream.supplier(kubernetes=f"v{version}")

    assert (supplier.node_pin.image, supplier.node.version) == (image, version)
    assert (supplier.kubectl.version, supplier.kubernetes) == (version, version[:4])
    assert supplier.kind.path.read_bytes() == publishing.tool_named(kind)
    assert own_changes(supplier) == [Substitution("kubernetes", "1.33.7", version, "--kubernetes")]
    offline = upstream.supplier(kubernetes=version, offline=True)
    assert (offline.node, offline.kubectl) == (supplier.node, supplier.kubectl)


def test_server_of_another_version_is_an_error_only_if_a_release_was_named(upstream):
    upstream.supplier(kubernetes="1.34").observe("kubernetes", "1.34.3", "1.34.1")

    with pytest.raises(EnvironmentFailure, match=r"API server says .* 1\.34\.1, not 1\.34\.3"):
        upstream.supplier(kubernetes="1.34.3").observe("kubernetes", "1.34.3", "1.34.1")


def test_lists_are_in_order_without_pre_releases_and_serve_offline(upstream):
    with pytest.raises(Unavailable, match="--offline forbids"):
        available("helm", upstream.supplier(offline=True))

    for supplier in (upstream.supplier(), upstream.supplier(offline=True)):
        assert available("helm", supplier) == ["3.9.0", "3.10.0", "4.0.0", "4.1.0", "4.1.3"]
        assert available("kubernetes", supplier) == ["1.33.1", "1.33.7", "1.33.12"]


@pytest.mark.parametrize("typed", ["4.1", "5", "latest", "4.1.0.1", "4.01.0", "4.1.0/..", "4.x"])
def test_what_is_neither_a_pinned_line_nor_a_release_is_wrong_usage(upstream, server, typed):
    with pytest.raises(UsageError, match="Choose 3 or 4, or name one release in full"):
        upstream.supplier(helm=typed)
    assert server.requests == []


def test_helm_bin_must_be_the_release_that_is_named_too(upstream, tmp_path):
    own = stand_in(tmp_path, "helm", "echo v4.1.3+g1234567")

    assert upstream.supplier(helm="4.1.3", helm_bin=own).helm.path == own
    with pytest.raises(UsageError, match=r"--helm asks for 4\.1\.0, but"):
        _ = upstream.supplier(helm="4.1.0", helm_bin=own).helm


def test_doctor_tells_of_each_release_and_downloads_none(upstream, server, monkeypatch):
    monkeypatch.setattr(doctor.engine, "survey", lambda settings: [])
    publish(server, "helm-4", "4.1.0")
    choices = {"helm": "4.1.0", "kubernetes": "1.33.2", "chart": "traefik=1.0.0"}

    found = {it.subject: it.status for it in doctor.examine(upstream.supplier(**choices).settings)}

    assert (found["helm"], found["kubernetes"], found["chart"]) == ("ok", "problem", "problem")
    assert not any(path.startswith("downloads") for path in upstream.cached())


def test_matrix_may_name_releases(tmp_path):
    (tmp_path / "kindlab.toml").write_text('[matrix]\nkubernetes = ["1.32.3"]\nhelm = ["4.1.0"]')
    pins = Pins(course=load(tmp_path / "kindlab.toml"))

    cell = cells.of(pins)[0]

    assert cell.label == "Kubernetes 1.32.3, Helm 4.1.0"
    assert cell.arguments == ("--kubernetes=1.32.3", "--helm=4.1.0")
    assert pins.choice("helm").release == "4.1.0"


@needs_packages
def test_packages_give_exactly_what_the_channel_lists(channel):
    supplier = channel(helm="3.14.4", kubernetes="1.32.3")

    assert (supplier.helm.version, supplier.kubectl.version) == ("3.14.4", "1.32.3")
    versions = [supplier.pins.packages[name].version for name in supplier.node_pin.packages]
    assert versions == ["1.32.3", "1.32.3", "1.32.3", "1.8.4"]
    assert available("kubernetes", supplier) == ["1.32.3", "1.33.4", "1.34.3"]
    offline = channel(helm="3.14.4", kubernetes="1.32.3", offline=True)
    assert (offline.helm, offline.node_pin) == (supplier.helm, supplier.node_pin)


@needs_packages
def test_release_of_the_pinned_packages_is_the_same_node_and_needs_no_list(channel, server):
    assert channel(kubernetes="1.33.4").node_pin.packages == SHIPPED.nodes["1.33"].packages
    assert server.requests == []


@needs_packages
@pytest.mark.parametrize(
    ("choice", "cause", "nearest"),
    [
        ({"kubernetes": "1.33.7"}, "no package kubernetes-server", "1.33.4 and 1.34.3"),
        ({"kubernetes": "1.33.2"}, "no package kubernetes-node", "1.32.3 and 1.33.4"),
        ({"helm": "4.1.1"}, "answered 404", "4.1.0 and 4.2.0"),
    ],
)
def test_nearest_package_never_stands_in(channel, choice, cause, nearest):
    with pytest.raises(Unavailable, match=cause) as refused:
        channel(**choice).check_releases()

    assert nearest in refused.value.fix


@needs_packages
@pytest.mark.full
@pytest.mark.parametrize(
    "choice", ["--helm=4.1.2", "--kubernetes=1.33.7", "--chart=traefik=40.0.0"]
)
def test_command_ends_with_status_3_and_judges_nothing(channel, publishers, course, choice):
    course.write("@claim('x', needs=[])\ndef test_x(helm): assert helm('version').stdout")
    env = publishers.env(sources="packages")

    for command in ("run", "prefetch", "up"):
        ran = kindlab(command, "--labs", course.labs, choice, env=env)
        assert ran.status == 3, ran.text
        assert f"{choice.rpartition('=')[2]} cannot be had" in ran.text


@pytest.mark.full
def test_report_gives_the_release_that_ran(upstream, server, course):
    publish(server, "helm-4", "4.1.0")
    course.write(
        "@claim('x', needs=[])\ndef test_x(helm): assert '4.1.0' in helm('version').stdout"
    )

    ran = course.run("--helm=v4.1.0", "--json", env=upstream.env(sources="auto"))

    cell = ran.json()
    assert (cell["cell"], cell["environment"]["helm"]) == ("Helm 4.1.0", "4.1.0")
    assert [claim["verdict"] for claim in cell["claims"]] == ["confirmed"]
    assert "--helm=v4.1.0" in cell["claims"][0]["rerun"]
    assert ran.text.count("Sources: upstream") == 1

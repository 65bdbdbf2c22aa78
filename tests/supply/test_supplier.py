"""Which source is chosen, and whom each one contacts."""

import pytest
from support import publishing
from support.commands import kindlab, stand_in
from support.servers import RESET, Reply, Server, in_turn

from kindlab.errors import EnvironmentFailure, Unavailable, UsageError
from kindlab.host import machine, progress
from kindlab.supply.assembly import debian
from kindlab.supply.assembly.source import runs_here
from kindlab.supply.images import pinned_for
from kindlab.supply.pins import Pins

needs_packages = pytest.mark.skipif(not runs_here(), reason="needs Linux on x86-64")


@pytest.fixture
def said(monkeypatch):
    lines = []
    monkeypatch.setattr(progress, "say", lines.append)
    monkeypatch.setattr(debian, "can_bootstrap", lambda: True)
    return lines


@pytest.fixture
def nobody():
    """A URL at which nothing listens."""
    with Server() as stopped:
        return stopped.url


def everything(supplier):
    """One function for each thing that a run can ask for."""
    needs = {pin.loaded_for for pin in supplier.pins.images.values()}
    names = "kind", "kubectl", "helm", "node", "traefik_chart"
    return [
        *(lambda name=name: getattr(supplier, name) for name in names),
        *(lambda need=need: pinned_for(need, supplier) for need in needs),
        *(lambda name=name: supplier.bundle(name) for name in supplier.pins.bundles),
    ]


@pytest.mark.parametrize("status", [200, 401])
def test_auto_takes_upstream_where_it_answers(publishers, server, said, status):
    server.serve("/v2/", Reply(status=status))

    assert publishers.supplier(sources="auto").source.name == "upstream"
    assert said == ["Sources: upstream (it answers)"]


def test_auto_is_not_put_off_by_one_dropped_connection(publishers, server, said):
    server.serve("/v2/", in_turn(RESET, b"{}"))

    assert publishers.supplier(sources="auto").source.name == "upstream"


@pytest.mark.parametrize(
    ("line", "kind"),
    [("1.33", "kind"), ("1.34", "kind"), ("1.35", "kind-0.33"), ("1.37", "kind-0.33")],
)
def test_each_line_gets_its_own_kind_and_kubectl(publishers, line, kind):
    supplier = publishers.supplier(kubernetes=line)

    assert supplier.kind.path.read_bytes() == publishing.tool_named(kind)
    assert supplier.kubectl.path.read_bytes() == publishing.tool_named(f"kubectl-{line}")
    assert supplier.kubectl.version == supplier.node.version


@needs_packages
@pytest.mark.parametrize("fault", ["no registry", "no releases", "filtered"])
def test_auto_takes_packages_where_upstream_does_not(publishers, server, said, nobody, fault):
    registry = nobody if fault == "no registry" else server.url
    if fault == "no releases":
        publishers.pins["tools"]["kind"]["url"] = nobody
    if fault == "filtered":
        server.serve("/v2/", Reply(status=403))

    assert publishers.supplier(sources="auto", registry_mirror=registry).source.name == "packages"
    assert said == ["Sources: packages (upstream does not answer)"]


def test_auto_takes_upstream_in_a_classroom_with_both_mirrors(publishers, nobody, tmp_path):
    publishers.pins["tools"]["kind"]["url"] = nobody
    (tmp_path / "usb").mkdir()
    (tmp_path / "usb/kind").write_bytes(publishing.tool_named("kind"))

    assert publishers.supplier(sources="auto", mirror=tmp_path / "usb").source.name == "upstream"


def test_auto_with_neither_source_gives_the_way_out(publishers, nobody, monkeypatch):
    monkeypatch.setattr(machine, "system", lambda: "darwin")

    with pytest.raises(EnvironmentFailure, match="use --registry-mirror and --mirror"):
        _ = publishers.supplier(sources="auto", registry_mirror=nobody).source


def test_auto_keeps_to_the_cached_source_when_the_network_is_gone(publishers, said, nobody):
    fetched = publishers.supplier().node

    assert publishers.supplier(sources="auto", registry_mirror=nobody).node == fetched
    assert "the cache holds this source" in said[0]


@needs_packages
def test_auto_offline_takes_the_source_that_was_prefetched_last(publishers):
    assert publishers.supplier().node
    publishers.supplier(sources="packages").remember_source()

    assert publishers.supplier(sources="auto", offline=True).source.name == "packages"


@pytest.mark.parametrize(
    "sources", ["auto", "upstream", pytest.param("packages", marks=needs_packages)]
)
def test_offline_on_an_empty_cache_makes_no_request_and_names_prefetch(publishers, server, sources):
    for get in everything(publishers.supplier(sources=sources, offline=True)):
        with pytest.raises(Unavailable, match=r"kindlab prefetch|--mirror folder"):
            get()

    assert server.requests == []


def test_after_prefetch_offline_has_all_that_the_claims_need(publishers, server, course):
    course.write("@claim('x', needs=['pods', 'gateway-api'])\ndef test_x(): assert True")
    command = "prefetch", "--labs", course.labs, "--json"
    online = kindlab(*command, env=publishers.env(sources="auto"))
    server.requests.clear()

    offline = kindlab(*command, "--offline", env=publishers.env(sources="auto"))

    assert (online.status, offline.status) == (0, 0)
    assert "Sources: upstream (it answers)" in online.text
    assert "Sources: upstream (offline)" in offline.text
    assert offline.json() == online.json()
    assert offline.json()["lacking"] == []
    assert server.requests == []


@needs_packages
def test_packages_contacts_only_the_package_mirrors(publishers, server, monkeypatch):
    def bootstrap(command, **_):
        bootstraps.append(command)
        raise Unavailable("no packages here")

    bootstraps = []
    monkeypatch.setattr(debian, "_require_mmdebstrap", lambda *_: None)
    monkeypatch.setattr(debian.process, "run", bootstrap)

    for get in everything(publishers.supplier(sources="packages")):
        with pytest.raises(Unavailable):
            get()

    assert {request.path.rpartition("/")[0] for request in server.requests} == {"/conda/linux-64"}
    assert {command[-1] for command in bootstraps} == {f"{server.url}/debian"}


def test_version_that_is_not_pinned_lists_those_that_are(publishers):
    with pytest.raises(UsageError, match=r"Kubernetes 1\.2 is not pinned") as refused:
        publishers.supplier(kubernetes="1.2")

    assert all(line in refused.value.fix for line in Pins().nodes)


def test_helm_bin_that_is_no_helm_is_refused(publishers, tmp_path):
    other = stand_in(tmp_path, "helm", "echo Client: v2.17.0")

    with pytest.raises(UsageError, match="is not Helm 3 or 4"):
        _ = publishers.supplier(helm_bin=other).helm

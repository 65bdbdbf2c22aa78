import os
from urllib.parse import urlsplit

import pytest
from support import publishing
from support.publishing import PLATFORM, publish_tool, sha256

from kindlab.course.image_names import Reference
from kindlab.errors import EnvironmentFailure
from kindlab.host import machine
from kindlab.supply.images import pinned_for
from kindlab.supply.pins import Pins

TOOLS = Pins().tools


def fetch(publishers, name):
    supplier = publishers.supplier()
    return supplier.source.tool("program", supplier.pins.tools[name])


def checksum_path(name):
    keys = {"version": TOOLS[name].version, "os": machine.system(), "arch": machine.architecture()}
    return urlsplit(TOOLS[name].checksum_url).path.format(**keys)


@pytest.mark.parametrize("name", TOOLS)
def test_tool_with_a_pinned_digest_needs_no_checksum_file(publishers, server, name):
    tool = fetch(publishers, name)

    assert tool.path.read_bytes() == publishing.tool_named(name)
    assert os.access(tool.path, os.X_OK)
    assert checksum_path(name) not in server.fetched()


@pytest.mark.parametrize("name", TOOLS)
def test_tool_with_no_pinned_digest_is_checked_against_the_published_one(publishers, server, name):
    publishers.pins["tools"][name]["sha256"] = {}
    published = server.routes[checksum_path(name)]
    server.serve(checksum_path(name), b"0" * 64)
    with pytest.raises(EnvironmentFailure, match=f"not {'0' * 64}"):
        fetch(publishers, name)

    server.serve(checksum_path(name), published)
    assert fetch(publishers, name).path.read_bytes() == publishing.tool_named(name)


def test_checksum_file_of_a_whole_release_is_searched_by_name(publishers, server):
    publishers.pins["tools"]["actionlint"]["sha256"] = {}
    path = checksum_path("actionlint")
    name = f"actionlint_{TOOLS['actionlint'].version}_{PLATFORM.replace('-', '_')}.tar.gz"
    server.serve(path, f"{'0' * 64}  other.zip\n{server.routes[path].decode()}  {name}\n".encode())

    assert fetch(publishers, "actionlint").path.read_bytes() == publishing.tool_named("actionlint")


def test_page_in_place_of_a_checksum_is_refused(publishers, server):
    publishers.pins["tools"]["kind"]["sha256"] = {}
    server.serve(checksum_path("kind"), b"<html>Blocked</html>")

    with pytest.raises(EnvironmentFailure, match="holds no SHA-256"):
        fetch(publishers, "kind")


def test_pinned_digest_outranks_the_published_one(publishers, server):
    publish_tool(server, TOOLS["kind"], b"replaced, along with its checksum file")

    with pytest.raises(EnvironmentFailure, match="It was discarded"):
        fetch(publishers, "kind")


def test_archive_that_lacks_the_program_is_named(publishers):
    publishers.pins["tools"]["kind"]["member"] = "bin/kind"

    with pytest.raises(EnvironmentFailure, match="is no archive that holds bin/kind"):
        fetch(publishers, "kind")


@pytest.mark.parametrize(("system", "architecture"), [("darwin", "arm64"), ("linux", "amd64")])
def test_download_is_the_one_for_this_machine(
    publishers, server, monkeypatch, system, architecture
):
    monkeypatch.setattr(machine, "system", lambda: system)
    monkeypatch.setattr(machine, "architecture", lambda: architecture)
    digests = {PLATFORM: "0" * 64, f"{system}-{architecture}": sha256(b"native")}
    publishers.pins["tools"]["kind"] |= {"url": server.url + "/{os}/{arch}", "sha256": digests}
    server.serve(f"/{system}/{architecture}", b"native")

    assert publishers.supplier().kind.path.read_bytes() == b"native"


def test_images_take_their_official_names_only_inside_the_node(publishers):
    supplier = publishers.supplier()

    images = pinned_for("api", supplier)

    pinned = [pin.image for pin in Pins().images.values() if pin.need == "api"]
    assert set(images) == {Reference.parse(name).full_name for name in pinned}
    assert all(image.name.startswith("localhost/kindlab/") for image in images.values())
    assert {change.why for change in supplier.substitutions} == {"--pins"}


@pytest.mark.parametrize("name", Pins().bundles)
def test_bundle_has_every_file_in_the_pins_order(publishers, name):
    files = publishers.supplier().bundle(name)

    assert [file.read_text() for file in files] == list(Pins().bundles[name].sha256)

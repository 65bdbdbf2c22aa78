"""How a chart is found. The charts here are a bare Chart.yaml, and nothing is ever installed."""

import json

import pytest
import yaml
from support.commands import kindlab
from support.publishing import (
    Piece,
    multi_platform,
    publish_charts,
    publish_image,
    sha256,
    tar,
    tiny_image,
)

from kindlab.course.image_names import Reference
from kindlab.errors import EnvironmentFailure, Unavailable, UsageError
from kindlab.host import machine
from kindlab.supply.artifacts import Substitution
from kindlab.supply.assembly.source import runs_here
from kindlab.supply.images import pinned_for
from kindlab.supply.pins import Pins
from kindlab.supply.releases import available

PINNED = Pins().charts["traefik"].version


def metadata(version="1.0.0", **changes):
    keys = {"apiVersion": "v2", "name": "traefik", "version": version, "appVersion": "v9.9.9"}
    return yaml.dump(keys | changes).encode()


def archive(version="1.0.0", **changes):
    return tar({"traefik/Chart.yaml": metadata(version, **changes)}, "w:gz")


def chart_changes(supplier):
    return [change for change in supplier.substitutions if change.what == "Traefik chart"]


@pytest.fixture(scope="session")
def helm(packaged):
    return packaged.helm.path


@pytest.fixture
def given(tmp_path):
    (tmp_path / "my chart.tgz").write_bytes(archive())
    return tmp_path / "my chart.tgz"


@pytest.fixture
def repository(publishers, server):
    archives = {PINNED: archive(PINNED), "2.0.0": archive("2.0.0")}
    publish_charts(server, archives)
    publishers.pins["charts"]["traefik"]["sha256"] = sha256(archives[PINNED])


@pytest.mark.parametrize("asked", [None, PINNED, f"v{PINNED}"])
def test_pinned_chart_is_no_substitution(publishers, repository, asked):
    supplier = publishers.supplier(traefik_chart=asked)

    assert supplier.chart("traefik").is_pinned
    assert chart_changes(supplier) == []


def test_version_comes_by_the_index_and_is_then_there_offline(publishers, repository):
    supplier = publishers.supplier(traefik_chart="2.0.0")
    chart = supplier.chart("traefik")

    assert (chart.version, chart.is_pinned) == ("2.0.0", False)
    assert chart_changes(supplier) == [
        Substitution("Traefik chart", PINNED, "2.0.0", "--traefik-chart")
    ]
    assert publishers.supplier(traefik_chart="2.0.0", offline=True).chart("traefik") == chart


def test_index_may_give_relative_urls(publishers, server, repository):
    index = server.routes["/charts/index.yaml"]
    server.serve("/charts/index.yaml", index.replace(f"{server.url}/charts/".encode(), b""))

    assert publishers.supplier(traefik_chart="2.0.0").chart("traefik").version == "2.0.0"


def test_version_is_checked_against_the_digest_in_the_index(publishers, server, repository):
    server.serve("/charts/traefik/traefik-2.0.0.tgz", archive("2.0.0", description="altered"))

    with pytest.raises(EnvironmentFailure, match="It was discarded"):
        _ = publishers.supplier(traefik_chart="2.0.0").chart("traefik")


def test_version_that_was_never_published_cannot_be_had(publishers, repository):
    with pytest.raises(Unavailable, match=r"lists no traefik chart 3\.0\.0") as refused:
        _ = publishers.supplier(traefik_chart="3.0.0").chart("traefik")

    assert f"the nearest releases are 2.0.0 and {PINNED}." in refused.value.fix


def test_pin_that_was_never_published_is_wrong_usage(publishers, repository):
    publishers.pins["charts"]["traefik"]["version"] = "3.0.0"
    del publishers.pins["charts"]["traefik"]["sha256"]

    with pytest.raises(UsageError, match=r"lists no traefik chart 3\.0\.0"):
        _ = publishers.supplier().chart("traefik")


def test_archive_in_the_mirror_is_judged_by_its_content(publishers, repository, given, tmp_path):
    (tmp_path / "usb").mkdir()
    given.rename(tmp_path / "usb/traefik-2.0.0.tgz")
    choices = {"traefik_chart": "2.0.0", "mirror": tmp_path / "usb"}

    with pytest.raises(Unavailable, match=r"2\.0\.0 cannot be had"):
        publishers.supplier(**choices, offline=True).chart("traefik")
    assert publishers.supplier(**choices).chart("traefik").version == "2.0.0"


@pytest.mark.parametrize("content", [archive("2.0.1"), b"<html>"], ids=["2.0.1", "no chart"])
def test_published_archive_that_is_not_that_version_is_refused(publishers, server, content):
    publish_charts(server, {"2.0.0": content})

    for offline in (False, True):
        with pytest.raises(Unavailable, match=r"2\.0\.0 cannot be had"):
            publishers.supplier(traefik_chart="2.0.0", offline=offline).chart("traefik")


def test_published_archive_comes_before_a_kept_one_of_its_version(publishers, repository, given):
    given.write_bytes(archive("2.0.0", appVersion="own"))
    supplier = publishers.supplier(traefik_chart=given)
    supplier.chart_source("traefik").keep(supplier.chart("traefik"))

    offline = publishers.supplier(traefik_chart="2.0.0", offline=True)
    assert available("traefik", offline) == ["2.0.0"]
    assert offline.chart("traefik").app_version == "own"
    assert publishers.supplier(traefik_chart="2.0.0").chart("traefik").app_version == "v9.9.9"


def test_tag_in_a_registry_may_have_a_v_in_front(publishers, server):
    layer = Piece("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive("v2.0.0"))
    manifest = json.dumps({"layers": [layer.descriptor]}).encode()
    server.serve("/v2/charts/traefik/manifests/v2.0.0", manifest)
    server.serve(f"/v2/charts/traefik/blobs/{layer.digest}", layer.content)
    publishers.pins["charts"]["traefik"]["repository"] = "oci://registry.example/charts"

    assert publishers.supplier(traefik_chart="2.0.0").chart("traefik").version == "v2.0.0"


def test_version_is_found_by_name_in_the_mirror(publishers, server, given, tmp_path):
    (tmp_path / "usb").mkdir()
    given.rename(tmp_path / "usb/traefik-1.0.0.tgz")

    supplier = publishers.supplier(traefik_chart="1.0.0", mirror=tmp_path / "usb")

    assert supplier.chart("traefik").version == "1.0.0"
    assert server.requests == []


def test_version_in_a_pins_file_is_reported_once(publishers, repository):
    publishers.pins["charts"]["traefik"]["version"] = "2.0.0"
    del publishers.pins["charts"]["traefik"]["sha256"]
    supplier = publishers.supplier()

    assert supplier.chart("traefik").version == "2.0.0"
    assert [c.what for c in supplier.substitutions if c.used == "2.0.0"] == [
        "pin charts.traefik.version"
    ]


def test_archive_of_the_pinned_version_but_other_bytes_is_told_apart(publishers, given):
    given.write_bytes(archive(PINNED))
    supplier = publishers.supplier(traefik_chart=given)

    assert not supplier.chart("traefik").is_pinned
    assert chart_changes(supplier)[0].used == f"{PINNED}, another archive"


def test_other_chart_brings_the_image_that_it_names(publishers, server, given):
    pieces = multi_platform(tiny_image(machine.architecture()))
    publish_image(server, Reference.parse("traefik:v9.9.9"), pieces)
    supplier = publishers.supplier(traefik_chart=given)

    assert list(pinned_for("chart:traefik", supplier)) == ["docker.io/library/traefik:v9.9.9"]
    assert (supplier.substitutions[-1].what, supplier.substitutions[-1].used) == (
        "Traefik image",
        "v9.9.9",
    )


@pytest.mark.parametrize("inside", ["", "traefik"], ids=["chart", "clone of its repository"])
def test_folder_is_packed_and_left_as_it_was(helm, publishers, tmp_path, inside):
    folder = tmp_path / "clone" / inside
    folder.mkdir(parents=True)
    (folder / "Chart.yaml").write_bytes(metadata())

    chart = publishers.supplier(traefik_chart=tmp_path / "clone", helm_bin=helm).chart("traefik")

    assert (chart.version, chart.app_version) == ("1.0.0", "v9.9.9")
    assert list(folder.iterdir()) == [folder / "Chart.yaml"]


def test_folder_that_is_no_chart_is_refused(helm, publishers, tmp_path):
    (tmp_path / "empty").mkdir()

    with pytest.raises(UsageError, match="empty is no chart"):
        _ = publishers.supplier(traefik_chart=tmp_path / "empty", helm_bin=helm).chart("traefik")


NO_CHARTS = {
    "empty": (b"", "is no chart archive"),
    "a page": (b"<html>404</html>", "is no chart archive"),
    "cut short": (archive()[:60], "is no chart archive"),
    "no Chart.yaml": (tar({"traefik/values.yaml": b""}, "w:gz"), "is no chart archive"),
    "no mapping": (tar({"traefik/Chart.yaml": b"- a"}, "w:gz"), "is no chart archive"),
    "no version": (archive("../latest"), "is no chart archive"),
    "no appVersion": (archive(appVersion=""), "has no appVersion"),
    "another chart": (archive(name="redis"), "holds the chart 'redis'"),
}


@pytest.mark.parametrize(("content", "cause"), NO_CHARTS.values(), ids=NO_CHARTS)
def test_file_that_is_not_the_chart_is_refused_by_name(publishers, given, content, cause):
    given.write_bytes(content)

    with pytest.raises(UsageError, match=f"my chart.tgz {cause}"):
        _ = publishers.supplier(traefik_chart=given).chart("traefik")
    assert publishers.cached() == []


def test_chart_kept_by_prefetch_stands_in_until_the_pinned_one_can_be_had(
    publishers, repository, given, course
):
    course.write("@claim('x', needs=['chart'])\ndef test_x(): assert True")
    kept = kindlab(
        "prefetch", "--labs", course.labs, "--traefik-chart", given, env=publishers.env()
    )
    assert kept.status == 0, kept.text
    given.unlink()

    offline = publishers.supplier(offline=True)
    assert offline.chart("traefik").version == "1.0.0"
    assert chart_changes(offline)[0].why == "from the cache"
    with pytest.raises(Unavailable):
        _ = publishers.supplier(offline=True, traefik_chart="2.0.0").chart("traefik")
    assert publishers.supplier().chart("traefik").is_pinned


def test_emptied_record_of_the_kept_chart_counts_as_no_chart(publishers, given):
    supplier = publishers.supplier(traefik_chart=given)
    supplier.chart_source("traefik").keep(supplier.chart("traefik"))
    (publishers.cache / "charts/kept").write_text("")

    with pytest.raises(Unavailable, match="prefetch --chart traefik"):
        _ = publishers.supplier(offline=True).chart("traefik")


@pytest.mark.skipif(not runs_here(), reason="needs Linux on x86-64")
def test_with_no_chart_its_claims_are_blocked_and_the_rest_run(helm, publishers, server, course):
    course.write("""
        @claim("x", needs=["chart"])
        def test_with_chart(traefik_chart):
            assert traefik_chart.version

        @claim("y", needs=[])
        def test_without(helm):
            assert helm("version").stdout
    """)

    ran = course.run(env=publishers.env(sources="packages", helm_bin=helm))

    assert ran.status == 0, ran.text
    assert course.verdicts() == {"with-chart": "blocked", "without": "confirmed"}
    assert "kindlab prefetch --chart traefik=PATH" in ran.text
    assert server.requests == []

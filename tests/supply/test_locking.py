"""A course's named images and files under `upstream`, with and without its lock."""

import tomllib

import pytest
import yaml
from support import publishing
from support.publishing import multi_platform, publish_image, read_archive, tiny_image

from kindlab.course.image_names import Reference
from kindlab.errors import EnvironmentFailure, Unavailable
from kindlab.host import machine
from kindlab.settings import Settings
from kindlab.supply import images
from kindlab.supply.supplier import Supplier

NAMES = ["nginx", "ghcr.io/acme/web:2", "busybox:1.36"]
POD = {"kind": "Pod", "spec": {"containers": [{"image": "busybox:1.36"}]}}


def publish(server, name, edition="first"):
    config = {"os": "linux", "architecture": machine.architecture(), "edition": edition}
    pieces = multi_platform(publishing.image(config, [edition.encode()]), tiny_image("s390x"))
    return publish_image(server, Reference.parse(name), pieces).partition("@")[2]


@pytest.fixture
def digests(course, publishers, server):
    url = server.serve("/pod.yaml", yaml.dump(POD).encode())
    course.labs.mkdir()
    course.add("own.yaml", "kind: List")
    course.add(
        "kindlab.toml",
        f"""
        images = ["nginx", "nginx:1.99", "nginx:1.161"]
        missing_images = ["nginx:1.161"]
        needs.web = {{ images = ["ghcr.io/acme/web:2"], manifests = ["{url}", "own.yaml"] }}
        """,
    )
    return {Reference.parse(name).short_name: publish(server, name) for name in NAMES}


@pytest.fixture
def lock(course, publishers, digests):
    def lock(*options, **settings):
        return course.kindlab("lock", *options, env=publishers.env(**settings))

    return lock


@pytest.fixture
def supplier(course, publishers):
    return lambda **settings: Supplier(
        Settings.load(publishers.flags(**settings), str(course.labs))
    )


def edition(supplier, name):
    (image,) = images.named(name, supplier).values()
    return read_archive(image.archive).config["edition"]


def test_named_image_is_pulled_once_and_takes_the_name_that_the_kubelet_asks_for(
    supplier, server, digests
):
    assert list(images.named("nginx", supplier())) == ["docker.io/library/nginx:latest"]
    server.requests.clear()

    assert edition(supplier(), "docker.io/library/nginx:latest") == "first"
    assert server.requests == []


def test_image_that_is_meant_to_be_missing_stays_so_and_any_other_is_named(supplier, digests):
    assert images.named("nginx:1.99", supplier()) == images.named("nginx:1.161", supplier()) == {}
    with pytest.raises(Unavailable, match=r"The image nginx:1\.2 cannot be had"):
        images.named("nginx:1.2", supplier())


def test_lock_records_what_the_course_and_its_files_name(course, server, lock, digests):
    assert lock().status == 0

    written = tomllib.loads((course.root / "kindlab.lock").read_text())
    assert written["images"] == digests
    assert written["files"] == {
        f"{server.url}/pod.yaml": f"sha256:{publishing.sha256(server.routes['/pod.yaml'])}",
        "own.yaml": f"sha256:{publishing.sha256(b'kind: List')}",
    }
    assert "Nothing has moved" in lock("--check").text


def test_moved_tag_is_noticed_and_changes_no_run_until_it_is_taken_over(
    course, server, lock, supplier, publishers
):
    lock()
    before, moved = (course.root / "kindlab.lock").read_text(), publish(server, "nginx", "second")

    checked = lock("--check", "--json")
    night = course.kindlab("nightly", "conclude", "--json", env=publishers.env())

    assert checked.status == 1
    assert [(c["name"], c["new"]) for c in checked.json()["changes"]] == [("nginx:latest", moved)]
    assert "The image nginx:latest has moved" in str(night.json()["warnings"])
    assert (course.root / "kindlab.lock").read_text() == before
    assert edition(supplier(), "nginx") == "first"
    assert "nginx:latest has moved" in lock().text
    assert edition(supplier(), "nginx") == "second"


def test_file_that_changed_since_the_lock_is_refused(server, lock, supplier, tmp_path):
    lock()
    url = server.serve("/pod.yaml", b"kind: Other")

    with pytest.raises(EnvironmentFailure, match="It was discarded"):
        supplier(cache=tmp_path / "another").file(url)


def test_what_cannot_be_asked_keeps_its_digest_and_fails_the_command(course, server, lock):
    lock()
    before = (course.root / "kindlab.lock").read_text()
    del server.routes["/v2/library/nginx/manifests/latest"], server.routes["/pod.yaml"]

    ran = lock()

    assert (ran.status, "Could not ask for the image nginx:latest" in ran.text) == (3, True)
    assert (course.root / "kindlab.lock").read_text() == before


def test_damaged_lock_is_refused_with_the_way_out(course, lock):
    course.add("kindlab.lock", "<<<<<<< HEAD")

    ran = lock()

    assert (ran.status, "delete it and run `kindlab lock`" in ran.text) == (2, True)


def test_chart_that_is_published_again_is_noticed_and_refused(
    course, server, publishers, supplier, tmp_path
):
    def publish_chart(description):
        text = f"name: web\nversion: 1.0.0\ndescription: {description}"
        return server.serve("/web.tgz", publishing.tar({"web/Chart.yaml": text.encode()}, "w:gz"))

    course.labs.mkdir()
    course.add("kindlab.toml", f'charts.web = {{url = "{publish_chart("a")}", version = "1.0.0"}}')
    assert course.kindlab("lock", env=publishers.env()).status == 0
    publish_chart("b")

    checked = course.kindlab("lock", "--check", env=publishers.env())

    assert (checked.status, "The chart web 1.0.0 has moved" in checked.text) == (1, True)
    assert supplier().chart("web").is_pinned
    with pytest.raises(EnvironmentFailure, match="It was discarded"):
        supplier(cache=tmp_path / "another").chart("web")

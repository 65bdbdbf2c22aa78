import gzip
import itertools
import json
from urllib.parse import parse_qs

import pytest
from support.publishing import image, multi_platform, publish_image, read_archive, tiny_image
from support.servers import RESET, Reply, Server, in_turn

from kindlab.course.image_names import Reference
from kindlab.errors import EnvironmentFailure
from kindlab.host import machine
from kindlab.supply.pins import ImagePin

NAME = Reference.parse("demo:1")
PATH = "/v2/library/demo"


def official(docker_types=False):
    platforms = [
        ("unknown", "unknown"),
        ("amd64", "windows"),
        ("amd64", "linux"),
        ("arm64", "linux"),
    ]
    return multi_platform(*(tiny_image(*platform, docker_types) for platform in platforms))


def pull(publishers, name, **settings):
    pulled = publishers.supplier(**settings).source.image(ImagePin("api", name))
    return read_archive(pulled.archive)


def demand_tokens(server, uses=100, key="token"):
    """Each token is good for so many GET requests."""
    left, numbers = {}, itertools.count()

    def grant(_):
        left[f"Bearer {(token := next(numbers))}-t"] = uses
        return json.dumps({key: f"{token}-t"}).encode()

    def guarded(request, reply):
        if not left.get(token := request.headers["Authorization"]):
            challenge = f'Bearer realm="{server.url}/token",service="here"'
            return Reply(status=401, headers={"WWW-Authenticate": challenge})
        left[token] -= request.method == "GET"
        return reply

    for path, reply in server.routes.items():
        server.routes[path] = lambda request, reply=reply: guarded(request, reply)
    server.serve("/token", grant)


@pytest.mark.parametrize(
    ("text", "full_name", "endpoint"),
    [
        ("nginx", "docker.io/library/nginx:latest", "https://registry-1.docker.io/v2/"),
        ("kindest/node:v1", "docker.io/kindest/node:v1", "https://registry-1.docker.io/v2/"),
        (f"quay.io/a/b:1@sha256:{'0' * 64}", "quay.io/a/b:1", "https://quay.io/v2/"),
        ("localhost:5000/a:1", "localhost:5000/a:1", "http://localhost:5000/v2/"),
    ],
)
def test_name_is_completed_as_containerd_does(text, full_name, endpoint):
    reference = Reference.parse(text)

    assert (reference.full_name, reference.endpoint(None)) == (full_name, endpoint)


@pytest.mark.parametrize("docker_types", [False, True], ids=["oci", "docker"])
@pytest.mark.parametrize("architecture", ["amd64", "arm64"])
def test_only_this_platform_is_pulled(publishers, server, monkeypatch, architecture, docker_types):
    monkeypatch.setattr(machine, "architecture", lambda: architecture)

    archive = pull(publishers, publish_image(server, NAME, official(docker_types)))

    (layer,) = archive.layers
    assert f"linux/{architecture}".encode() in gzip.decompress(layer.content)
    assert layer.media_type == "application/vnd.oci.image.layer.v1.tar+gzip"
    assert archive.name.startswith("localhost/kindlab/demo:")
    assert len([path for path in server.fetched() if "/blobs/" in path]) == 2


@pytest.mark.parametrize("pieces", [multi_platform(tiny_image("s390x")), tiny_image("s390x")])
def test_image_for_another_platform_is_refused(publishers, server, pieces):
    with pytest.raises(EnvironmentFailure, match="has no build for linux/"):
        pull(publishers, publish_image(server, NAME, pieces))


@pytest.mark.parametrize("key", ["token", "access_token"])
def test_token_is_asked_for_once_with_service_and_scope(publishers, server, key):
    name = publish_image(server, NAME, official())
    demand_tokens(server, key=key)

    pull(publishers, name)

    (asked,) = [parse_qs(request.query) for request in server.requests if request.path == "/token"]
    assert asked == {"service": ["here"], "scope": ["repository:library/demo:pull"]}


def test_expired_token_is_renewed(publishers, server):
    name = publish_image(server, NAME, official())
    demand_tokens(server, uses=1)

    pull(publishers, name)

    assert server.fetched().count("/token") == 4


def test_login_in_netrc_does_not_displace_the_token(publishers, server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login anonymous password me@example.org\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    name = publish_image(server, NAME, official())
    demand_tokens(server)

    assert pull(publishers, name).layers


def test_token_does_not_follow_a_redirect_to_storage(publishers, server):
    name = publish_image(server, NAME, official())
    with Server() as storage:
        for path in [path for path in server.routes if "/blobs/" in path]:
            location = storage.serve(path, server.routes[path])
            server.serve(path, Reply(status=307, headers={"Location": location}))
        demand_tokens(server)

        pull(publishers, name)

    assert {request.headers["Authorization"] for request in storage.requests} == {None}


def test_mirror_is_told_which_registry_is_meant(publishers, server):
    pull(publishers, publish_image(server, Reference.parse("quay.io/a/b:1"), official()))

    assert {request.query for request in server.requests} == {"ns=quay.io"}


def test_registry_in_the_name_is_used_without_a_mirror(publishers, server):
    reference = Reference.parse(server.url.removeprefix("http://") + "/demo:1")

    assert pull(publishers, publish_image(server, reference, official()), registry_mirror=None)
    assert {request.query for request in server.requests} == {""}


@pytest.mark.parametrize("altered", [-1, -2, -3, -4], ids=["index", "manifest", "config", "layer"])
def test_altered_piece_keeps_the_image_out_of_the_cache(publishers, server, altered):
    pieces = multi_platform(tiny_image(machine.architecture()))
    name, piece = publish_image(server, NAME, pieces), pieces[altered]
    server.serve(f"{PATH}/{piece.kind}/{piece.digest}", piece.content + b" ")

    with pytest.raises(EnvironmentFailure, match=piece.digest.removeprefix("sha256:")):
        pull(publishers, name)
    assert publishers.cached() == []

    assert pull(publishers, publish_image(server, NAME, pieces)).layers


@pytest.mark.parametrize(
    "answer",
    [b"<html>Sign in</html>", b"[]", b'{"manifests": [1]}', b'{"config": {"digest": "x"}}'],
)
def test_answer_that_is_no_manifest_points_at_the_mirror(publishers, server, answer):
    server.serve(f"{PATH}/manifests/1", answer)

    with pytest.raises(EnvironmentFailure, match="not that of a container registry"):
        pull(publishers, "demo:1")


def three_layers(server):
    """The image's name, and the paths of its layers."""
    config = {"os": "linux", "architecture": machine.architecture()}
    pieces = image(config, [b"one", b"two", b"three"])
    return publish_image(server, NAME, pieces), [f"{PATH}/blobs/{p.digest}" for p in pieces[:3]]


def test_pull_takes_one_connection_and_one_request_a_piece(publishers, server):
    name, _ = three_layers(server)
    demand_tokens(server)

    pull(publishers, name)

    assert [request.method for request in server.requests] == ["GET"] * (1 + 1 + 5)  # 401, token
    assert len({request.connection for request in server.requests}) == 1


def test_pull_outlasts_a_reset_of_each_request(publishers, server):
    name, _ = three_layers(server)
    demand_tokens(server)
    server.routes = {path: in_turn(RESET, reply) for path, reply in server.routes.items()}

    assert len(pull(publishers, name).layers) == 3


def test_finished_layers_are_kept_for_the_next_pull_unless_damaged(publishers, server):
    name, (first, second, third) = three_layers(server)
    whole, server.routes[third] = server.routes[third], RESET
    with pytest.raises(EnvironmentFailure, match="the connection failed"):
        pull(publishers, name)
    (kept,) = publishers.cache.glob(f"layers/*/{second.rpartition(':')[2]}")
    kept.write_bytes(b"damaged")
    server.routes[third] = whole
    server.requests.clear()

    layers = pull(publishers, name).layers

    assert [gzip.decompress(layer.content) for layer in layers] == [b"one", b"two", b"three"]
    assert [path for path in server.fetched() if path in {first, second, third}] == [second, third]
    assert list(publishers.cache.glob("layers/*")) == []


def test_challenge_from_storage_is_not_answered(publishers, server):
    name, (first, *_) = three_layers(server)
    with Server() as storage:
        challenge = {"WWW-Authenticate": f'Bearer realm="{storage.url}/token"'}
        location = storage.serve("/blob", Reply(status=401, headers=challenge))
        server.serve(first, Reply(status=307, headers={"Location": location}))

        with pytest.raises(EnvironmentFailure, match=f"{storage.url}/blob answered 401"):
            pull(publishers, name)

    assert storage.fetched() == ["/blob"]

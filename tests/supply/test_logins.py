"""--registry-login: whose login is found, and to whom it is shown."""

import base64
import json

import pytest
from support.commands import stand_in
from support.publishing import multi_platform, publish_image, tiny_image
from support.servers import Reply, Server

from kindlab.course.image_names import Reference
from kindlab.errors import EnvironmentFailure, Unavailable, UsageError
from kindlab.host import machine
from kindlab.supply import logins
from kindlab.supply.logins import Login
from kindlab.supply.pins import ImagePin

ME = Login("me", "hunter2:é")
ENTRY = {"auth": base64.b64encode("me:hunter2:é".encode()).decode()}


@pytest.fixture
def store(tmp_path, monkeypatch):
    """Writes Docker's config.json, the only place with a login."""
    for name in ("XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "DOCKER_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("REGISTRY_AUTH_FILE", raising=False)

    def write(file="config.json", encoding="utf-8", **config):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(json.dumps(config), encoding)

    return write


@pytest.fixture
def helper(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    return lambda script: stand_in(tmp_path / "bin", "docker-credential-vault", script)


@pytest.fixture
def private(publishers, server, store):
    """Pulls from a mirror that wants ME, and for which ME is stored."""
    pieces = multi_platform(tiny_image(machine.architecture()))
    name = publish_image(server, Reference.parse("demo:1"), pieces)
    routes = dict(server.routes)
    store(auths={server.url.removeprefix("http://"): ENTRY})
    token = json.dumps({"token": "t"}).encode()
    server.serve("/token", lambda r: token if _shows(r) == ME.header else Reply(status=401))

    def pull(challenge=f'Bearer realm="{server.url}/token"', **settings):
        wanted = "Bearer t" if challenge.startswith("Bearer") else ME.header
        refusal = Reply(status=401, headers={"WWW-Authenticate": challenge})
        for path, reply in routes.items():
            server.serve(path, lambda r, reply=reply: reply if _shows(r) == wanted else refusal)
        return publishers.supplier(**settings).source.image(ImagePin("api", name)).archive

    return pull


def _shows(request):
    return request.headers["Authorization"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("file", "key", "registry"),
    [
        ("config.json", "https://index.docker.io/v1/", "docker.io"),
        ("config.json", "https://quay.io", "quay.io"),
        ("config.json", "localhost:5000", "localhost:5000"),
        ("containers/auth.json", "docker.io", "docker.io"),
    ],
)
def test_login_is_found_for_its_own_registry_alone(store, file, key, registry, encoding):
    store(file, encoding, auths={key: ENTRY})

    assert (logins.find(registry), logins.find("example.org")) == (ME, None)


@pytest.mark.parametrize(
    "config", [{"credsStore": "vault"}, {"credHelpers": {"docker.io": "vault"}}]
)
def test_credential_helper_is_asked(store, helper, config):
    store(auths={"https://index.docker.io/v1/": {}}, **config)
    helper("""
        [ "$1 $(cat)" = "get https://index.docker.io/v1/" ] ||
            { echo credentials not found in native keychain; exit 1; }
        echo '{"Username": "me", "Secret": "hunter2:é"}'
    """)

    assert (logins.find("docker.io"), logins.find("example.org")) == (ME, None)


def test_helper_that_fails_or_is_missing_is_named(store, helper):
    store(credsStore="vault")
    with pytest.raises(EnvironmentFailure, match="Cannot start docker-credential-vault"):
        logins.find("docker.io")

    helper("echo the keychain is locked; exit 1")
    with pytest.raises(EnvironmentFailure, match="keychain is locked"):
        logins.find("docker.io")


@pytest.mark.parametrize("auths", [[], {"docker.io": {"auth": "hunter2"}}, {"docker.io": 1}])
def test_damaged_file_is_named_and_not_quoted(store, auths):
    store(auths=auths)

    with pytest.raises(UsageError, match=r"config\.json") as refused:
        logins.find("docker.io")
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize("challenge", [[], ['Basic realm="here"']], ids=["token", "basic"])
def test_login_is_used_only_when_asked_for(private, server, challenge):
    with pytest.raises(Unavailable, match="add --registry-login"):
        private(*challenge)
    assert {_shows(request) for request in server.requests} == {None}

    assert private(*challenge, registry_login=True).is_file()


def test_wrong_login_is_named_without_its_secret(private, server):
    server.serve("/token", Reply(status=401))

    with pytest.raises(Unavailable, match="Check the login of me") as refused:
        private(registry_login=True)
    assert "hunter2" not in str(refused.value)


def test_mirror_never_sees_the_login_of_the_registry_that_it_stands_for(private, server, store):
    store(auths={"docker.io": ENTRY})

    with pytest.raises(Unavailable):
        private(registry_login=True)
    assert {_shows(request) for request in server.requests} == {None}


def test_login_is_not_sent_in_the_clear_to_another_server(private):
    with Server() as other, pytest.raises(Unavailable, match="not encrypted"):
        private(f'Bearer realm="{other.url}/token"', registry_login=True)
    assert other.requests == []

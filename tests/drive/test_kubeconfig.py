"""Each form of kubeconfig, with what must reach the server. kubectl gets the same table."""

import base64
import json
import os
from pathlib import Path
from string import Template

import pytest
import yaml
from support.commands import run, stand_in
from support.identity_server import IdentityServer, Proxy, issue_certificates
from urllib3.util import parse_url

from kindlab.drive.api import Api
from kindlab.drive.kubeconfig import default_files
from kindlab.drive.transport import proxy_for
from kindlab.errors import EnvironmentFailure

V1 = "client.authentication.k8s.io/v1"
ALICE = {"client-certificate": "alice.pem", "client-key": "alice.key"}
NO_AUTHORITY = {"certificate-authority": None}
PLUGINS = {
    "login": 'cat "$(dirname "$0")/$1.json"',
    "expired": "echo Session expired >&2; exit 4",
    "hangs": "exec sleep 600",
    "says-token": 'sed "s/plugged/$TOKEN/" "$(dirname "$0")/token.json"',
    "echo-info": """
        words=$(echo "$KUBERNETES_EXEC_INFO" | grep -oE 'api.test|audience|authority-data')
        TOKEN=$(echo "$words" | sort | tr -d '\\n') says-token""",
}


def config(cluster=None, user=None, name="main"):
    """`$name` in a value stands for something that only the `site` knows."""
    cluster = {"server": "$server", "certificate-authority": "authority.pem", **(cluster or {})}
    return {
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": {"token": "t"} if user is None else user}],
    }


def cluster(**fields):
    return {"a": config({key.replace("_", "-"): value for key, value in fields.items()})}


def user(fields):
    return {"a": config(user=fields)}


def plugin(command, *args, **more):
    fields = {"apiVersion": V1, "command": command, "args": args, "interactiveMode": "Never"}
    return {"exec": fields | more}


def bearer(token):
    return {"authorization": [f"Bearer {token}"]}


def part(key, **more):
    return {key: config(**more)[key]}


T = bearer("t")
# The files of KUBECONFIG in order, of which None is missing; and what the server must see.
ACCEPTED = {
    "split": ({"gone": None} | {key: part(key) for key in config()}, T),
    "empty-files": ({"a": "", "b": "# nothing\n", "c": "clusters: null", "d": config()}, T),
    "current-context-first": (
        {"a": {"current-context": "main"}, "b": config(user={}, name="b"), "c": config()},
        T,
    ),
    "empty-current-context-first": ({"a": {"current-context": ""}, "b": config()}, T),
    "first-user-wins-whole": (
        {"a": part("users", user=ALICE), "b": config()},
        {"certificate": "alice"},
    ),
    "paths-start-at-each-file": (
        {"sub/a": part("users", user={"tokenFile": "../token"}), "b": config()},
        bearer("from-file"),
    ),
    "json-with-tabs": ({"a": json.dumps(config(), indent="\t")}, T),
    "second-document": ({"a": yaml.safe_dump_all([config(), {"kind": "Pod"}])}, T),
    "name-like-a-date": ({"a": yaml.safe_dump(config()).replace("main", "2026-01-31")}, T),
    "unknown-field": (cluster(colour=[1]), T),
    "trailing-slash": (cluster(server="$server/"), T),
    "server-with-a-path": (cluster(server="$server/k8s/c1/"), T | {"path": "/k8s/c1/version"}),
    "authority-data": (cluster(**NO_AUTHORITY, certificate_authority_data="$authority"), T),
    "pinned-server-certificate": (cluster(certificate_authority="server.pem"), T),
    "insecure": (cluster(**NO_AUTHORITY, insecure_skip_tls_verify=True), T),
    "tls-server-name": (cluster(server="https://localhost:$port", tls_server_name="api.test"), T),
    "proxy": (cluster(server="https://api.test", proxy_url="$proxy"), T),
    "proxy-for-loopback": (cluster(server="$closed", proxy_url="$proxy"), T),
    "no-scheme": ({"a": config({"server": "127.0.0.1:$plain"}, {})}, {}),
    "plain-http-gets-no-credentials": (
        {"a": config({"server": "http://127.0.0.1:$plain"}, {"token": "t", "as": "eve"})},
        {"impersonate-user": ["eve"]},
    ),
    "certificate-data": (
        user({"client-certificate-data": "$alice", "client-key-data": "$alice_key"}),
        {"certificate": "alice"},
    ),
    "certificate-and-token": (user(ALICE | {"token": "t"}), T | {"certificate": "alice"}),
    "token-file-outranks-token": (user({"token": "t", "tokenFile": "token"}), bearer("from-file")),
    "token-stands-in-for-its-file": (user({"token": "t", "tokenFile": "gone"}), T),
    "password": (user({"username": "a", "password": "é:"}), {"authorization": ["Basic YTrDqTo="]}),
    "impersonation": (
        user(
            {"token": "t", "as": "zoë", "as-uid": "7", "as-groups": ["a,b", "c"]}
            | {"as-user-extra": {"acme.io/scope": ["x", "y"]}}
        ),
        T
        | {"impersonate-user": ["zoë".encode().decode("latin-1")], "impersonate-uid": ["7"]}
        | {"impersonate-group": ["a,b", "c"], "impersonate-extra-acme.io%2fscope": ["x", "y"]},
    ),
    "oidc": (
        user(
            {
                "auth-provider": {
                    "name": "oidc",
                    "config": {"client-id": "c", "idp-issuer-url": "$closed", "id-token": "$jwt"},
                }
            }
        ),
        bearer("$jwt"),
    ),
    "plugin-beside-the-file": (user(plugin("./login", "token", env=None)), bearer("plugged")),
    "plugin-with-a-certificate": (user(plugin("$folder/login", "bob")), {"certificate": "bob"}),
    "plugin-on-the-path": (
        user(plugin("says-token", env=[{"name": "TOKEN", "value": "set"}])),
        bearer("set"),
    ),
    "plugin-of-v1beta1": (
        user(plugin("./login", "beta", apiVersion=f"{V1}beta1", interactiveMode=None)),
        bearer("plugged"),
    ),
    "plugin-told-of-the-cluster": (
        {
            "a": config(
                {
                    "tls-server-name": "api.test",
                    "extensions": [
                        {"name": "client.authentication.k8s.io/exec", "extension": {"audience": 1}}
                    ],
                },
                plugin("./echo-info", provideClusterInfo=True),
            )
        },
        bearer("api.testaudienceauthority-data"),
    ),
    "token-outranks-plugin": (user(plugin("./expired") | {"token": "t"}), T),
    "certificate-outranks-plugin": (user(plugin("./expired") | ALICE), {"certificate": "alice"}),
}
# What kindlab must say. Nothing may reach the server.
REFUSED = {
    "not-yaml": ({"a": "token: 'hunter2", "b": config()}, "not valid YAML"),
    "a-list": ({"a": "- 1", "b": config()}, "it must be a mapping"),
    "another-kind": ({"a": config() | {"kind": "Pod"}}, "its kind is not Config"),
    "name-twice": ({"a": config() | {"users": config()["users"] * 2}}, "two users are called"),
    "wrong-type": (user({"token": "t", "as": "a", "as-groups": "g"}), "as-groups must be a list"),
    "quoted-switch": (cluster(insecure_skip_tls_verify="false"), "must be true or false"),
    "unknown-authority": (cluster(certificate_authority="stranger.pem"), "is not trusted"),
    "no-authority": (cluster(**NO_AUTHORITY), "is not trusted"),
    "missing-authority": (cluster(certificate_authority="gone"), "Cannot read the certificate-a"),
    "damaged-authority": (cluster(certificate_authority="token"), "is no PEM certificate"),
    "authority-twice": (cluster(certificate_authority_data="$authority"), "only one may be"),
    "insecure-with-authority": (cluster(insecure_skip_tls_verify=True), "only one may be"),
    "wrong-server-name": (cluster(tls_server_name="other.test"), "Hostname mismatch"),
    "closed-port": (cluster(server="$closed"), "Connection refused"),
    "closed-proxy": (cluster(proxy_url="$closed"), "The proxy does not lead"),
    "closed-socks-proxy": (cluster(proxy_url="socks5://127.0.0.1:1"), "does not answer"),
    "proxy-of-no-known-kind": (cluster(proxy_url="ftp://127.0.0.1"), "proxy-url must be a URL"),
    "no-key": (user({"client-certificate": "alice.pem"}), "no client-key"),
    "wrong-key": (user(ALICE | {"client-key": "bob.key"}), "not a matching pair"),
    "not-base64": (user({"client-certificate-data": "hunter2!"}), "is not base64"),
    "missing-token-file": (user({"tokenFile": "gone"}), "Cannot read the tokenFile"),
    "token-of-two-lines": (user({"token": "hunter2\nX: y"}), "has a control character"),
    "token-and-password": (user({"token": "t", "username": "a"}), "only one may be"),
    "groups-of-nobody": (user({"token": "t", "as-groups": ["g"]}), "need a user's name"),
    "removed-provider": (user({"auth-provider": {"name": "gcp"}}), "no auth-provider 'gcp'"),
    "plugin-fails": (user(plugin("./expired")), "failed with exit status 4"),
    "plugin-missing": (user(plugin("no-such-login", installHint="Get it.")), "Get it."),
    "plugin-needs-a-terminal": (
        user(plugin("./login", "token", interactiveMode="Always")),
        "needs a terminal",
    ),
    "plugin-with-no-mode": (user(plugin("./login", interactiveMode=None)), "interactiveMode"),
    "plugin-of-v1alpha1": (user(plugin("./login", apiVersion=f"{V1}alpha1")), "exec.apiVersion"),
    "plugin-of-another-version": (user(plugin("./login", "beta")), "its apiVersion must be"),
    "plugin-prints-prose": (user(plugin("echo", "hunter2")), "printed no ExecCredential"),
    "plugin-gives-nothing": (user(plugin("says-token")), "needs a token"),
}


class Site:
    def __init__(self, folder, seen, server, plain, proxy, closed):
        self.folder, self.seen, self.proxy = folder, seen, proxy
        claims = base64.urlsafe_b64encode(b'{"exp":99999999999}').decode().rstrip("=")
        self._values = {"server": server.url, "port": server.port, "plain": plain.port}
        self._values |= {"proxy": proxy.url, "closed": closed, "folder": folder}
        self._values["jwt"] = f"e30.{claims}.e30"
        for name in ("authority.pem", "alice.pem", "alice.key"):
            data = base64.b64encode((folder / name).read_bytes()).decode()
            self._values[name.removesuffix(".pem").replace(".", "_")] = data

    def filled(self, document):
        text = document if isinstance(document, str) else json.dumps(document)
        return Template(text).substitute(self._values)

    def answer(self, name, version=V1, **status):
        """For the plugin `login NAME` to print."""
        answer = {"apiVersion": version, "kind": "ExecCredential", "status": status}
        (self.folder / f"{name}.json").write_text(json.dumps(answer))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    issue_certificates(folder := tmp_path_factory.mktemp("site"))
    (folder / "sub").mkdir()
    (folder / "token").write_text("from-file\n")
    for name, script in PLUGINS.items():
        stand_in(folder, name, script)
    seen = []
    with (
        IdentityServer(seen, folder) as server,
        IdentityServer(seen) as plain,
        Proxy(server.port) as proxy,
    ):
        with IdentityServer(seen, folder) as closed:
            pass
        site = Site(folder, seen, server, plain, proxy, closed.url)
        site.answer("token", token="plugged")
        site.answer("beta", f"{V1}beta1", token="plugged")
        pem, key = ((folder / name).read_text() for name in ("bob.pem", "bob.key"))
        site.answer("bob", clientCertificateData=pem, clientKeyData=key)
        yield site


@pytest.fixture
def use(site, monkeypatch, tmp_path):
    """Writes the files, and lists them in KUBECONFIG."""

    def use(files):
        for name, document in files.items():
            if document is not None:
                (site.folder / name).write_text(site.filled(document))
        listed = os.pathsep.join(str(site.folder / name) for name in files)
        monkeypatch.setenv("KUBECONFIG", f"{listed}{os.pathsep}")
        site.seen.clear()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{site.folder}{os.pathsep}{os.environ['PATH']}")
    for name in ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.lower(), raising=False)
    return use


@pytest.fixture
def connect(tmp_path):
    return lambda: Api(default_files(), tmp_path)


def seen_from(api):
    return json.loads(api.request("GET", "/version"))


def expected(site, seen):
    return {"path": "/version"} | json.loads(site.filled(seen))


@pytest.mark.parametrize("form", ACCEPTED)
def test_the_server_sees_what_the_kubeconfig_says(site, use, connect, form):
    files, seen = ACCEPTED[form]
    use(files)
    assert seen_from(connect()) == expected(site, seen)


@pytest.mark.parametrize("form", REFUSED)
def test_a_fault_is_named_and_nothing_is_sent(site, use, connect, form):
    files, cause = REFUSED[form]
    use(files)
    with pytest.raises(EnvironmentFailure) as failure:
        seen_from(connect())
    assert cause in str(failure.value)
    assert "hunter2" not in str(failure.value)
    assert site.seen == []


@pytest.mark.full
@pytest.mark.cluster
@pytest.mark.parametrize("form", [*ACCEPTED, *REFUSED])
def test_kubectl_agrees(kept_cluster, site, use, tmp_path, form):
    files, seen = (ACCEPTED | REFUSED)[form]
    use(files)
    kubectl = Path(kept_cluster["tools"]) / "kubectl"

    ran = run([kubectl, "version", f"--cache-dir={tmp_path}"])

    assert bool(site.seen) == (form in ACCEPTED), ran.text
    if form in ACCEPTED:
        assert site.seen[0] == expected(site, seen)


def test_a_plugin_that_hangs_is_stopped(site, use, connect, monkeypatch):
    monkeypatch.setattr("kindlab.drive.credentials._LOGIN_SECONDS", 0.1)
    use(user(plugin("./hangs")))
    with pytest.raises(EnvironmentFailure, match="hangs gave no answer within"):
        seen_from(connect())


def test_a_rotated_token_file_is_read_again(site, use, connect, tmp_path):
    (tmp_path / "token").write_text("first")
    use(user({"tokenFile": str(tmp_path / "token")}))
    seen_from(api := connect())
    (tmp_path / "token").write_text("second")
    assert seen_from(api) == expected(site, bearer("second"))


@pytest.mark.parametrize(
    ("until", "token"), [("2020-01-01T00:00:00Z", "second"), ("2999-01-01T00:00:00Z", "first")]
)
def test_a_plugin_is_asked_again_only_once_its_token_has_expired(site, use, connect, until, token):
    site.answer("changing", token="first", expirationTimestamp=until)
    use(user(plugin("./login", "changing")))
    seen_from(api := connect())
    site.answer("changing", token="second")
    assert seen_from(api) == expected(site, bearer(token))


def test_a_plugin_is_asked_again_when_its_token_is_refused(site, use, connect):
    site.answer("changing", token="revoked")
    use(user(plugin("./login", "changing")))
    api = connect()
    with pytest.raises(EnvironmentFailure, match="answered 401"):
        seen_from(api)
    assert len(site.seen) == 2
    site.answer("changing", token="second")
    assert seen_from(api) == expected(site, bearer("second"))


def test_the_environments_proxy_is_used_with_its_password(site, use, connect, monkeypatch):
    use(cluster(server="https://api.test"))
    monkeypatch.setenv("https_proxy", site.proxy.url.replace("http://", "me:p%40ss@"))
    assert seen_from(connect()) == expected(site, T)
    assert site.proxy.logins[-1] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"


@pytest.mark.usefixtures("use")
@pytest.mark.parametrize(
    ("server", "is_proxied"),
    [
        ("https://api.test", True),
        ("http://api.test", False),
        ("https://127.0.0.2:6443", False),
        ("https://[::1]:6443", False),
        ("https://api.corp.test", False),
        ("https://api.notcorp.test", True),
        ("https://192.0.2.7:6443", False),
    ],
)
def test_which_servers_the_environments_proxy_is_for(monkeypatch, server, is_proxied):
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.test")
    monkeypatch.setenv("NO_PROXY", "*.corp.test, 192.0.2.0/24")
    assert bool(proxy_for(parse_url(server), "")) == is_proxied

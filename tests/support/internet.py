"""A stand-in for the internet: a proxy on loopback that answers, over TLS, for real host names.

Programs run unchanged, with the addresses that they would really use. Nothing is passed on.
"""

import ssl
import subprocess
from collections import Counter
from contextlib import suppress
from dataclasses import replace

from support.servers import RESET, Handler, Reply, Server

HOSTS = (
    "artifacthub.io",
    "auth.docker.io",
    "dl.k8s.io",
    "get.helm.sh",
    "ghcr.io",
    "github.com",
    "hub.helm.sh",
    "quay.io",
    "raw.githubusercontent.com",
    "registry-1.docker.io",
    "release-assets.githubusercontent.com",
    "traefik.github.io",
)


class _Tunnel(Handler):
    cuts_its_reply = False

    def do_CONNECT(self):  # noqa: N802
        internet, host = self.server.internet, self.path.partition(":")[0]
        if host not in HOSTS:
            internet.strangers.append(host)
        if host not in HOSTS or host in internet.down:
            return self.send(Reply(status=502, headers={"Connection": "close"}))
        self.send_response(200)
        self.end_headers()
        fate = internet.fate_of_next_connection(host)
        if fate == "reset":
            return self.send(RESET)
        self.cuts_its_reply = fate == "cut"
        self.request = internet.tls.wrap_socket(self.connection, server_side=True)
        self.setup()
        self.close_connection = False
        return None

    def send(self, reply):
        if self.cuts_its_reply and isinstance(reply, Reply):
            half, whole = reply.body[: len(reply.body) // 2], {"Content-Length": len(reply.body)}
            has_body = reply.body and self.command != "HEAD"
            reply = replace(reply, body=half, headers=reply.headers | whole) if has_body else RESET
        super().send(reply)

    def handle(self):
        with suppress(OSError), self.connection:  # a client may leave at any point
            super().handle()
            self.connection.close()


class Internet(Server):
    """`routes` are by host and path. One that ends in * takes all that it is the start of."""

    handler = _Tunnel

    def __init__(self, folder, drops_one_in=None):
        super().__init__()
        self._http.internet = self
        self.down, self.strangers = set(), []
        self.connections, self.dropped = Counter(), Counter()
        self._drops_one_in = drops_one_in
        self._authority, self.tls = _certificates(folder)

    def at(self, host):
        """That host as a server of its own, for what publishes on one."""
        return _Host(self, host)

    def env(self):
        trusting = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO")
        return self.as_proxy() | dict.fromkeys(trusting, str(self._authority))

    def fate_of_next_connection(self, host):
        """Each host's second is the first to be dropped, since its first may be only a probe."""
        self.connections[host] += 1
        if not self._drops_one_in or self.connections[host] % self._drops_one_in != 2:
            return "whole"
        self.dropped[host] += 1
        return "reset" if self.dropped.total() % 2 else "cut"

    def _route(self, request):
        address = request.headers["Host"].partition(":")[0] + request.path
        wild = [key for key in self.routes if key[-1] == "*" and address.startswith(key[:-1])]
        return self.routes.get(
            address if address in self.routes else max(wild, default=""), _ABSENT
        )


_ABSENT = Reply(b"Not Found", 404)


class _Host:
    def __init__(self, internet, name):
        self._internet, self._name = internet, name
        self.url = f"https://{name}"

    def serve(self, path, reply):
        self._internet.routes[self._name + path] = reply
        return self.url + path


def _certificates(folder):
    """An authority's file, and a server's settings with a certificate that it has signed."""

    def issue(name, *more):
        key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
        command = f"openssl req -x509 {key} -subj /CN={name} -keyout {name}.key -out {name}.pem"
        subprocess.run([*command.split(), *more], cwd=folder, check=True, capture_output=True)

    folder.mkdir(parents=True)
    issue("authority", "-addext", "keyUsage=critical,keyCertSign")
    names = ",".join(f"DNS:{host}" for host in HOSTS)
    leaf = ["-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE"]
    issue("server", "-CA", "authority.pem", "-CAkey", "authority.key", *leaf)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "server.pem", folder / "server.key")
    return folder / "authority.pem", tls

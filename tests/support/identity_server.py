"""A server on loopback that notes who sent each request, and a proxy that leads to it."""

import json
import select
import socket
import ssl
import subprocess
from contextlib import suppress

from support.servers import Handler, Reply, Server


def issue_certificates(folder):
    """NAME.pem and NAME.key. The authority signs all but the stranger's."""

    def issue(name, *more):
        key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
        command = f"openssl req -x509 {key} -subj /CN={name} -keyout {name}.key -out {name}.pem"
        subprocess.run([*command.split(), *more], cwd=folder, check=True, capture_output=True)

    signed = ["-CA", "authority.pem", "-CAkey", "authority.key"]
    signed += ["-addext", "basicConstraints=CA:FALSE"]
    issue("authority")
    issue("stranger")
    issue("server", *signed, "-addext", "subjectAltName=IP:127.0.0.1,DNS:api.test")
    issue("alice", *signed)
    issue("bob", *signed)


class _Quiet(Handler):
    def handle(self):
        with suppress(OSError):  # a client may refuse the certificate, or leave
            super().handle()


class IdentityServer(Server):
    handler = _Quiet

    def __init__(self, seen, certificates=None):
        """With no certificates, it speaks plain HTTP."""
        super().__init__()
        self._seen, self.port = seen, self._http.server_port
        if certificates:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificates / "server.pem", certificates / "server.key")
            tls.load_verify_locations(certificates / "authority.pem")
            tls.verify_mode = ssl.CERT_OPTIONAL
            self._http.socket = tls.wrap_socket(
                self._http.socket, server_side=True, do_handshake_on_connect=False
            )
            self.url = self.url.replace("http:", "https:")

    def _route(self, request):
        connection = request.connection.connection
        peer = isinstance(connection, ssl.SSLSocket) and connection.getpeercert()
        headers = {
            name.lower(): request.headers.get_all(name)
            for name in request.headers
            if name.lower().startswith(("authorization", "impersonate-"))
        }
        certificate = {"certificate": peer["subject"][0][0][1]} if peer else {}
        self._seen.append({"path": request.path, **headers, **certificate})
        is_revoked = headers.get("authorization") == ["Bearer revoked"]
        return Reply(json.dumps(self._seen[-1]).encode(), 401 if is_revoked else 200)


class _Tunnel(_Quiet):
    def do_CONNECT(self):  # noqa: N802
        self.server.logins.append(self.headers.get("Proxy-Authorization"))
        self.send_response(200)
        self.end_headers()
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", self.server.target)) as target:
            other = {self.connection: target, target: self.connection}
            while data := (end := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                other[end].sendall(data)


class Proxy(Server):
    """It leads to that port of loopback, whatever host it is asked for."""

    handler = _Tunnel

    def __init__(self, port):
        super().__init__()
        self._http.target = port
        self.logins = self._http.logins = []

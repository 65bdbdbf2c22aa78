"""A small API server on loopback, whose watches follow a script."""

import json
import queue
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from kindlab.drive.api import Api

END, DROP = object(), object()  # a watch's reply ends in good order, or its connection breaks


def event(kind, item):
    return json.dumps({"type": kind, "object": item}).encode() + b"\n"


class MockApi(ThreadingHTTPServer):
    """`send` queues what watches get: bytes, END, DROP, or an HTTP status for the next request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.deployment = {}
        self.listed, self.version = [], "1"
        self.on_list = lambda: None
        self.watches = []  # the query of each
        self.script = queue.Queue()
        self.refusals, self.list_refusals = [], []
        self.idle = threading.Event()  # a watch is open, with nothing left to send

    def send(self, *steps):
        for step in steps:
            (self.refusals.append if isinstance(step, int) else self.script.put)(step)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if url.path in {"/api", "/apis"}:
            served = [
                {
                    "resource": f"{kind}s",
                    "singularResource": kind,
                    "scope": "Namespaced",
                    "verbs": [],
                }
                for kind in ("deployment", "replicaset", "pod")
            ]
            versions = [{"version": "v1", "resources": served}]
            self._reply(200, {"items": [{"metadata": {}, "versions": versions}]})
        elif "/deployments/" in url.path:
            self._reply(200, server.deployment)
        elif "watch" not in query and server.list_refusals:
            self._reply(server.list_refusals.pop(0), {"message": "refused"})
        elif "watch" not in query:
            listing = {"metadata": {"resourceVersion": server.version}, "items": server.listed}
            self._reply(200, listing)
            server.on_list()
        else:
            server.watches.append(query)
            if server.refusals:
                self._reply(server.refusals.pop(0), {"message": "refused"})
            else:
                with suppress(ConnectionError):
                    self._follow_script()

    def _follow_script(self):
        self.close_connection = True
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        self.end_headers()
        while True:
            if self.server.script.empty():
                self.server.idle.set()
            if (step := self.server.script.get()) is DROP:
                return
            chunk = b"" if step is END else step
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            if step is END:
                return

    def _reply(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


@contextmanager
def mock_api(folder):
    """Gives the server, and an Api that is connected to it."""
    with MockApi() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        config = {
            "current-context": "mock",
            "contexts": [{"name": "mock", "context": {"cluster": "mock"}}],
            "clusters": [{"name": "mock", "cluster": {"server": address}}],
        }
        (folder / "kubeconfig").write_text(json.dumps(config))
        try:
            yield server, Api(folder / "kubeconfig", folder)
        finally:
            server.send(DROP)
            server.shutdown()

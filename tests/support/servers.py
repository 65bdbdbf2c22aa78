"""A web server on loopback that notes what it is asked."""

import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: Message
    body: bytes = b""


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


def cut_short(body):
    return Reply(body[: len(body) // 2], headers={"Content-Length": len(body)})


class Server:
    """`routes` maps a path to bytes, a file, a Reply, or a function from a Request to one."""

    def __init__(self):
        self.routes = {}
        self.requests = []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.answer = self._answer
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def serve(self, path, reply):
        self.routes[path] = reply
        return self.url + path

    def fetched(self):
        return [request.path for request in self.requests if request.method == "GET"]

    def as_proxy(self):
        """Variables under which a request for any other machine ends here, noted and refused."""
        proxies = {f"{scheme}_proxy": self.url for scheme in ("http", "https", "all")}
        proxies["no_proxy"] = "127.0.0.1"
        return proxies | {name.upper(): value for name, value in proxies.items()}

    def _answer(self, request):
        self.requests.append(request)
        reply = self.routes.get(request.path, Reply(status=404))
        reply = reply(request) if callable(reply) else reply
        reply = reply.read_bytes() if isinstance(reply, Path) else reply
        return Reply(reply) if isinstance(reply, bytes) else reply


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.answer(Request(self.command, path, query, self.headers, body))
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)

    do_HEAD = do_CONNECT = do_POST = do_PATCH = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET  # noqa: N815

    def log_message(self, *_):
        pass

"""A web server on loopback that notes what it is asked, and can misbehave."""

import socket
import struct
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# In the place of a reply: the connection is reset, or stays silent until the client gives up.
RESET, SILENCE = object(), object()


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: Message
    body: bytes = b""
    connection: object = None


@dataclass
class Reply:
    """A header that is None is left out. Unless the length is true, the connection then ends."""

    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


def cut_short(body):
    return Reply(body[: len(body) // 2], headers={"Content-Length": len(body)})


def in_turn(*replies):
    """A route that gives each reply once, and then keeps to the last."""
    left = list(replies)

    def answer(request):
        reply = left.pop(0) if len(left) > 1 else left[0]
        return reply(request) if callable(reply) else reply

    return answer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send(self.server.answer(Request(self.command, path, query, self.headers, body, self)))

    do_HEAD = do_CONNECT = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET  # noqa: N815

    def send(self, reply):
        if reply is SILENCE:
            self.rfile.read()
        if reply in (RESET, SILENCE):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            self.close_connection = True
            return
        self.send_response(reply.status)
        headers = {"Content-Length": len(reply.body), **reply.headers}
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)
            self.close_connection |= headers["Content-Length"] != len(reply.body)

    def log_message(self, *_):
        pass


class Server:
    """`routes` maps a path to bytes, a file, a Reply, or a function from a Request to one."""

    handler = Handler

    def __init__(self):
        self.routes = {}
        self.requests = []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), self.handler)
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

    def _route(self, request):
        return self.routes.get(request.path, Reply(status=404))

    def _answer(self, request):
        self.requests.append(request)
        reply = self._route(request)
        reply = reply(request) if callable(reply) else reply
        reply = reply.read_bytes() if isinstance(reply, Path) else reply
        return Reply(reply) if isinstance(reply, bytes) else reply

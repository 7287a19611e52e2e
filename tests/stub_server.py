"""An HTTP server on loopback, whose replies come from a function."""

import contextlib
import io
import json
import socket
import struct
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl


@dataclass
class Request:
    method: str
    target: str  # as it was sent
    headers: Message
    body: bytes

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def query(self):
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    status: int
    body: Any = b""  # bytes, or else a value to send as JSON
    headers: dict[str, str] = field(default_factory=dict)


RESET = Reply(0)  # breaks the connection
SILENCE = Reply(-1)  # says nothing until the client gives up


def failure(status, kind="ServiceException", message="it failed", headers=None):
    error = {"message": message, "type": kind, "code": status}
    return Reply(status, {"error": error}, headers or {})


def unchunked(stream):
    body = b""
    while size := int(stream.readline(), 16):
        body += stream.read(size + 2)[:size]
    while stream.readline().strip():
        pass
    return body


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = unchunked(self.rfile)
        is_aws = self.headers["Content-Encoding"] == "aws-chunked"
        return unchunked(io.BytesIO(body)) if is_aws else body

    def serve(self):
        request = Request(self.command, self.path, self.headers, self.read_body())
        self.server.requests.append(request)
        reply = self.server.answer(request)
        if reply is SILENCE:
            self.rfile.read()
        if reply.status <= 0:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.close_connection = True
            self.connection.close()
            return
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Length": str(len(content)), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = serve

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, answer, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answer = answer
        self.requests = []
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"


@contextlib.contextmanager
def serving(answer, tls=None):
    with Server(answer, tls) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()

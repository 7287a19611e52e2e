"""A proxy in front of MinIO that records requests, and delays or spoils them when told to."""

import http.client
import socket
import struct
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@dataclass
class Request:
    method: str
    path: str
    query: str
    client_port: int
    range: str
    bytes_back: int = 0


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.store = http.client.HTTPConnection("127.0.0.1", self.server.store_port)

    def finish(self):
        self.store.close()
        super().finish()

    def log_message(self, *_):
        pass

    def read_body(self):
        """As it was sent, in chunks or not."""
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        parts, size = [], None
        while size != 0:
            line = self.rfile.readline()
            size = int(line, 16)
            parts += [line, self.rfile.read(size + 2)]
        return b"".join(parts)

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()
        self.close_connection = True

    def reply(self, status, headers, content):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def forward(self):
        body = self.read_body()
        path, _, query = self.path.partition("?")
        request = Request(
            self.command, path, query, self.client_address[1], self.headers["Range"] or ""
        )
        self.server.requests.append(request)
        fault = self.server.meddle(request)
        if fault == "reset":
            return self.reset()
        if isinstance(fault, int):
            return self.reply(fault, [("Content-Length", "0")], b"")
        self.store.request(self.command, self.path, body or None, dict(self.headers))
        answer = self.store.getresponse()
        content = self.server.edit(answer.read())
        request.bytes_back = len(content)
        headers = [pair for pair in answer.getheaders() if pair[0] != "Transfer-Encoding"]
        if answer.getheader("Content-Length") is None:
            headers.append(("Content-Length", str(len(content))))
        if fault == "lose reply":
            return self.reset()
        if fault == "cut reply":
            self.close_connection = True
            content = content[: len(content) // 2]
        return self.reply(answer.status, headers, content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward


class Proxy(ThreadingHTTPServer):
    """`meddle` sees each request first. It may wait, and may return a fault: an HTTP status,
    "reset", "lose reply" or "cut reply". `edit` may change a reply's body, but not its length."""

    request_queue_size = 256

    def __init__(self, store_port):
        super().__init__(("127.0.0.1", 0), Handler)
        self.store_port = store_port
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.meddle = lambda _: None
        self.edit = lambda content: content

    def take(self):
        """The requests since the last call."""
        taken, self.requests = self.requests, []
        return taken

    def handle_error(self, *_):
        """Clients hang up at will."""


@pytest.fixture
def proxy(minio):
    with Proxy(minio.port) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield proxy
        proxy.shutdown()


class Gate:
    """Holds the requests that `selects` until `width` are waiting, or all of `total` have come.

    `rounds` is then how many requests had to follow one another: it counts each wave that the gate
    lets through, and each other request.
    """

    def __init__(self, selects, width, total):
        self.selects, self.width, self.left = selects, width, total
        self.rounds = self.waves = self.waiting = 0
        self.changed = threading.Condition()

    def __call__(self, request):
        with self.changed:
            if not self.selects(request):
                self.rounds += 1
                return
            wave = self.waves
            self.waiting += 1
            self.left -= 1
            if self.waiting < self.width and self.left > 0:
                # Only a client that does not overlap its requests waits this out.
                self.changed.wait_for(lambda: self.waves > wave, timeout=10)
            if self.waves == wave:
                self.waves += 1
                self.rounds += 1
                self.waiting = 0
                self.changed.notify_all()

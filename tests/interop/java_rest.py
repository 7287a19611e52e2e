"""Java's REST catalog server, and a proxy before it that breaks what it is told to."""

import contextlib
import http.client
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from minio import DIRECT, free_port, running

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent))

from stub_server import RESET, Reply, failure, serving  # noqa: E402

PEERS = Path(sys.prefix).parent
NAMESPACE_NUMBERS = itertools.count()


class JavaServer:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def forward(self, request):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as server:
            server.request(request.method, request.target, request.body)
            reply = server.getresponse()
            return Reply(reply.status, reply.read())


@contextlib.contextmanager
def java_serving(folder):
    server = JavaServer(folder)
    jars = [PEERS.parent / "rest-server/jars/*", *PEERS.glob("jars/sqlite-jdbc-*.jar")]
    java = [PEERS / "java/bin/java", "-XX:TieredStopAtLevel=1", "-cp", ":".join(map(str, jars))]
    with running(
        [*java, HERE / "java/RestServer.java", server.folder, str(server.port)],
        server.folder / "log",
        lambda: DIRECT.open(f"{server.url}/v1/config").close(),
    ):
        yield server


@pytest.fixture(scope="session")
def java_server(tmp_path_factory):
    with java_serving(tmp_path_factory.mktemp("java")) as server:
        yield server


def answering(reply):
    def fault(forward):
        forward()
        return reply

    return fault


def twice(forward):
    forward()
    return forward()


# Each takes a function that passes the request on and returns the server's reply.
LOST_REPLIES = {
    "reset after": answering(RESET),
    "500 after": answering(failure(500)),
    "504 after": answering(Reply(504, b"<html>Gateway Timeout</html>")),
    "503 after, to be sent again": answering(failure(503, headers={"Retry-After": "0"})),
    "garbled": answering(Reply(200, b'{"metadata-loc')),
    "resent": twice,
    "resent, and forbidden": answering(failure(403)),
    "resent, and throttled": answering(failure(429, headers={"Retry-After": "300"})),
}
LOST_REQUESTS = {
    "reset before": lambda _: RESET,
    "500 before": lambda _: failure(500),
}


class Lakehouse:
    """Bergy in a new namespace of Java's server, which it reaches through the proxy."""

    def __init__(self, server, folder):
        self.server = server
        self.folder = folder
        self.space = f"n{next(NAMESPACE_NUMBERS)}"
        self.properties = {}
        self.choose_fault = lambda request: None

    def answer(self, request):
        fault = self.choose_fault(request) or (lambda forward: forward())
        return fault(lambda: self.server.forward(request))

    def on_next_change(self, fault):
        """Gives the fault to the next request that changes something."""
        pending = [fault]

        def choose(request):
            changes = request.method != "GET" and b'"stage-create":true' not in request.body
            return pending.pop() if pending and changes else None

        self.choose_fault = choose

    def attempt(self, sql, use=True):
        options = [f"--conf=catalog.java.{key}={value}" for key, value in self.properties.items()]
        script = f"USE java.{self.space};\n{sql}" if use else sql
        return subprocess.run(
            [Path(os.environ["BERGY"]).resolve(), "sql", "--format=csv", *options, "-c", script],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    def run(self, sql, use=True):
        """The lines of the results, without the first header."""
        done = self.attempt(sql, use)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[1:]

    def error(self, sql):
        done = self.attempt(sql)
        assert done.returncode == 1, done.stderr
        return done.stderr

    def metadata(self, table):
        with DIRECT.open(f"{self.server.url}/v1/namespaces/{self.space}/tables/{table}") as reply:
            return json.load(reply)["metadata"]

    def files(self):
        return {p for p in (self.server.folder / "tables" / self.space).rglob("*") if p.is_file()}


@pytest.fixture
def lakehouse(java_server, tmp_path):
    lakehouse = Lakehouse(java_server, tmp_path)
    with serving(lakehouse.answer) as proxy:
        lakehouse.properties["uri"] = proxy.url
        lakehouse.requests = proxy.requests
        lakehouse.run(f"CREATE NAMESPACE java.{lakehouse.space}", use=False)
        yield lakehouse

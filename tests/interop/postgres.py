"""A real PostgreSQL on loopback, as the fixture `postgres`, from scripts/setup-postgres.sh."""

import contextlib
import itertools
import os
import shutil
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import urllib.parse
from pathlib import Path

import pytest
from minio import free_port

POSTGRES = Path(sys.prefix).parent.parent / "postgres"
sys.path.append(str(POSTGRES / "python"))

import psycopg2  # noqa: E402

USER = "tester"
PASSWORD = "hunter2/@:%"
SETTINGS = "-h 127.0.0.1 -k '' -c fsync=off -c shared_buffers=16MB"


class Database:
    def __init__(self, port, name):
        self.port = port
        self.name = name

    def uri(self, port=None, password=PASSWORD):
        """In PyIceberg's spelling. It is not encrypted, so that a proxy can read it."""
        login = f"{USER}:{urllib.parse.quote(password, safe='')}"
        plain = "sslmode=disable&gssencmode=disable"
        return f"postgresql+psycopg2://{login}@127.0.0.1:{port or self.port}/{self.name}?{plain}"

    @property
    def jdbc(self):
        """Spark's properties."""
        uri = f"jdbc:postgresql://127.0.0.1:{self.port}/{self.name}"
        return {"type": "jdbc", "uri": uri, "jdbc.user": USER, "jdbc.password": PASSWORD}

    def run(self, sql):
        with contextlib.closing(psycopg2.connect(self.uri().replace("+psycopg2", ""))) as link:
            link.autocommit = True
            cursor = link.cursor()
            cursor.execute(sql)
            return cursor.description and cursor.fetchall()


@pytest.fixture(scope="session")
def postgres():
    """A function that makes an empty database."""
    with tempfile.TemporaryDirectory() as name:
        folder, server, user = Path(name), POSTGRES / "server", {}
        (folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:
            # It refuses to run as root, and no other user may enter root's cache folder. Its place
            # is built into it, so only conda can copy it.
            conda = os.environ.get("BERGY_CONDA", "micromamba")
            copy = ["create", "--yes", "--quiet", "--offline", "--clone", server]
            server = folder / "server"
            subprocess.run([conda, *copy, "--prefix", server], check=True)
            user = {"user": "nobody", "group": 65534, "extra_groups": []}
            shutil.chown(folder, user["user"])

        def run(program, *arguments):
            command = [server / "bin" / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True, **user)

        port = free_port()
        login = ["-U", USER, "--pwfile", "password", "--auth", "scram-sha-256"]
        run("initdb", *login, "--encoding", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "--log", "log", "-o", f"{SETTINGS} -p {port}", "start")
        numbers = itertools.count()

        def new_database():
            database = Database(port, f"d{next(numbers)}")
            # A collation that is not the order of bytes, as most servers have.
            Database(port, "postgres").run(
                f"CREATE DATABASE {database.name} TEMPLATE template0"
                " LOCALE_PROVIDER icu ICU_LOCALE 'en-US'"
            )
            return database

        try:
            yield new_database
        finally:
            run("pg_ctl", "--mode", "immediate", "stop")


@contextlib.contextmanager
def cutting_proxy(database, decide):
    """Yields the port of a proxy that asks `decide(request)` about all that a client sends.

    "before" cuts the connection in the request's place, and "after" in its reply's.
    """

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", database.port)) as server:
                while request := self.request.recv(1 << 16):
                    cut = decide(request)
                    if cut == "before":
                        return
                    server.sendall(request)
                    reply = read_reply(server)
                    if cut == "after":
                        return
                    self.request.sendall(reply)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            yield proxy.server_address[1]
        finally:
            proxy.shutdown()


def read_reply(server):
    """The server's messages, up to one after which it waits: ready, or a login's challenge."""
    reply = b""
    while head := server.recv(5, socket.MSG_WAITALL):
        size = int.from_bytes(head[1:]) - 4
        body = server.recv(size, socket.MSG_WAITALL) if size else b""
        reply += head + body
        if head.startswith(b"Z") or (
            head.startswith(b"R") and int.from_bytes(body[:4]) in (10, 11)
        ):
            break
    return reply

"""Keeps every test on this machine, even one whose storage settings are wrong or get lost."""

import sqlite3  # noqa: F401 (before pyarrow, which loads a libstdc++ too old for conda's SQLite)
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Refusal(BaseHTTPRequestHandler):
    def refuse(self):
        self.send_error(403, f"a test left its own servers, for {self.path}")

    def log_message(self, *_):
        pass

    do_CONNECT = do_DELETE = do_GET = do_HEAD = do_POST = do_PUT = refuse


@pytest.fixture(scope="session", autouse=True)
def fence():
    """Takes the place of the clouds' default endpoints, and refuses whatever comes."""
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Refusal) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        address = f"127.0.0.1:{server.server_port}"
        for name in ("AWS_ENDPOINT_URL", "http_proxy", "https_proxy"):
            patch.setenv(name, f"http://{address}")
        patch.delenv("AWS_ENDPOINT_URL_S3", raising=False)
        patch.setenv("no_proxy", "127.0.0.1,127.0.0.0/8,::1,localhost")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("GCE_METADATA_ROOT", address)
        yield
        server.shutdown()


@pytest.fixture
def isolated(tmp_path, monkeypatch):
    """Runs the test in an empty folder, with a home and a temporary folder of its own."""
    for name in ("here", "home", "tmp"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("TZ", "UTC")
    for name in ("BERGY_WAREHOUSE", "PYICEBERG_HOME"):
        monkeypatch.delenv(name, raising=False)

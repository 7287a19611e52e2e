"""Bergy on an object store, and the stand-ins for Azure and GCS."""

import base64
import contextlib
import hmac
import json
import os
import secrets
import subprocess
import urllib.request
from email.utils import formatdate
from pathlib import Path

import pytest
from engines import SqlEngine
from minio import DIRECT, STORES, free_port, running


class Lake(SqlEngine):
    """Bergy with a catalog `lake`, whose database is local and whose tables are at `warehouse`."""

    def __init__(self, folder, warehouse, properties):
        self.folder, self.warehouse, self.properties = folder, warehouse, properties
        self.uri = f"sqlite:///{folder}/lake.db"

    def but(self, properties):
        return Lake(self.folder, self.warehouse, self.properties | properties)

    def attempt(self, sql, settings=None):
        """`settings` take the place of the catalog's."""
        if settings is None:
            catalog = {"uri": self.uri, "warehouse": self.warehouse, **self.properties}
            settings = {f"catalog.lake.{key}": value for key, value in catalog.items()}
        command = [Path(os.environ.get("BERGY", "build/release/bergy")).resolve(), "sql"]
        command += ["--warehouse", self.folder / "embedded", "--format", "json", "-c", sql]
        command += [f"--conf={key}={value}" for key, value in settings.items()]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)

    def run(self, *statements, settings=None):
        done = self.attempt(";\n".join(statements), settings)
        assert done.returncode == 0, f"{statements}\n{done.stderr}"
        return done.stdout

    def query(self, sql, settings=None):
        return json.loads(self.run(sql, settings=settings))

    def column(self, sql, settings=None):
        return [next(iter(row.values())) for row in self.query(sql, settings)]

    def error(self, sql, settings=None):
        done = self.attempt(sql, settings)
        assert done.returncode == 1, f"{sql}\n{done.stdout}{done.stderr}"
        return done.stderr


@pytest.fixture
def lake(minio, tmp_path):
    """In an empty bucket, with the namespace `db`."""
    engine = Lake(tmp_path, minio.new_bucket(), minio.properties)
    engine.run("CREATE NAMESPACE lake.db")
    return engine


def create_container(url, account, key):
    headers = {"x-ms-date": formatdate(usegmt=True), "x-ms-version": "2021-12-02"}
    lines = ["PUT", *[""] * 11, *(f"{name}:{value}" for name, value in headers.items())]
    lines += [f"/{account}/{account}/lake", "restype:container"]
    signature = hmac.digest(base64.b64decode(key), "\n".join(lines).encode(), "sha256")
    headers["Authorization"] = f"SharedKey {account}:{base64.b64encode(signature).decode()}"
    DIRECT.open(
        urllib.request.Request(f"{url}/lake?restype=container", None, headers, method="PUT")
    )


@contextlib.contextmanager
def azurite(folder):
    """Yields a container's location, and the properties that reach it."""
    port, account, key = free_port(), "tester", base64.b64encode(secrets.token_bytes(32)).decode()
    url = f"http://127.0.0.1:{port}/{account}"
    command = [STORES / "azurite/bin/node", STORES / "azurite/app/node_modules/.bin/azurite-blob"]
    command += ["--blobHost", "127.0.0.1", "--blobPort", str(port), "--inMemoryPersistence"]
    command += ["--silent", "--disableTelemetry", "--skipApiVersionCheck"]
    accounts = {"AZURITE_ACCOUNTS": f"{account}:{key}"}
    with running(command, folder / "log", lambda: create_container(url, account, key), accounts):
        text = f"AccountName={account};AccountKey={key};BlobEndpoint={url};"
        yield f"abfss://lake@{account}.dfs.core.windows.net", {"adls.connection-string": text}


@contextlib.contextmanager
def gcs_emulator(folder):
    """Yields a bucket's location, and the properties that reach it."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    # As it comes, it serves one request at a time.
    threaded = (
        "import http.server as s, runpy; s.HTTPServer = s.ThreadingHTTPServer;"
        " runpy.run_module('gcp_storage_emulator', run_name='__main__')"
    )
    command = [STORES / "gcs/bin/python", "-c", threaded, "start", "--in-memory", "--quiet"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--default-bucket", "lake"]
    with running(command, folder / "log", lambda: DIRECT.open(f"{url}/storage/v1/b/lake").close()):
        yield "gs://lake", {"gcs.service.host": url, "gcs.oauth2.token": secrets.token_hex(16)}

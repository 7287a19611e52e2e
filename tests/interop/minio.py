"""A real MinIO on loopback, as the fixture `minio`. scripts/setup-stores.sh installs it."""

import contextlib
import hashlib
import hmac
import itertools
import json
import os
import secrets
import socket
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pyarrow import fs

STORES = Path(sys.prefix).parent.parent / "stores"
REGION = "us-east-1"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def running(command, log, is_ready, environment=None):
    """Runs a server for the block, from when `is_ready()` no longer raises OSError."""
    with log.open("w") as output:
        server = subprocess.Popen(
            command, stdout=output, stderr=output, env={**os.environ, **(environment or {})}
        )
    try:
        deadline = time.monotonic() + 120
        while True:
            try:
                is_ready()
                break
            except OSError:
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
        yield
    finally:
        server.kill()
        server.wait()


class Minio:
    def __init__(self):
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.access_key = "tester"
        self.secret_key = secrets.token_hex(16)
        self.bucket_numbers = itertools.count()
        # Paths are BUCKET/KEY.
        self.files = fs.S3FileSystem(
            access_key=self.access_key,
            secret_key=self.secret_key,
            region=REGION,
            endpoint_override=self.endpoint,
            allow_bucket_creation=True,
            allow_delayed_open=True,
        )

    @property
    def address(self):
        """The properties that say where it is, without credentials."""
        return {"s3.endpoint": self.endpoint, "s3.region": REGION, "s3.path-style-access": "true"}

    @property
    def properties(self):
        """All that Bergy, PyIceberg or Java's S3FileIO needs."""
        keys = {"s3.access-key-id": self.access_key, "s3.secret-access-key": self.secret_key}
        return self.address | keys

    def new_bucket(self):
        """The location of an empty bucket, such as s3://bucket0."""
        name = f"bucket{next(self.bucket_numbers)}"
        self.files.create_dir(name)
        return f"s3://{name}"

    def list(self, folder):
        """The locations of all the files under an s3:// folder, in order."""
        selector = fs.FileSelector(folder.removeprefix("s3://"), True, True)
        return sorted(f"s3://{f.path}" for f in self.files.get_file_info(selector) if f.is_file)

    def read(self, location):
        with self.files.open_input_stream(location.removeprefix("s3://"), None) as file:
            return file.read()

    def write(self, location, content):
        with self.files.open_output_stream(location.removeprefix("s3://"), None) as file:
            file.write(content)

    def temporary_credentials(self, folder):
        """Properties with keys from MinIO's STS, good for an hour and only under `folder`."""
        path = folder.removeprefix("s3://").rstrip("/")
        rules = [("s3:*", f"{path}/*"), ("s3:ListBucket", path.split("/")[0])]
        policy = {
            "Version": "2012-10-17",
            "Statement": [
                {"Effect": "Allow", "Action": [action], "Resource": [f"arn:aws:s3:::{resource}"]}
                for action, resource in rules
            ],
        }
        reply = self.call_sts(Action="AssumeRole", Version="2011-06-15", Policy=json.dumps(policy))
        expiry = datetime.fromisoformat(reply.findtext(".//{*}Expiration"))
        return {
            "s3.access-key-id": reply.findtext(".//{*}AccessKeyId"),
            "s3.secret-access-key": reply.findtext(".//{*}SecretAccessKey"),
            "s3.session-token": reply.findtext(".//{*}SessionToken"),
            "s3.session-token-expires-at-ms": str(int(expiry.timestamp() * 1000)),
        }

    def call_sts(self, **form):
        body = urllib.parse.urlencode(form).encode()
        now = datetime.now(UTC).strftime("%Y%m%dT%H%M%SZ")
        scope = f"{now[:8]}/{REGION}/sts/aws4_request"
        request = (
            f"POST\n/\n\nhost:127.0.0.1:{self.port}\nx-amz-date:{now}\n\nhost;x-amz-date\n"
            + hashlib.sha256(body).hexdigest()
        )
        text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
        signature = f"AWS4{self.secret_key}".encode()
        for part in [*scope.split("/"), text]:
            signature = hmac.digest(signature, part.encode(), "sha256")
        headers = {
            "X-Amz-Date": now,
            "Authorization": f"AWS4-HMAC-SHA256 Credential={self.access_key}/{scope}, "
            f"SignedHeaders=host;x-amz-date, Signature={signature.hex()}",
        }
        with DIRECT.open(urllib.request.Request(f"{self.endpoint}/", body, headers)) as reply:
            return ElementTree.parse(reply)


@contextlib.contextmanager
def started(folder):
    server = Minio()
    command = [STORES / "minio/bin/minio", "server", "--quiet", "--certs-dir", folder / "certs"]
    environment = {
        "MINIO_ROOT_USER": server.access_key,
        "MINIO_ROOT_PASSWORD": server.secret_key,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CI_CD": "on",  # takes less memory
    }
    with running(
        [*command, "--address", f"127.0.0.1:{server.port}", folder / "data"],
        folder / "log",
        lambda: DIRECT.open(f"{server.endpoint}/minio/health/cluster").close(),
        environment,
    ):
        yield server


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with started(tmp_path_factory.mktemp("minio")) as server:
        yield server

"""Starts `bergy serve`, and builds requests for it. $BERGY is the program."""

import http.client
import json
import os
import subprocess
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

BERGY = Path(os.environ["BERGY"]).resolve()
PATIENCE = 120  # seconds, so that a hang fails a test
ENVIRONMENT = {key: value for key, value in os.environ.items() if not key.startswith("BERGY_")}
TABLES = "namespaces/db/tables"
T = f"{TABLES}/t"
UUID = "0b1d8c5e-6f3a-4a57-9a52-3f1c2d4e5f60"


class Server:
    def __init__(self, process, warehouse, log):
        self.process, self.warehouse, self.log = process, warehouse, log
        self.url = process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:"), log.read_text()
        self.port = int(self.url.rpartition(":")[2])

    def connect(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE))

    def send(self, method, path, body=None, headers=None):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        with self.connect() as connection:
            all_headers = {"Content-Type": "application/json", **(headers or {})}
            connection.request(method, f"/v1/{path}", data, all_headers)
            reply = connection.getresponse()
            return reply.status, json.loads(reply.read() or "null")

    def ok(self, *request, **options):
        status, body = self.send(*request, **options)
        assert status == (204 if body is None else 200), body
        return body

    def refuses(self, status, text, *request, **options):
        """`text` is the error's type, or part of its message."""
        found, body = self.send(*request, **options)
        assert found == status, body
        assert body["error"]["code"] == status
        assert text == body["error"]["type"] or text in body["error"]["message"], body

    def create(self, name="t", **members):
        return self.ok("POST", TABLES, definition(name, **members))

    def commit(self, *updates):
        return self.ok("POST", T, change(*updates))["metadata"]

    def metadata(self, path=T):
        return self.ok("GET", path)["metadata"]

    def sql(self, statements):
        done = run("sql", "--warehouse", self.warehouse, "--format", "csv", "-c", statements)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[1:]


def run(*arguments):
    return subprocess.run(
        [BERGY, *arguments], capture_output=True, text=True, timeout=PATIENCE, env=ENVIRONMENT
    )


@contextmanager
def serving(warehouse, log, *options, **variables):
    command = [BERGY, "serve", "--warehouse", warehouse, "--port", "0", *options]
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, text=True, env=ENVIRONMENT | variables
        ) as process,
    ):
        try:
            yield Server(process, warehouse, log)
            process.terminate()
            assert process.wait(PATIENCE) == 0, log.read_text()
        finally:
            process.kill()


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def start_one(*options, warehouse=tmp_path / "wh", **variables):
            log = tmp_path / f"log{len(list(tmp_path.glob('log*')))}"
            return stack.enter_context(serving(warehouse, log, *options, **variables))

        yield start_one


@pytest.fixture
def server(start):
    started = start()
    started.ok("POST", "namespaces", {"namespace": ["db"]})
    return started


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def members(**values):
    return {key.replace("_", "-"): value for key, value in values.items()}


def column(number, name, kind="long", **more):
    return members(id=number, name=name, type=kind, required=False) | members(**more)


def schema(*columns, **more):
    return members(type="struct", fields=list(columns), **more)


def definition(name="t", **more):
    return members(name=name, schema=schema(column(1, "id"), column(2, "p"))) | members(**more)


def update(action, **more):
    return members(action=action, **more)


def change(*updates, requirements=()):
    return {"requirements": list(requirements), "updates": list(updates)}


def identifier(name, space="db"):
    return {"namespace": [space], "name": name}


def set_properties(values):
    return update("set-properties", updates=values)


def set_schema(*columns, number=-1):
    added = schema(*columns, schema_id=max(number, 0))
    return update("add-schema", schema=added), update("set-current-schema", schema_id=number)


def add_spec(*fields, number=0):
    keys = ("source-id", "field-id", "name", "transform")
    spec = members(spec_id=number, fields=[dict(zip(keys, each, strict=True)) for each in fields])
    return update("add-spec", spec=spec)


def sort_order(source, number=1, transform="identity"):
    field = members(source_id=source, transform=transform, direction="asc", null_order="nulls-last")
    return members(order_id=number, fields=[field])


def set_ref(snapshot_id, name="main", kind="branch", **more):
    return update("set-snapshot-ref", ref_name=name, type=kind, snapshot_id=snapshot_id, **more)


def add_snapshot(metadata, **more):
    """A child of the newest snapshot, with the same files."""
    last = metadata["snapshots"][-1]
    snapshot = last | members(snapshot_id=7, parent_snapshot_id=last["snapshot-id"])
    if metadata["format-version"] > 1:
        snapshot["sequence-number"] += 1
    if metadata["format-version"] > 2:
        snapshot |= members(first_row_id=metadata["next-row-id"], added_rows=0)
    return update("add-snapshot", snapshot=snapshot | members(**more))


def fill(server, version=2):
    server.create(properties={"format-version": str(version)})
    server.sql("INSERT INTO db.t VALUES (1, 10), (2, 20)")
    return server.metadata()

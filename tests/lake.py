"""A REST catalog of scripted replies, and the command that talks to it."""

import copy
import json
import os
import subprocess
from pathlib import Path

import pytest
from stub_server import Reply, failure, serving

BERGY = Path(os.environ["BERGY"]).resolve()
NAMESPACES = "/v1/namespaces"
TABLES = "/v1/namespaces/db/tables"
TABLE = f"{TABLES}/t"
TOKENS = "/v1/oauth/tokens"
SECRET = "hunter2/+="
NOW = {"Retry-After": "0"}


class Lake:
    """Bergy with a catalog `r`, whose server gives each route's replies in turn.

    The last one stays. A reply may be a function of the request, or the JSON for a 200.
    """

    def __init__(self, folder):
        self.folder = folder
        self.routes = {}
        self.environment = {"HOME": str(folder), "AWS_EC2_METADATA_DISABLED": "true"}
        self.configure()
        self.on("GET", NAMESPACES, {"namespaces": [["db"]]})
        self.on("GET", f"{NAMESPACES}/db", {"namespace": ["db"]})

    def attach(self, server):
        self.url, self.requests = server.url, server.requests

    def on(self, method, path, *replies):
        self.routes[method, path] = list(replies)

    def configure(self, **config):
        self.on("GET", "/v1/config", {"defaults": {}, "overrides": {}, **config})

    def answer(self, request):
        replies = self.routes.get((request.method, request.path), [failure(404, "NoSuchThing")])
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        reply = reply(request) if callable(reply) else reply
        return reply if isinstance(reply, Reply) else Reply(200, reply)

    def sent(self, method, path):
        return [each for each in self.requests if (each.method, each.path) == (method, path)]

    def start(self, sql, properties=None):
        settings = {"uri": self.url, **(properties or {})}
        options = [f"--conf=catalog.r.{key}={value}" for key, value in settings.items()]
        command = [BERGY, "sql", "--format=csv", *options, "-c", sql]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, text=True, **pipes)

    def rows(self, sql, properties=None):
        process = self.start(sql, properties)
        output, errors = process.communicate(timeout=120)
        assert process.returncode == 0, errors
        return output.splitlines()[1:]

    def error(self, sql, properties=None):
        process = self.start(sql, properties)
        errors = process.communicate(timeout=120)[1]
        assert process.returncode == 1, errors
        assert "hunter2" not in errors
        return errors

    def table(self, rows=1):
        """A real table, as the reply to loading it."""
        self.rows(f"CREATE TABLE local.db.t AS SELECT 7 AS id FROM range({rows})")
        (file,) = self.folder.rglob("*.metadata.json")
        return {"metadata-location": f"file://{file}", "metadata": json.loads(file.read_text())}

    def files(self):
        return set(self.folder.rglob("*.parquet")) | set(self.folder.rglob("*.avro"))


@pytest.fixture
def lake(tmp_path):
    lake = Lake(tmp_path)
    with serving(lake.answer) as server:
        lake.attach(server)
        yield lake


def after(table, commit, location="file:///next.metadata.json"):
    """The reply to a commit's JSON, from a server that stores snapshots, refs and properties."""
    metadata = copy.deepcopy(table["metadata"])
    for update in commit["updates"]:
        match update["action"]:
            case "add-snapshot":
                metadata["snapshots"].append(update["snapshot"])
                metadata["last-sequence-number"] = update["snapshot"]["sequence-number"]
            case "set-snapshot-ref":
                name = update["ref-name"]
                metadata["refs"][name] = {key: update[key] for key in ("snapshot-id", "type")}
                metadata["current-snapshot-id"] = metadata["refs"]["main"]["snapshot-id"]
            case "set-properties":
                metadata["properties"] |= update["updates"]
    return {"metadata-location": location, "metadata": metadata}


def committing(table):
    return lambda request: after(table, request.json)


def token(name, **more):
    return {"access_token": name, "token_type": "bearer", **more}


def logins(requests):
    return [request.headers["Authorization"] for request in requests]

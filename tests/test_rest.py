"""The REST client, against scripted replies. tests/interop has it against Java's server."""

import base64
import hashlib
import hmac
import json
import os
import re
import signal
import ssl
import subprocess
import threading
from pathlib import Path
from urllib.parse import parse_qsl, quote

import pytest
from stub_server import RESET, SILENCE, Reply, failure, serving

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


def token(name, **more):
    return {"access_token": name, "token_type": "bearer", **more}


def logins(requests):
    return [request.headers["Authorization"] for request in requests]


@pytest.mark.parametrize(
    ("overrides", "levels"), [({}, "a%1Fb"), ({"namespace-separator": "%2E"}, "a%2Eb")]
)
def test_paths_have_the_prefix_as_it_is_and_names_escaped(lake, overrides, levels):
    lake.configure(overrides={"prefix": "x/y", **overrides})
    lake.on("GET", f"/v1/x/y/namespaces/{levels}/tables/c%2Fd%20e", lake.table())
    assert lake.rows("SELECT * FROM r.a.b.`c/d e`") == ["7"]


def test_a_prefix_is_not_escaped_twice(lake):
    lake.configure(defaults={"prefix": "arn%3Aaws%3As3tables%2Fb"})
    lake.on("GET", "/v1/arn%3Aaws%3As3tables%2Fb/namespaces", {"namespaces": [["x"]]})
    assert lake.rows("SHOW NAMESPACES IN r", {"warehouse": "arn:aws:s3tables/b"}) == ["x"]
    assert lake.requests[0].query == {"warehouse": "arn:aws:s3tables/b"}


def test_overrides_beat_the_users_properties_which_beat_defaults(lake):
    lake.configure(
        defaults={"header.A": "default", "header.B": "default", "header.C": "default"},
        overrides={"header.C": "override"},
    )
    lake.rows("SHOW NAMESPACES IN r", {"header.B": "user", "header.C": "user"})
    headers = lake.requests[-1].headers
    assert [headers[name] for name in "ABC"] == ["default", "user", "override"]
    assert headers["X-Iceberg-Access-Delegation"] == "vended-credentials"


def page(names, **more):
    return {"identifiers": [{"namespace": ["db"], "name": name} for name in names], **more}


@pytest.mark.parametrize("end", [{}, {"next-page-token": None}])
def test_paging_goes_on_past_an_empty_page(lake, end):
    more = [{"next-page-token": token} for token in ("a&b", "c")]
    lake.on("GET", TABLES, page(["t1"], **more[0]), page([], **more[1]), page(["t2"], **end))
    shown = lake.rows("SHOW TABLES IN r.db", {"rest-page-size": 1})
    assert [row.split(",")[1] for row in shown] == ["t1", "t2"]
    assert [request.query for request in lake.sent("GET", TABLES)] == [
        {"pageSize": "1", "pageToken": token} for token in ("", "a&b", "c")
    ]


def test_pages_that_never_end_are_an_error(lake):
    lake.on("GET", TABLES, page(["t"], **{"next-page-token": "again"}))
    assert "circle" in lake.error("SHOW TABLES IN r.db")


def test_cascade_spares_what_a_flat_server_lists_as_children(lake):
    lake.on("GET", NAMESPACES, {"namespaces": [["db"], ["other"]]})
    lake.on("DELETE", f"{NAMESPACES}/db", Reply(204))
    lake.rows("DROP NAMESPACE r.db CASCADE")
    assert [each.path for each in lake.requests if "other" in each.path] == []
    assert len(lake.sent("DELETE", f"{NAMESPACES}/db")) == 1


@pytest.mark.parametrize("name", ["db.`..`", "`..`.t", "db.`../t`", "`a\x1fb`.t"])
def test_a_name_that_a_path_would_change_is_not_sent(lake, name):
    assert "cannot be named" in lake.error(f"CREATE TABLE r.{name} (id INT)")
    assert {request.method for request in lake.requests} == {"GET"}


def test_a_new_branch_asserts_an_explicit_null(lake):
    table = lake.table()
    lake.on("GET", TABLE, table)
    lake.on("POST", TABLE, table)
    lake.rows("ALTER TABLE r.db.t CREATE BRANCH b")
    (commit,) = lake.sent("POST", TABLE)
    assert commit.json["requirements"] == [
        {"type": "assert-table-uuid", "uuid": table["metadata"]["table-uuid"]},
        {"type": "assert-ref-snapshot-id", "ref": "b", "snapshot-id": None},
    ]


def test_an_endpoint_that_is_not_offered_is_not_called(lake):
    lake.configure(endpoints=["GET /v1/{prefix}/namespaces/{namespace}/tables/{table}"])
    lake.on("GET", TABLE, lake.table())
    before = lake.files()
    assert "does not offer POST" in lake.error("INSERT INTO r.db.t VALUES (1)")
    assert lake.sent("POST", TABLE) == []
    assert lake.files() == before


def test_a_server_that_cannot_stage_gets_a_plain_create(lake):
    table = lake.table()
    lake.configure(defaults={"table-default.owner": "us"})
    lake.on("POST", TABLES, lambda request: failure(400) if request.json["stage-create"] else table)
    assert "then INSERT" in lake.error("CREATE TABLE r.db.t AS SELECT 1 AS id")
    lake.on("GET", TABLE, failure(404), table)
    lake.rows("CREATE TABLE r.db.t (id INT) TBLPROPERTIES ('format-version' = '3')")
    created = lake.sent("POST", TABLES)[-1].json
    assert (created["stage-create"], created["properties"]["format-version"]) == (False, "3")
    assert "location" not in created
    assert created["properties"]["owner"] == "us"


def test_metadata_tables_need_no_nested_namespaces(lake):
    lake.on("GET", TABLE, lake.table())
    lake.on("GET", f"{NAMESPACES}/db%1Ft/tables/snapshots", failure(400))
    assert lake.rows("SELECT operation FROM r.db.t.snapshots") == ["append"]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Reply(404, b"<html>Not Found</html>"), "check uri and prefix"),
        (failure(404, "NotFoundException", "no such file"), "no such file"),
        (failure(403, "ForbiddenException", "not\nyours"), "403 (ForbiddenException): not yours"),
        (Reply(302, b"", {"Location": "/elsewhere"}), "answered 302"),
        (Reply(200, b'{"metadata": {"format-'), "cut short"),
        (Reply(200, {"metadata": []}), "not a JSON object"),
    ],
)
def test_a_bad_reply_is_not_taken_for_a_missing_table(lake, reply, said):
    lake.on("GET", TABLE, reply)
    assert said in lake.error("CREATE OR REPLACE TABLE r.db.t (id INT)")
    assert [request.path for request in lake.requests] == ["/v1/config", TABLE]


def test_planning_by_the_server_is_refused(lake):
    lake.on("GET", TABLE, lake.table() | {"config": {"scan-planning-mode": "server"}})
    assert "plan its scans" in lake.error("SELECT * FROM r.db.t")


@pytest.mark.parametrize("status", [401, 419])
def test_a_refused_token_is_replaced_once(lake, status):
    lake.on("POST", TOKENS, token("one"), token("two"), token("three"))
    lake.on("GET", NAMESPACES, failure(status), {"namespaces": [["db"]]}, failure(status))
    properties = {"credential": f"me:{SECRET}", "audience": "lake"}
    assert lake.rows("SHOW NAMESPACES IN r", properties) == ["db"]
    assert logins(lake.sent("GET", NAMESPACES)) == ["Bearer one", "Bearer two"]
    assert dict(parse_qsl(lake.requests[0].body.decode())) == {
        "grant_type": "client_credentials",
        "client_id": "me",
        "client_secret": SECRET,
        "scope": "catalog",
        "audience": "lake",
    }
    lake.on("POST", TOKENS, token("one"), token("two"), token("three"))
    assert str(status) in lake.error("SHOW NAMESPACES IN r", properties)
    assert len(lake.sent("GET", NAMESPACES)) == 4


def test_a_token_is_replaced_before_it_expires(lake):
    lake.on("POST", "/login", token("brief", expires_in=0), token("long", expires_in="3600"))
    properties = {"credential": SECRET, "oauth2-server-uri": f"{lake.url}/login"}
    lake.rows("SHOW NAMESPACES IN r; SHOW NAMESPACES IN r", properties)
    gets = [request for request in lake.requests if request.method == "GET"]
    assert logins(gets) == ["Bearer brief", "Bearer long", "Bearer long"]


def basic(user):
    return "Basic " + base64.b64encode(f"{user}:{SECRET}".encode()).decode()


@pytest.mark.parametrize(
    ("properties", "header"),
    [
        ({"token": SECRET}, f"Bearer {SECRET}"),
        ({"token": SECRET, "auth.type": "noop"}, None),
        ({"header.Authorization": f"Bearer {SECRET}"}, f"Bearer {SECRET}"),
        (
            {"auth.type": "basic", "auth.basic.username": "a", "auth.basic.password": SECRET},
            basic("a"),
        ),
        (
            {
                "rest.auth.type": "basic",
                "rest.auth.basic.username": "ab",
                "rest.auth.basic.password": SECRET,
            },
            basic("ab"),
        ),
    ],
)
def test_each_login_is_sent_and_never_shown(lake, properties, header):
    lake.on("GET", NAMESPACES, lambda request: failure(401, "No", f"bad {logins([request])}"))
    said = lake.error("SHOW NAMESPACES IN r", properties)
    assert logins(lake.requests) == [header, header]
    assert not header or header.split()[1] not in said


def test_pyicebergs_oauth2_manager(lake):
    lake.on("POST", "/login", token("one"))
    settings = {"client_id": "me", "client_secret": SECRET, "token_url": f"{lake.url}/login"}
    properties = {f"auth.oauth2.{key}": value for key, value in settings.items()}
    lake.rows("SHOW NAMESPACES IN r", {"auth.type": "oauth2", **properties})
    assert logins(lake.requests) == [basic("me"), "Bearer one", "Bearer one"]


def test_a_failed_login_shows_no_secret(lake):
    def refuse(request):
        return Reply(400, {"error": "invalid_client", "error_description": request.body.decode()})

    lake.on("POST", TOKENS, refuse)
    assert "invalid_client" in lake.error("SHOW NAMESPACES IN r", {"credential": f"me:{SECRET}"})


def test_a_tables_own_token_goes_with_its_commits(lake):
    table = lake.table()
    lake.on("GET", TABLE, table | {"config": {"token": "own"}})
    lake.on("POST", TABLE, failure(419), table)
    lake.rows("INSERT INTO r.db.t VALUES (1)", {"token": "general"})
    assert logins(lake.sent("POST", TABLE)) == ["Bearer own", "Bearer general"]


@pytest.mark.parametrize(
    ("properties", "said"),
    [
        ({"uri": "http://me:hunter2@127.0.0.1"}, "cannot hold a user or a password"),
        ({"type": "rest", "uri": "file:///hunter2"}, "must start with http"),
        ({"token": "hunter2\r\nX: y"}, "line break"),
        ({"header.a b": "c"}, "cannot name a header"),
        ({"rest.client.max-retries": "many"}, "whole number"),
        ({"auth.type": "google"}, "not supported"),
        ({"rest.sigv4-enabled": "yes"}, "true or false"),
        ({"rest.auth.type": "sigv4"}, "needs rest.signing-region"),
        ({"rest.auth.type": "sigv4", "client.region": "r"}, "needs keys"),
        ({"rest.auth.type": "sigv4", "client.region": "r", "client.role-arn": "a"}, "role-arn"),
    ],
)
def test_bad_properties_are_refused_before_any_request(lake, properties, said):
    assert said in lake.error("SHOW NAMESPACES IN r", properties)
    assert lake.requests == []


def aws_signature(request, secret):
    """As AWS checks it for any service but S3, where the path is escaped a second time."""
    scope, names = re.findall(
        r"Credential=\w+/(\S+), SignedHeaders=(\S+),", request.headers["Authorization"]
    )[0]
    digest = hashlib.sha256(request.body).hexdigest()
    assert request.headers["X-Amz-Content-Sha256"] == digest
    assert {"host", "x-amz-date", "x-amz-security-token"} <= set(names.split(";"))
    query = "&".join(f"{k}={quote(v, safe='')}" for k, v in sorted(request.query.items()))
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
    canonical = "\n".join([request.method, quote(request.path), query, headers, names, digest])
    text = ["AWS4-HMAC-SHA256", request.headers["X-Amz-Date"], scope]
    text.append(hashlib.sha256(canonical.encode()).hexdigest())
    key = f"AWS4{secret}".encode()
    for part in [*scope.split("/"), "\n".join(text)]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


@pytest.mark.parametrize("source", ["client.", "rest.", "environment", "file"])
def test_every_request_is_signed(lake, source):
    keys = {"access-key-id": "AKID", "secret-access-key": SECRET, "session-token": "hunter2/ticket"}
    properties = {"rest.signing-name": "s3tables", "rest.signing-region": "eu-west-1"}
    properties |= {"rest.auth.type": "sigv4"} if source == "rest." else {"rest.sigv4-enabled": True}
    variables = {"AWS_" + key.upper().replace("-", "_"): value for key, value in keys.items()}
    if source == "environment":
        lake.environment |= variables
    elif source == "file":
        (lake.folder / ".aws").mkdir()
        lines = [f"{name.lower()} = {value}" for name, value in variables.items()]
        (lake.folder / ".aws/credentials").write_text("\n".join(["[default]", *lines]))
    else:
        properties |= {source + key: value for key, value in keys.items()}
    properties |= {"warehouse": "arn:aws:s3tables:eu-west-1:1:bucket/b c", "token": "mine"}
    lake.configure(overrides={"prefix": "arn%3Aaws%2Fb"})
    tables = "/v1/arn%3Aaws%2Fb/namespaces/a%1Fb/tables"
    table = lake.table()
    lake.on("GET", tables, {"identifiers": [{"namespace": ["a", "b"], "name": "c é"}]})
    lake.on("GET", f"{tables}/c%20%C3%A9", table)
    lake.on("POST", f"{tables}/c%20%C3%A9", table)
    lake.on("DELETE", f"{tables}/c%20%C3%A9", lambda r: Reply(403, {"message": str(r.headers)}))

    said = lake.error("INSERT INTO r.a.b.`c é` VALUES (1); DROP TABLE r.a.b.`c é`", properties)
    assert "x-amz-security-token: ***" in said
    assert {request.method for request in lake.requests} == {"GET", "POST", "DELETE"}
    for request in lake.requests:
        signed = request.headers["Authorization"]
        assert re.search(r"Credential=AKID/\d{8}/eu-west-1/s3tables/aws4_request", signed)
        assert signed.endswith(f"Signature={aws_signature(request, SECRET)}"), request.target
        assert request.headers["Original-Authorization"] == "Bearer mine"


def certificate(folder, name, address):
    """Makes one that signs itself, and returns its file and its key's."""
    paths = folder / f"{name}.pem", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes"]
    command += ["-subj", f"/CN={name}", "-addext", f"subjectAltName={address}"]
    subprocess.run(
        [*command, "-out", paths[0], "-keyout", paths[1]], check=True, capture_output=True
    )
    return paths


def test_tls_is_verified_both_ways(tmp_path):
    lake = Lake(tmp_path)
    own = certificate(tmp_path, "server", "IP:127.0.0.1")
    misnamed = certificate(tmp_path, "other", "DNS:other.invalid")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*own)
    sql = "SHOW NAMESPACES IN r"
    with serving(lake.answer, tls) as server:
        lake.attach(server)
        assert "ssl.cabundle" in lake.error(sql, {"token": SECRET})
        assert "ssl.cabundle" in lake.error(sql, {"ssl.cabundle": misnamed[0]})
        assert lake.requests == []
        assert lake.rows(sql, {"ssl.cabundle": own[0]}) == ["db"]

        tls.load_cert_chain(*misnamed)
        assert "127.0.0.1'" in lake.error(sql, {"ssl.cabundle": misnamed[0]})
        assert lake.rows(sql, {"ssl.cabundle": "false"}) == ["db"]

        tls.verify_mode = ssl.CERT_REQUIRED
        tls.load_verify_locations(own[0])
        lax = {"ssl.cabundle": "false", "rest.client.max-retries": 0}
        lake.error(sql, lax)
        assert lake.rows(sql, lax | {"ssl.client.cert": own[0], "ssl.client.key": own[1]}) == ["db"]


def test_a_proxy_is_used(lake):
    lake.routes = {(method, lake.url + path): r for (method, path), r in lake.routes.items()}
    host, port = lake.url.removeprefix("http://").split(":")
    proxy = {"hostname": host, "port": port, "username": "me", "password": SECRET}
    properties = {f"rest.client.proxy.{key}": value for key, value in proxy.items()}
    assert lake.rows("SHOW NAMESPACES IN r", properties) == ["db"]
    assert lake.requests[0].headers["Proxy-Authorization"] == basic("me")


@pytest.mark.parametrize("fault", [failure(429), failure(500), failure(503), RESET])
def test_a_read_is_tried_again(lake, fault):
    lake.on("GET", "/v1/config", fault, {}, fault)
    assert lake.rows("SHOW NAMESPACES IN r") == ["db"]
    lake.requests.clear()
    lake.error("SHOW NAMESPACES IN r", {"rest.client.max-retries": 1})
    assert len(lake.requests) == 2


@pytest.mark.parametrize("fault", [failure(429), failure(503, headers=NOW)])
def test_a_commit_is_sent_again_if_the_server_says_so(lake, fault):
    table = lake.table()
    lake.on("GET", TABLE, table)
    lake.on("POST", TABLE, fault, table)
    lake.rows("INSERT INTO r.db.t VALUES (1)")
    first, second = lake.sent("POST", TABLE)
    assert first.body == second.body


@pytest.mark.parametrize(
    "replies",
    [
        *([failure(status)] for status in (408, 500, 502, 503, 504)),
        [RESET],
        [SILENCE],
        [Reply(200, b"{")],
        [failure(503, headers=NOW), failure(403)],
        [failure(503, headers=NOW), failure(409)],
    ],
)
def test_a_commit_in_doubt_is_not_repeated_and_keeps_its_files(lake, replies):
    lake.on("GET", TABLE, lake.table())
    lake.on("POST", TABLE, *replies)
    before = lake.files()
    patience = {"rest.client.socket-timeout-ms": 500} if replies[0] is SILENCE else {}
    assert "cannot tell whether" in lake.error("INSERT INTO r.db.t VALUES (1)", patience)
    assert len(lake.sent("POST", TABLE)) == len(replies)
    assert len(lake.files() - before) == 3


@pytest.mark.parametrize("status", [400, 401, 403, 429])
def test_a_refused_commit_leaves_no_file(lake, status):
    lake.on("GET", TABLE, lake.table())
    lake.on("POST", TABLE, failure(status, message="no way"))
    before = lake.files()
    assert "no way" in lake.error("INSERT INTO r.db.t VALUES (1)", {"rest.client.max-retries": 0})
    assert lake.files() == before


@pytest.mark.parametrize(
    ("method", "reply", "said", "left"),
    [
        ("GET", SILENCE, "interrupted", 0),
        ("POST", failure(429, headers={"Retry-After": "100"}), "interrupted", 0),
        ("POST", SILENCE, "cannot tell whether", 3),
    ],
)
def test_ctrl_c_ends_a_wait(lake, method, reply, said, left):
    lake.on("GET", TABLE, lake.table())
    before = lake.files()
    waiting = threading.Event()
    lake.on(method, TABLE, lambda _: waiting.set() or reply)
    process = lake.start("INSERT INTO r.db.t VALUES (1)")
    assert waiting.wait(60)
    process.send_signal(signal.SIGINT)
    assert said in process.communicate(timeout=60)[1]
    assert len(lake.files() - before) == left


def test_a_commit_to_a_table_that_has_gone_keeps_its_files(lake):
    """A first copy of the request may have landed before the table was renamed."""
    missing = failure(404, "NoSuchTableException")
    lake.on("GET", TABLE, lake.table())
    lake.on("POST", TABLE, lambda _: lake.on("GET", TABLE, missing) or missing)
    before = lake.files()
    assert "dropped or renamed" in lake.error("INSERT INTO r.db.t VALUES (1)")
    assert len(lake.files() - before) == 3


def test_a_purge_that_fails_is_not_called_done(lake):
    lake.on("GET", TABLES, {"identifiers": [{"namespace": ["db"], "name": "t"}]})
    lake.on("GET", TABLE, lake.table())
    lake.on("DELETE", TABLE, lambda _: lake.on("GET", TABLE, failure(404)) or failure(500))
    assert "its files may remain" in lake.error("DROP TABLE r.db.t PURGE")


def test_a_wrong_prefix_is_not_taken_for_an_empty_catalog(lake):
    assert "404" in lake.error("SHOW NAMESPACES IN r", {"prefix": "oops"})
    lake.on("GET", TABLES, failure(404, "UnsupportedOperationException"))
    assert "check uri and prefix" in lake.error("DROP TABLE IF EXISTS r.db.t")


def test_a_forbidden_table_does_not_stop_orphan_removal(lake):
    lake.on("GET", TABLE, lake.table())
    lake.on("GET", NAMESPACES, lambda r: {"namespaces": [] if "parent" in r.query else [["db"]]})
    lake.on("GET", TABLES, {"identifiers": [{"namespace": ["db"], "name": "u"}]})
    lake.on("GET", f"{TABLES}/u", failure(403))
    stray = lake.folder / "warehouse/local/db/t/data/stray"
    stray.touch()
    os.utime(stray, (0, 0))
    assert lake.rows("CALL r.system.remove_orphan_files('db.t')") == [f"file://{stray}"]

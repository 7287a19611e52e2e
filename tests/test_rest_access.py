"""How the REST client gets in: logins, signatures, TLS and proxies."""

import base64
import hashlib
import hmac
import re
import ssl
import subprocess
from urllib.parse import parse_qsl, quote

import pytest
from lake import NAMESPACES, SECRET, TABLE, TOKENS, Lake, committing, logins, token
from lake import lake as lake
from stub_server import Reply, failure, serving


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
    lake.on("POST", TABLE, failure(419), committing(table))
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
    lake.on("POST", f"{tables}/c%20%C3%A9", committing(table))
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

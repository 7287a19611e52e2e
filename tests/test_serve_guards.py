"""What `bergy serve` refuses: places outside its warehouse, strangers and bad requests."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest
from serving import (
    PATIENCE,
    TABLES,
    T,
    add_snapshot,
    change,
    column,
    definition,
    files,
    fill,
    identifier,
    members,
    run,
    schema,
    set_properties,
    update,
)
from serving import server as server
from serving import start as start


@pytest.mark.parametrize("name", ["..", ".", "a/b", "../../../x", "/x", "a+b c", "%2F", "é?#\n"])
def test_names_never_leave_the_warehouse(server, name):
    level = name.replace(".", "_")
    server.ok("POST", "namespaces", {"namespace": [level]})
    tables = f"namespaces/{quote(level, safe='')}/tables"
    created = server.ok("POST", tables, definition(name))
    folder = Path(created["metadata"]["location"][7:]).resolve(strict=True)
    assert folder.parent.parent == server.warehouse / "local"
    assert server.ok("GET", tables)["identifiers"] == [identifier(name, level)]
    assert server.ok("GET", f"{tables}/{quote(name, safe='')}") == created
    server.ok("DELETE", f"{tables}/{quote(name, safe='')}?purgeRequested=true")
    assert list(files(server.warehouse)) == [server.warehouse / "catalog.db"]


def test_names_that_cannot_be_stored(server):
    for name in ("", "a\0b", "x" * 300):
        server.refuses(400, "name", "POST", TABLES, definition(name))
    for name, text in {"%FF": "UTF-8", "%00": "NUL", "%2": "hex digits"}.items():
        server.refuses(400, text, "GET", f"{TABLES}/{name}")


def test_locations_are_confined_to_the_warehouse(server, tmp_path):
    metadata = fill(server)
    home, outside = server.warehouse, tmp_path / "wh2"
    outside.mkdir()
    (home / "out").symlink_to(outside)
    (home / "dangling").symlink_to(outside / "later")
    (home / "own").symlink_to(home / "catalog.db")
    (outside / "in").symlink_to(home / "local")
    within = ["", "/", "/.", "/../wh2", "/none/../out", "/out", "/out/x/y", "/dangling/x", "/own"]
    within += ["/catalog.db", "//catalog.db/x", "/./catalog.db-journal", "/catalog.db-wal/x", "/\0"]
    places = [f"file://{home}{path}" for path in within]
    places += [str(outside), f"file:{outside}/in", "relative", f"other:/{home}/x"]
    before = files(tmp_path / "wh")
    for place in places:
        report = members(snapshot_id=1, statistics_path=place, file_size_in_bytes=1)
        for path, body in [
            (TABLES, definition("u", location=place)),
            (TABLES, definition("u", location=place, stage_create=True)),
            (TABLES, definition("u", properties={"write.data.path": place})),
            ("namespaces", {"namespace": ["n"], "properties": {"location": place}}),
            ("namespaces/db/properties", {"updates": {"location": place}}),
            ("namespaces/db/register", members(name="u", metadata_location=place)),
            (T, change(update("set-location", location=place))),
            (T, change(set_properties({"write.metadata.path": place}))),
            (T, change(set_properties({"write.object-storage.path": place}))),
            (T, change(add_snapshot(metadata, manifest_list=place))),
            (T, change(update("set-statistics", statistics=report))),
            (T, change(update("set-partition-statistics", partition_statistics=report))),
        ]:
            server.refuses(403, "ForbiddenException", "POST", path, body)
    assert files(tmp_path / "wh") == before
    assert list(outside.iterdir()) == [outside / "in"]

    for edit in [
        {"location": str(outside)},
        {"properties": {"write.metadata.path": str(outside)}},
        {"metadata-log": [members(timestamp_ms=1, metadata_file=f"{home}/catalog.db")]},
    ]:
        (home / "edited.metadata.json").write_text(json.dumps(metadata | edit))
        body = members(name="u", metadata_location=f"{home}/edited.metadata.json")
        server.refuses(403, "ForbiddenException", "POST", "namespaces/db/register", body)
    server.ok("POST", "namespaces/db/properties", {"updates": {"location": f"file:{home}/any"}})
    assert server.create("u")["metadata"]["location"] == f"file://{home}/any/u"


def test_a_purge_deletes_nothing_if_a_file_is_outside(server, tmp_path):
    fill(server)
    data = server.warehouse / "local/db/t/data"
    data.rename(tmp_path / "moved")
    data.symlink_to(tmp_path / "moved")
    before = files(server.warehouse) | files(tmp_path / "moved")
    server.refuses(403, "not inside", "DELETE", f"{T}?purgeRequested=true")
    assert files(server.warehouse) | files(tmp_path / "moved") == before
    assert server.sql("SELECT sum(p) FROM db.t") == ["30"]


def test_a_table_that_sql_put_outside_is_left_alone(server, tmp_path):
    server.sql(f"CREATE TABLE db.t (id INT) LOCATION '{tmp_path}/outside'")
    before = files(tmp_path / "outside")
    server.refuses(403, "not inside", "GET", T)
    server.refuses(403, "not inside", "POST", T, change(set_properties({"a": "1"})))
    server.refuses(403, "not inside", "DELETE", f"{T}?purgeRequested=true")
    server.ok("DELETE", T)
    assert files(tmp_path / "outside") == before


def test_a_table_outside_stops_a_purge_only_if_it_may_share_files(server, tmp_path):
    fill(server)
    data = server.warehouse / "local/db/t/data"
    server.sql(f"CREATE TABLE db.apart LOCATION '{tmp_path}/apart' AS SELECT 1 AS n")
    server.sql(f"CALL system.snapshot('parquet.`{data}`', 'db.trial', '{tmp_path}/trial')")
    server.refuses(400, "nothing was deleted", "DELETE", f"{T}?purgeRequested=true")
    assert server.sql("SELECT sum(p) FROM db.trial") == ["30"]
    server.sql("DROP TABLE db.trial")
    server.ok("DELETE", f"{T}?purgeRequested=true")
    assert not list(data.rglob("*.parquet"))


def test_another_catalog_of_a_warehouse_behind_a_link(server, start, tmp_path):
    (tmp_path / "link").symlink_to(server.warehouse)
    other = start("--catalog", "lake", warehouse=tmp_path / "link")
    assert "warning: catalog lake is new" in other.log.read_text()
    assert other.ok("GET", "namespaces")["namespaces"] == []
    other.ok("POST", "namespaces", {"namespace": ["db"]})
    other.create()
    assert server.sql("SELECT count(*) FROM lake.db.t") == ["0"]


def test_read_only(server, start):
    metadata = fill(server)
    reader = start("--read-only")
    before = files(server.warehouse)
    assert reader.metadata() == metadata
    reader.ok("POST", f"{T}/metrics", {"report-type": "scan-report"})
    offered = reader.ok("GET", "config")["endpoints"]
    writes = set(server.ok("GET", "config")["endpoints"]) - set(offered)
    assert len(writes) == 14
    for endpoint in writes:
        method, path = endpoint.split(" /v1/{prefix}/")
        reader.refuses(
            403, "read-only", method, path.format(namespace="db", table="t", view="v"), {}
        )
    assert files(server.warehouse) == before


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_needs_a_token(start):
    def status(server):
        request = r"GET /v1/config HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer t\r\n\r\n"
        script = f"exec 3<>/dev/tcp/127.0.0.1/{server.port}; printf '{request}' >&3; cat <&3"
        command = ["/bin/bash", "-c", script]
        done = subprocess.run(command, user=65534, cwd="/", capture_output=True, timeout=PATIENCE)
        return int(done.stdout.split()[1])

    assert status(start()) == 403
    assert status(start(BERGY_TOKEN="t")) == 200


def test_a_client_with_a_socket_for_both_protocols_is_known_as_our_user(server):
    """Java's are of that kind."""
    try:
        client = socket.create_connection(("::ffff:127.0.0.1", server.port), PATIENCE)
    except OSError:
        pytest.skip("there is no IPv6")
    with client:
        client.sendall(b"GET /v1/config HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert client.recv(100).split()[1] == b"200"


@pytest.mark.parametrize("by_flag", [True, False], ids=["flag", "environment"])
def test_a_token_is_needed_and_never_logged(start, by_flag):
    token = "s3cret-0123456789"
    server = start("--token", token, BERGY_TOKEN="other") if by_flag else start(BERGY_TOKEN=token)
    for wrong in ("", "Bearer", token, f"Basic {token}", f"Bearer {token * 2}", "Bearer s3cret"):
        headers = {"Authorization": wrong}
        server.refuses(401, "NotAuthorizedException", "GET", "config", headers=headers)
    server.refuses(401, "token", "POST", f"namespaces?token={token}", {"namespace": ["db"]})
    headers = {"Authorization": f"bearer {token}", "Host": "catalog.test"}
    assert server.ok("GET", "namespaces", headers=headers)["namespaces"] == []
    assert "s3cret" not in server.log.read_text()
    assert not server.warehouse.exists()


def test_only_loopback_is_served_without_a_token(server):
    # The port is taken, so nothing would be bound even if the check were to fail.
    options = "serve", "--warehouse", server.warehouse, "--port", str(server.port)
    done = run(*options, "--host", "0.0.0.0")
    assert (done.returncode, done.stdout) == (2, "")
    assert "needs a token" in done.stderr
    for wrong in (("--token", ""), ("--token", "a b"), ("--host", "")):
        assert run(*options, *wrong).returncode == 2
    done = run(*options, "--host", "localhost")
    assert done.returncode == 1
    assert f"127.0.0.1:{server.port}: Address already in use" in done.stderr


def test_a_web_page_cannot_use_it(server):
    create = "POST", "namespaces", {"namespace": ["x"]}
    for headers in [
        {"Origin": "http://page.test"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "page.test"},
        {"Host": f"127.0.0.1.page.test:{server.port}"},
        {"Host": "localhost.page.test"},
        {"Host": "0.0.0.0"},
        {"Host": "[::]"},
    ]:
        for request in (create, ("GET", "namespaces"), ("OPTIONS", "namespaces")):
            server.refuses(403, "ForbiddenException", *request, headers=headers)
    for kind in ("", "text/plain", "text/plain; application/json", "multipart/form-data"):
        server.refuses(415, "application/json", *create, headers={"Content-Type": kind})
    for host in ("localhost:1", "[::1]:1", "127.0.0.1"):
        assert server.ok("GET", "namespaces", headers={"Host": host})["namespaces"] == [["db"]]
    server.ok(*create, headers={"Content-Type": "Application/JSON; charset=UTF-8"})


def test_bodies_are_limited_and_checked(server):
    def nested(depth):
        kind = "long"
        for number in range(depth):
            kind = members(type="list", element_id=number + 2, element=kind, element_required=False)
        return definition(schema=schema(column(1, "deep", kind)))

    big = json.dumps(definition()).encode() + b" " * (16 << 20)
    server.refuses(413, "16 MiB", "POST", TABLES, big)
    server.refuses(400, "nests deeper", "POST", TABLES, b"[" * 100_000)
    server.refuses(400, "nests deeper", "POST", TABLES, nested(197))
    for body in (b"", b"{", b"[]", b"{}", b'{"name": "\xff"}', b'{"name": 1e999}'):
        server.refuses(400, "BadRequestException", "POST", TABLES, body)
    server.refuses(414, "Too Long", "GET", "x" * 9000)
    assert server.ok("POST", TABLES, nested(196)) == server.ok("GET", T)


def test_requests_are_logged_one_to_a_line(server):
    server.send("GET", f"{TABLES}/a%0Ab")
    created, missing = (line.split(" ", 6) for line in server.log.read_text().splitlines()[1:])
    assert created[1:5] == ["127.0.0.1", "POST", "/v1/namespaces", "200"]
    assert missing[2:5] == ["GET", f"/v1/{TABLES}/a%0Ab", "404"]
    assert missing[6] == "table local.db.`a?b` does not exist"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda each: each.name)
def test_a_signal_lets_the_commit_under_way_finish(server, number):
    server.create()
    with (
        ThreadPoolExecutor(1) as pool,
        closing(sqlite3.connect(server.warehouse / "catalog.db")) as database,
    ):
        # The commit writes its metadata file, and then waits for this lock.
        database.execute("BEGIN IMMEDIATE")
        commit = pool.submit(server.commit, set_properties({"a": "1"}))
        while not commit.done() and len(list(server.warehouse.rglob("*.metadata.json"))) < 2:
            time.sleep(0.01)
        server.process.send_signal(number)
        with pytest.raises(ConnectionError):
            for _ in range(PATIENCE * 50):
                socket.create_connection(("127.0.0.1", server.port)).close()
                time.sleep(0.02)
        database.rollback()
        assert commit.result()["properties"]["a"] == "1"
    assert server.process.wait(PATIENCE) == 0
    assert server.sql("SHOW TBLPROPERTIES db.t ('a')") == ["a,1"]

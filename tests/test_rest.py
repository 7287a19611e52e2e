"""The REST client, against scripted replies. tests/interop has it against Java's server."""

import os
import signal
import threading

import pytest
from lake import NAMESPACES, NOW, TABLE, TABLES, committing
from lake import lake as lake
from stub_server import RESET, SILENCE, Reply, failure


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
    lake.on("POST", TABLE, committing(table))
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
    lake.on("POST", TABLE, fault, committing(table))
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
    lake.on("GET", NAMESPACES, lambda r: {"namespaces": [] if "parent" in r.query else [["db"]]})
    lake.on("GET", TABLES, {"identifiers": [{"namespace": ["db"], "name": "t"}]})
    lake.on("GET", TABLE, lake.table())
    lake.on("DELETE", TABLE, lambda _: lake.on("GET", TABLE, failure(404)) or failure(500))
    assert "its files may remain" in lake.error("DROP TABLE r.db.t PURGE")


def test_a_wrong_prefix_is_not_taken_for_an_empty_catalog(lake):
    assert "404" in lake.error("SHOW NAMESPACES IN r", {"prefix": "oops"})
    lake.on("GET", TABLES, failure(404, "UnsupportedOperationException"))
    assert "check uri and prefix" in lake.error("DROP TABLE IF EXISTS r.db.t")


def test_a_function_of_duckdbs_needs_no_right_to_read_the_namespace(lake):
    lake.on("GET", f"{NAMESPACES}/default", failure(403))
    assert lake.rows("SET CATALOG r; SELECT strftime(DATE '2026-03-01', '%Y')") == ["2026"]
    assert lake.sent("GET", f"{NAMESPACES}/default")
    assert "403" in lake.error("SET CATALOG r; SELECT mine(1)")


def test_a_forbidden_table_stops_orphan_removal(lake):
    lake.on("GET", TABLE, lake.table())
    lake.on("GET", NAMESPACES, lambda r: {"namespaces": [] if "parent" in r.query else [["db"]]})
    lake.on("GET", TABLES, {"identifiers": [{"namespace": ["db"], "name": "u"}]})
    lake.on("GET", f"{TABLES}/u", failure(403))
    stray = lake.folder / "warehouse/local/db/t/data/stray"
    stray.touch()
    os.utime(stray, (0, 0))
    assert "nothing was deleted" in lake.error("CALL r.system.remove_orphan_files('db.t')")
    assert stray.exists()


def test_views_are_sought_only_where_they_are_offered_and_no_table_is(lake):
    lake.on("GET", TABLE, lake.table())
    lake.on("GET", TABLES, {"identifiers": []})
    offered = {"view-endpoints-supported": "true"}
    assert lake.rows("SELECT count(*) FROM r.db.t, r.db.t.snapshots", offered) == ["1"]
    assert "does not exist" in lake.error("FROM r.db.v")
    assert "does not offer" in lake.error("CREATE VIEW r.db.v AS SELECT 1 id")
    assert lake.rows("SHOW VIEWS IN r.db") == []
    assert not [request for request in lake.requests if "views" in request.path]
    assert "does not exist" in lake.error("FROM r.db.v", offered)
    assert lake.sent("GET", "/v1/namespaces/db/views/v")

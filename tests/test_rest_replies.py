"""A REST catalog's reply counts only for what it proves."""

import copy
import json

import pytest
from lake import NAMESPACES, TABLE, TABLES, after, committing
from lake import lake as lake
from stub_server import Reply, failure

SPACE = f"{NAMESPACES}/db"
VIEWS = f"{SPACE}/views"
TRANSACTION = "/v1/transactions/commit"
WITH_VIEWS = {"view-endpoints-supported": "true"}
LISTED = {"identifiers": [{"namespace": ["db"], "name": "t"}]}
BOTH = "BEGIN; INSERT INTO r.db.t VALUES (1); INSERT INTO r.db.u VALUES (2); COMMIT"

UNKNOWN = {"Output": {"__type": "com.amazon.coral.service#UnknownOperationException"}}
PAGE = b"<html>Please log in</html>"
NO_PROOF = {
    "page": Reply(200, PAGE),
    "empty": Reply(200),
    "empty object": Reply(200, {}),
    "other object": Reply(200, {"status": "ok"}),
    "error": Reply(200, failure(409).body),
    "accepted": Reply(202),
    "redirect": Reply(303),
    "page of conflict": Reply(409, PAGE),
}

# A statement, and the request by which it makes its change.
CHANGES = {
    "append": ("INSERT INTO r.db.t VALUES (1)", "POST", TABLE),
    "transaction": (BOTH, "POST", TRANSACTION),
    "rename": ("ALTER TABLE r.db.t RENAME TO r.db.new", "POST", "/v1/tables/rename"),
    "purge": ("DROP TABLE r.db.t PURGE", "DELETE", TABLE),
    "register": ("CALL r.system.register_table('db.new', '{file}')", "POST", f"{SPACE}/register"),
    "new namespace": ("CREATE NAMESPACE IF NOT EXISTS r.new", "POST", NAMESPACES),
    "namespace": ("ALTER NAMESPACE r.db SET PROPERTIES ('a' = 'b')", "POST", f"{SPACE}/properties"),
    "drop namespace": ("DROP NAMESPACE r.db", "DELETE", SPACE),
    "new view": ("CREATE VIEW IF NOT EXISTS r.db.v AS SELECT 1 id", "POST", VIEWS),
}


@pytest.fixture
def table(lake):
    table = lake.table()
    lake.on("GET", TABLE, table)
    lake.on("GET", f"{TABLES}/u", table)
    lake.on("GET", TABLES, LISTED)
    lake.on("GET", NAMESPACES, lambda r: {"namespaces": [] if "parent" in r.query else [["db"]]})
    return table


def attempt(lake, table, change, reply):
    sql, method, path = CHANGES[change]
    lake.on(method, path, reply)
    said = lake.error(sql.format(file=table["metadata-location"]), WITH_VIEWS)
    assert lake.sent(method, path), said
    return said


@pytest.mark.parametrize("change", CHANGES)
def test_an_endpoint_that_glue_lacks_is_unsupported(lake, table, change):
    before = lake.files()
    assert "does not support that" in attempt(lake, table, change, UNKNOWN)
    assert lake.files() == before


@pytest.mark.parametrize("change", CHANGES)
def test_a_reply_that_proves_nothing_leaves_a_change_in_doubt(lake, table, change):
    for name, reply in NO_PROOF.items():
        before = lake.files()
        assert "may have been carried out" in attempt(lake, table, change, reply), name
        assert before <= lake.files()
        assert len(lake.files() - before) == {"append": 3, "transaction": 6}.get(change, 0)


def test_a_purge_deletes_nothing_unless_the_drop_is_proven(lake, table):
    before = lake.files()
    lake.on("DELETE", TABLE, failure(406), Reply(200))
    assert "may have been carried out" in lake.error("DROP TABLE r.db.t PURGE")
    assert lake.files() == before


@pytest.mark.parametrize(
    "sql", ["INSERT INTO r.db.t VALUES (1)", "ALTER TABLE r.db.t ADD COLUMN b INT", BOTH]
)
def test_a_success_that_the_table_belies_is_not_believed(lake, table, sql):
    lake.on("POST", TABLE, table)
    lake.on("POST", TRANSACTION, Reply(204))
    assert "reported success, but r.db.t does not have it" in lake.error(sql)


@pytest.mark.parametrize(
    ("sql", "action"),
    [
        ("INSERT INTO r.db.t VALUES (1)", "set-snapshot-ref"),
        ("ALTER TABLE r.db.t CREATE TAG audit", "set-snapshot-ref"),
        ("ALTER TABLE r.db.t SET TBLPROPERTIES ('gc.enabled' = 'false')", "set-properties"),
        ("ALTER TABLE r.db.t ADD COLUMN b INT", "set-current-schema"),
    ],
)
def test_an_update_that_the_server_passes_over_is_noticed(lake, table, sql, action):
    def partly(request):
        kept = [update for update in request.json["updates"] if update["action"] != action]
        return after(table, {"updates": kept})

    lake.on("POST", TABLE, partly)
    assert "reported success, but r.db.t does not have it" in lake.error(sql)
    lake.on("POST", TABLE, lambda request: lake.on("GET", TABLE, partly(request)) or failure(500))
    assert "cannot tell whether" in lake.error(sql)


def test_a_namespace_whose_properties_were_not_kept_is_reported(lake):
    sql = "CREATE NAMESPACE r.new WITH PROPERTIES ('a' = 'b')"
    bare = {"namespace": ["new"], "properties": None}
    lake.on("POST", NAMESPACES, bare)
    lake.on("GET", f"{NAMESPACES}/new", bare)
    assert "did not keep its properties" in lake.error(sql)
    lake.on("GET", f"{NAMESPACES}/new", bare | {"properties": {"a": "b"}})
    lake.rows(sql)


def test_a_class_of_storage_that_the_server_names_is_refused(lake, table):
    sql, custom = "INSERT INTO r.db.t VALUES (1)", {"io-impl": "org.example.SealedIO"}
    lake.on("POST", TABLE, committing(table))
    lake.on("GET", "/v1/config", {"overrides": custom, "idempotency-key-lifetime": "PT30M"})
    assert "SealedIO, which Bergy cannot run" in lake.error(sql)
    lake.configure()
    lake.on("GET", TABLE, table | {"config": custom})
    assert "SealedIO, which Bergy cannot run" in lake.error(sql)
    lake.rows(sql, {"io-impl": ""})


@pytest.mark.parametrize("body", [b"", b"{}\n", b"200 OK"])
@pytest.mark.parametrize("afterwards", [failure(404), failure(403)])
def test_200_does_for_204_in_a_drop(lake, table, body, afterwards):
    lake.on("DELETE", TABLE, lambda _: lake.on("GET", TABLE, afterwards) or Reply(200, body))
    lake.on("DELETE", SPACE, lambda _: lake.on("GET", SPACE, afterwards) or Reply(200, body))
    lake.rows("DROP TABLE r.db.t PURGE; DROP NAMESPACE r.db")
    assert [each.path for each in lake.requests if each.method == "DELETE"] == [TABLE, SPACE]


def test_200_does_for_204_in_a_transaction_and_a_rename(lake, table):
    def commit(request):
        for change in request.json["table-changes"]:
            lake.on("GET", f"{TABLES}/{change['identifier']['name']}", after(table, change))
        return Reply(200)

    def rename(_):
        lake.routes["GET", f"{TABLES}/new"] = lake.routes.pop(("GET", TABLE))
        return Reply(200)

    lake.on("POST", TRANSACTION, commit)
    lake.on("POST", "/v1/tables/rename", rename)
    sql = f"{BOTH}; ALTER TABLE r.db.t RENAME TO r.db.new; SELECT sum(id) FROM r.db.new"
    assert lake.rows(sql)[-1] == "8"


@pytest.mark.parametrize(
    ("path", "sql"),
    [
        ("/v1/config", "SHOW NAMESPACES IN r"),
        (NAMESPACES, "SHOW NAMESPACES IN r"),
        (SPACE, "DROP NAMESPACE IF EXISTS r.db"),
        (TABLES, "SHOW TABLES IN r.db"),
        (VIEWS, "SHOW VIEWS IN r.db"),
        (TABLE, "CREATE TABLE IF NOT EXISTS r.db.t (id INT)"),
    ],
)
def test_a_read_takes_no_other_message_for_an_empty_one(lake, path, sql):
    for reply, said in [
        (UNKNOWN, "does not support that"),
        (Reply(200, PAGE), "not a catalog's JSON"),
        ({"status": "ok"}, "has no"),
        (Reply(200, failure(404).body), "answered 200 (ServiceException)"),
        (Reply(204), "cut short"),
        (Reply(404, {"message": "no Route matched"}), "no route"),
        (Reply(404, {"error": {"code": 404, "message": "Method not found."}}), "no route"),
    ]:
        lake.on("GET", path, reply)
        assert said in lake.error(sql, WITH_VIEWS)


@pytest.mark.parametrize("page", [{}, {"identifiers": None, "next-page-token": None}])
def test_a_listing_may_leave_out_an_empty_list(lake, page):
    lake.on("GET", TABLES, page)
    assert lake.rows("SHOW TABLES IN r.db") == []


def logging(lake, reply, past):
    """`reply`, with the metadata `past` as the version before it."""
    file = lake.folder / "past.metadata.json"
    file.write_text(json.dumps(past))
    entry = {"timestamp-ms": past["last-updated-ms"], "metadata-file": f"file://{file}"}
    reply["metadata"]["metadata-log"] = [entry]
    return reply


@pytest.mark.parametrize("is_readable", [True, False])
def test_a_commit_that_came_twice_is_found_after_its_snapshot_has_expired(lake, table, is_readable):
    def twice(request):
        landed = after(table, request.json)["metadata"]
        head = landed["snapshots"][-1] | {"snapshot-id": 4, "parent-snapshot-id": 3}
        now = landed | {
            "snapshots": [head | {"sequence-number": 4}],
            "last-sequence-number": 4,
            "current-snapshot-id": 4,
            "refs": {"main": {"snapshot-id": 4, "type": "branch"}},
            "snapshot-log": [],
        }
        lake.on("GET", TABLE, logging(lake, {"metadata-location": "/4", "metadata": now}, landed))
        if not is_readable:
            (lake.folder / "past.metadata.json").write_text("{")
        return failure(409, "CommitFailedException")

    lake.on("POST", TABLE, twice, failure(400))
    before = lake.files()
    if is_readable:
        lake.rows("INSERT INTO r.db.t VALUES (1)")
    else:
        assert "cannot tell whether" in lake.error("INSERT INTO r.db.t VALUES (1)")
    assert sum(path.suffix == ".parquet" for path in lake.files() - before) == 1
    assert len(lake.sent("POST", TABLE)) == 1


def test_expiry_keeps_the_files_of_a_tag_that_the_server_dropped(lake, table):
    lake.rows("INSERT OVERWRITE local.db.t VALUES (8)")
    file = max(lake.folder.rglob("*.metadata.json"))
    metadata = json.loads(file.read_text())
    lake.on("GET", TABLE, {"metadata-location": f"file://{file}", "metadata": metadata})
    old, new = metadata["snapshots"]
    tagged = copy.deepcopy(metadata)
    tagged["refs"]["audit"] = {"snapshot-id": old["snapshot-id"], "type": "tag"}
    expired = metadata | {"snapshots": [new], "snapshot-log": []}
    lake.on("POST", TABLE, logging(lake, {"metadata-location": "/3", "metadata": expired}, tagged))
    before = lake.files()
    said = lake.error("CALL r.system.expire_snapshots('db.t', TIMESTAMP '2999-01-01')")
    assert "audit was made meanwhile" in said
    assert "past.metadata.json" in said
    assert lake.files() == before

"""The routes of `bergy serve` for views, and what Bergy makes of views that others stored."""

import gzip
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from serving import (
    TABLES,
    UUID,
    change,
    column,
    definition,
    files,
    identifier,
    members,
    run,
    schema,
    set_properties,
    update,
)
from serving import server as server
from serving import start as start

VIEWS = "namespaces/db/views"
V = f"{VIEWS}/v"


def version(number=1, schema_id=-1, space=("db",), catalog=None, **queries):
    texts = [members(type="sql", dialect=name, sql=sql) for name, sql in queries.items()]
    named = members(default_namespace=space, default_catalog=catalog, representations=texts)
    return members(version_id=number, schema_id=schema_id, timestamp_ms=1, summary={}) | named


def view(name="v", kind="long", stored=None, **more):
    stored = stored or version(spark="SELECT 1")
    columns = schema(column(0, "id", kind))
    return members(name=name, schema=columns, view_version=stored, properties={}) | members(**more)


def attempt(server, sql):
    return run("sql", "--warehouse", server.warehouse, "--format", "csv", "-c", sql)


def test_a_view_is_made_changed_renamed_and_dropped(server):
    created = server.ok("POST", VIEWS, view())
    assert server.ok("GET", V) == created
    assert created["metadata"]["location"] == f"file://{server.warehouse}/local/db/v"
    stored = Path(created["metadata-location"].removeprefix("file://")).read_bytes()
    assert json.loads(gzip.decompress(stored)) == created["metadata"]
    assert server.ok("GET", VIEWS)["identifiers"] == [identifier("v")]
    assert server.ok("GET", TABLES)["identifiers"] == []
    assert server.sql("SELECT id FROM db.v") == ["1"]

    added = update("add-view-version", view_version=version(2, 0, spark="SELECT 2"))
    updates = added, update("set-current-view-version", view_version_id=-1)
    same, other = (
        [members(type="assert-view-uuid", uuid=uuid)]
        for uuid in (created["metadata"]["view-uuid"], UUID)
    )
    server.refuses(409, "CommitFailedException", "POST", V, change(*updates, requirements=other))
    changed = server.ok("POST", V, change(*updates, requirements=same))["metadata"]
    assert [entry["version-id"] for entry in changed["version-log"]] == [1, 2]

    server.create("t")
    server.refuses(409, "AlreadyExistsException", "POST", VIEWS, view("t"))
    server.refuses(409, "a view is already named", "POST", TABLES, definition("v"))
    server.refuses(409, "NamespaceNotEmptyException", "DELETE", "namespaces/db")
    server.refuses(404, "NoSuchTableException", "DELETE", f"{TABLES}/v")
    server.refuses(404, "NoSuchViewException", "DELETE", f"{VIEWS}/t")
    server.refuses(404, "NoSuchNamespaceException", "POST", "namespaces/no/views", view())
    rename = members(source=identifier("v"), destination=identifier("w"))
    server.refuses(409, "exists", "POST", "views/rename", rename | {"destination": identifier("t")})
    server.ok("POST", "views/rename", rename)
    assert server.sql("SELECT id FROM db.w") == ["2"]
    server.ok("HEAD", f"{VIEWS}/w")
    server.ok("DELETE", f"{VIEWS}/w")
    assert server.send("HEAD", V) == (404, None)
    for request in [("GET", V), ("POST", V, change()), ("POST", "views/rename", rename)]:
        server.refuses(404, "NoSuchViewException", *request)
    again = members(name="v", metadata_location=created["metadata-location"])
    assert server.ok("POST", "namespaces/db/register-view", again) == created


def test_what_would_break_a_view_or_leave_the_warehouse_is_refused(server, tmp_path):
    created = server.ok("POST", VIEWS, view())
    outside = str(tmp_path / "outside")
    copy = server.warehouse / "copy.metadata.json"
    copy.write_text(json.dumps(created["metadata"] | {"location": outside}))
    before = files(tmp_path / "wh")
    elsewhere = {"write.metadata.path": outside}
    for path, body in [
        (VIEWS, view("x", location=outside)),
        (VIEWS, view("x", properties=elsewhere)),
        (V, change(update("set-location", location=outside))),
        (V, change(set_properties(elsewhere))),
        ("namespaces/db/register-view", members(name="x", metadata_location=outside)),
        ("namespaces/db/register-view", members(name="x", metadata_location=str(copy))),
    ]:
        server.refuses(403, "not inside the warehouse", "POST", path, body)
    twice = schema(column(1, "a"), column(1, "b"))
    for text, bad in [
        ("no version 7", update("set-current-view-version", view_version_id=7)),
        ("no schema 7", update("add-view-version", view_version=version(2, 7, spark="SELECT 2"))),
        ("needs a query", update("add-view-version", view_version=version(2, 0))),
        ("used twice", update("add-schema", schema=twice)),
        ("cannot change", update("assign-uuid", uuid=UUID)),
        ("must be 1", update("upgrade-format-version", format_version=2)),
        ("only for tables", update("remove-snapshot-ref", ref_name="main")),
        ("num-entries", set_properties({"version.history.num-entries": "0"})),
    ]:
        server.refuses(400, text, "POST", V, change(bad))
    server.refuses(400, "has no schema", "POST", VIEWS, {"name": "x"})
    assert files(tmp_path / "wh") == before and not Path(outside).exists()


def test_racing_changes_all_land(server):
    server.ok("POST", VIEWS, view())

    def set_one(key):
        if key < "e":
            return server.sql(f"ALTER VIEW db.v SET TBLPROPERTIES ('{key}' = '1')")
        return server.ok("POST", V, change(set_properties({key: "1"})))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(set_one, "abcdefgh"))
    assert server.metadata(V)["properties"] == dict.fromkeys("abcdefgh", "1")


def test_the_dialect_and_the_default_catalog_of_anothers_view(server):
    server.sql("CREATE TABLE far.away.t AS SELECT 5 id")
    for name, stored in {
        "both": version(trino="SELECT 1", Spark="SELECT 2"),
        "placed": version(catalog="far", space=["away"], spark="SELECT * FROM t"),
        "qualified": version(catalog="spark_catalog", spark="SELECT * FROM far.away.t"),
        "lost": version(catalog="spark_catalog", spark="SELECT * FROM t"),
        "two": version(spark="SELECT 1; DROP TABLE far.away.t"),
    }.items():
        server.ok("POST", VIEWS, view(name, stored=stored))
    assert server.sql("FROM db.both, db.placed, db.qualified") == ["2,5,5"]
    assert "catalog spark_catalog does not exist" in attempt(server, "FROM db.lost").stderr
    assert "more after the semicolon" in attempt(server, "FROM db.two").stderr
    replace = "CREATE OR REPLACE VIEW db.both AS SELECT 4 id"
    assert "lose its query in dialect trino" in attempt(server, replace).stderr


def test_a_view_in_another_dialect_runs_only_as_a_person_vouches_for_it(server):
    server.ok("POST", VIEWS, view("v", stored=version(trino="SELECT 3")))
    server.ok("POST", VIEWS, view("over", stored=version(spark="SELECT * FROM v")))
    for query in ("FROM db.over", "CREATE TABLE db.t AS FROM db.v", "FROM db.v"):
        refusal = attempt(server, query)
        assert (refusal.returncode, refusal.stdout) == (1, "")
        assert "is written for trino" in refusal.stderr
    shown = attempt(server, "SHOW CREATE TABLE db.v")
    assert "SELECT 3" in shown.stdout and "written for trino" in shown.stderr
    assert server.sql(refusal.stderr.partition("run ")[2].splitlines()[0] + "; FROM db.over") == [
        "3"
    ]

    added = update("add-view-version", view_version=version(2, 0, trino="SELECT 7 / 2"))
    server.ok("POST", V, change(added, update("set-current-view-version", view_version_id=-1)))
    assert "is written for trino" in attempt(server, "FROM db.v").stderr


def test_a_stored_view_may_keep_what_spark_refuses_only_for_its_place(server):
    query = "SELECT (SELECT max(r.id) + t.id FROM range(3) r) AS id FROM range(5, 6) t"
    server.ok("POST", VIEWS, view(stored=version(spark=query)))
    assert server.sql("FROM db.v") == ["7"]
    for refused in (query, f"CREATE VIEW db.w AS {query}", f"CREATE TEMP VIEW w AS {query}"):
        assert "column id of an outer query is not supported" in attempt(server, refused).stderr


def test_views_that_nest_or_multiply_are_refused(server):
    for i in range(1, 34):
        stored = version(spark=f"SELECT id FROM deep{i + 1}")
        server.ok("POST", VIEWS, view(f"deep{i}", stored=stored))
    assert "views nest deeper than 32" in attempt(server, "FROM db.deep1").stderr
    server.ok("POST", VIEWS, view("one"))
    server.ok(
        "POST", VIEWS, view("many", stored=version(spark=" UNION ALL ".join(["FROM one"] * 999)))
    )
    assert "more than 1000 times" in attempt(server, "FROM db.one, db.many").stderr


def test_a_filter_on_a_view_skips_files(server):
    plan = server.sql("""USE db; CREATE TABLE t PARTITIONED BY (id) AS SELECT id FROM range(5);
        CREATE VIEW v (n) AS SELECT id FROM t; EXPLAIN ANALYZE SELECT * FROM v WHERE n = 3""")
    assert "1 of 5 data files" in "".join(plan)


def test_orphan_removal_spares_a_view_in_the_tables_folder(server):
    server.sql("""USE db; CREATE VIEW v AS SELECT 1 id; ALTER VIEW v RENAME TO w;
        CREATE TABLE v AS SELECT 2 id""")
    folder = server.warehouse / "local/db/v"
    (folder / "metadata/00009-half.metadata.json").write_text("{")
    for path in folder.rglob("*"):
        os.utime(path, (0, 0))
    (removed,) = server.sql("CALL system.remove_orphan_files('db.v')")
    assert removed.endswith("half.metadata.json")
    assert server.sql("FROM db.w, db.v") == ["1,2"]

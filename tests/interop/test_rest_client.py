"""Bergy as a client of Java's REST catalog server."""

import json

import pytest
from java_rest import Reply
from pyiceberg.catalog.rest import RestCatalog


def test_pyiceberg_takes_turns_with_bergy(lakehouse):
    lakehouse.run("CREATE TABLE t PARTITIONED BY (bucket(2, id)) AS SELECT id FROM range(3)")
    peer = RestCatalog("java", uri=lakehouse.server.url).load_table(f"{lakehouse.space}.t")
    peer.append(peer.scan().to_arrow())
    lakehouse.run("UPDATE t SET id = 9 WHERE id = 1")
    assert sorted(peer.refresh().scan().to_arrow()["id"].to_pylist()) == [0, 0, 2, 2, 9, 9]


def test_a_layout_comes_back_to_an_earlier_one(lakehouse, version):
    """To Java, the id -1 does not mean a schema, spec or order that was there already."""
    definition = f"""t (a INT NOT NULL, b INT NOT NULL) PARTITIONED BY (a)
        TBLPROPERTIES ('format-version' = '{version}', 'identifier-fields' = '[b,a]')"""
    lakehouse.run(f"""
        CREATE TABLE {definition};
        REPLACE TABLE {definition};
        ALTER TABLE t RENAME COLUMN b TO c;
        ALTER TABLE t RENAME COLUMN c TO b;
        ALTER TABLE t WRITE ORDERED BY b;
        ALTER TABLE t WRITE UNORDERED;
        ALTER TABLE t WRITE ORDERED BY b;
        ALTER TABLE t DROP PARTITION FIELD a;
        ALTER TABLE t ADD PARTITION FIELD a;
        INSERT INTO t VALUES (1, 2)""")
    metadata = lakehouse.metadata("t")
    assert (metadata["current-schema-id"], metadata["default-sort-order-id"]) == (0, 1)
    assert metadata["default-spec-id"] == (2 if version == 1 else 0)
    assert lakehouse.run("SELECT * FROM t WHERE a = 1") == ["1,2"]


def test_history_and_maintenance(lakehouse, version):
    mode = "copy-on-write" if version == 1 else "merge-on-read"
    lakehouse.run(f"""
        CREATE TABLE t (id INT) TBLPROPERTIES ('format-version' = '{version}',
          'write.wap.enabled' = 'true', 'write.delete.mode' = '{mode}');
        INSERT INTO t VALUES (1), (2);
        ALTER TABLE t CREATE TAG first RETAIN 9 DAYS;
        ALTER TABLE t CREATE BRANCH b WITH SNAPSHOT RETENTION 1 SNAPSHOTS;
        INSERT INTO t.branch_b VALUES (3);
        CALL system.fast_forward('t', 'main', 'b');
        SET spark.wap.id = w;
        INSERT INTO t VALUES (4);
        RESET spark.wap.id;
        DELETE FROM t WHERE id = 2;
        CALL system.publish_changes('t', 'w')""")
    rows = "SELECT id FROM t ORDER BY id"
    assert lakehouse.run(rows) == ["1", "3", "4"]
    metadata = lakehouse.metadata("t")
    assert set(metadata["refs"]) == {"main", "first", "b"}
    assert metadata["refs"]["first"]["max-ref-age-ms"] == 9 * 86_400_000

    lakehouse.run("CALL system.set_current_snapshot('t', ref => 'first')")
    assert lakehouse.run(rows) == ["1", "2"]
    compact_deletes = "CALL system.rewrite_position_delete_files('t', map('rewrite-all', 'true'));"
    expire = "expire_snapshots('t', TIMESTAMP '2999-01-01', clean_expired_metadata => true)"
    lakehouse.run(f"""
        CALL system.set_current_snapshot('t', {metadata["current-snapshot-id"]});
        ALTER TABLE t DROP TAG first;
        ALTER TABLE t DROP BRANCH b;
        ALTER TABLE t ADD COLUMN v STRING;
        ALTER TABLE t ADD PARTITION FIELD truncate(10, id);
        {compact_deletes if version > 1 else ""}
        CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true'));
        INSERT INTO t VALUES (5, 'e');
        CALL system.rewrite_manifests('t');
        CALL system.{expire}""")
    metadata = lakehouse.metadata("t")
    assert [len(metadata[key]) for key in ("snapshots", "schemas", "partition-specs")] == [1, 1, 1]
    assert len([path for path in lakehouse.files() if path.suffix == ".parquet"]) == 2
    assert lakehouse.run("CALL system.remove_orphan_files('t')") == []
    assert lakehouse.run(rows) == ["1", "3", "4", "5"]
    lakehouse.run("DROP TABLE t PURGE")
    assert lakehouse.files() == set()


def test_listings_come_in_pages(lakehouse):
    lakehouse.properties["rest-page-size"] = 2
    names = ["a", "b c", "d+e", "f/g", "名"]
    lakehouse.run(";".join(f"CREATE TABLE `{name}` AS SELECT 1 AS id" for name in names))
    lakehouse.requests.clear()
    assert [row.split(",")[1] for row in lakehouse.run("SHOW TABLES")] == names
    assert sum(request.path.endswith("/tables") for request in lakehouse.requests) == 3


def editing_tables(edit):
    """For `choose_fault`: `edit` changes each reply that loads or stages a table."""

    def fault(forward):
        reply = forward()
        body = json.loads(reply.body or "{}")
        if "metadata" in body:
            edit(body)
        return Reply(reply.status, body if reply.body else b"")

    return lambda request: None if b'"updates"' in request.body else fault


def test_first_files_fit_the_ids_and_the_place_that_the_server_chose(lakehouse, tmp_path):
    def renumbered(value):
        if isinstance(value, list):
            return [renumbered(item) for item in value]
        if not isinstance(value, dict):
            return value
        ids = ("id", "element-id", "source-id", "last-column-id", "spec-id", "default-spec-id")
        return {k: v + 100 if k in ids else renumbered(v) for k, v in value.items()}

    def edit(reply):
        if "metadata-location" not in reply:
            reply["metadata"] = renumbered(reply["metadata"]) | {"location": f"{tmp_path}/chosen"}

    lakehouse.choose_fault = editing_tables(edit)
    lakehouse.run("CREATE TABLE t PARTITIONED BY (p) AS SELECT array(5) AS xs, 'x' AS p")
    peer = RestCatalog("java", uri=lakehouse.server.url).load_table(f"{lakehouse.space}.t")
    assert peer.schema().find_field("p").field_id == 102
    assert peer.scan("p = 'x'").to_arrow().to_pylist() == [{"xs": [5], "p": "x"}]
    assert len(list((tmp_path / "chosen/data/p=x").glob("*.parquet"))) == 1


@pytest.mark.parametrize("way", ["config", "storage-credentials"])
def test_vended_credentials_are_used_and_renewed(lakehouse, minio, tmp_path, way):
    bucket = minio.new_bucket()
    good = minio.temporary_credentials(f"{bucket}/t")
    wrong = minio.temporary_credentials(f"{bucket}/other")
    first = []  # given out before the good ones

    def vended():
        return [
            {"prefix": f"{bucket}/", "config": wrong},
            {"prefix": f"{bucket}/t/", "config": keys()},
        ]

    def keys():
        return first.pop() if first else good

    def edit(reply):
        reply["config"] = keys() if way == "config" else wrong
        if way == "storage-credentials":
            reply[way] = vended()

    def choose(request):
        if request.path.endswith("/credentials"):
            return lambda _: Reply(200, {"storage-credentials": vended()})
        if request.path == "/v1/config":
            return lambda forward: Reply(200, with_credentials_route(json.loads(forward().body)))
        return editing_tables(edit)(request)

    lakehouse.choose_fault = choose
    lakehouse.properties |= minio.address
    # The server reaches only local files.
    lakehouse.run(f"""
        CREATE TABLE t LOCATION '{bucket}/t' TBLPROPERTIES ('write.metadata.path' = '{tmp_path}')
          AS SELECT 1 AS id;
        INSERT INTO t VALUES (2)""")
    assert len(minio.list(f"{bucket}/t/data")) == 2

    first.append(wrong | {"s3.session-token-expires-at-ms": "1"})
    lakehouse.requests.clear()
    assert lakehouse.run("SELECT id FROM t ORDER BY id") == ["1", "2"]
    assert lakehouse.requests[-1].path.endswith("/t" if way == "config" else "/t/credentials")


def with_credentials_route(config):
    route = "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials"
    return config | {"endpoints": [*config["endpoints"], route]}

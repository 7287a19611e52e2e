"""bergy.Table."""

import datetime as dt
import uuid
from pathlib import Path

import bergy
import pyarrow as pa
import pytest
from running import files

pytestmark = pytest.mark.usefixtures("isolated")


@pytest.fixture
def db():
    return bergy.connect()


@pytest.fixture(params=["copy-on-write", "merge-on-read"])
def table(db, request):
    data = {"id": [1, 2, 3], "site": ["a", "a", "b"], "n": [10, 20, 30]}
    modes = {f"write.{verb}.mode": request.param for verb in ("delete", "merge")}
    return db.create_table("web.`odd name`", data, partition_by="site", properties=modes)


def contents(table, **options):
    return sorted(table.scan(**options).rows(), key=str)


def test_scan(db, table):
    assert table.name == "`local`.`web`.`odd name`"
    assert table.schema == pa.schema({"id": pa.int64(), "site": pa.string(), "n": pa.int64()})
    assert table.properties["format-version"] == "2"
    assert table.scan(["n", "id"], "site = ? -- one", ["b"]).rows() == [(30, 3)]
    db.sql("USE local.default")
    table.append([{"site": "c", "id": 4}])
    first, second = table.history().to_arrow().to_pylist()
    assert (first["operation"], second["parent_id"]) == ("append", first["snapshot_id"])
    assert contents(table)[3] == (4, "c", None)
    assert len(contents(table, version=first["snapshot_id"])) == 3
    assert len(contents(table, as_of=second["made_current_at"])) == 4
    by_path = db.table(str(Path("warehouse/local/web").glob("odd*").__next__()))
    assert contents(by_path) == contents(table)
    with pytest.raises(bergy.UnsupportedError):
        by_path.rewrite_manifests()
    table.rollback_to_snapshot(first["snapshot_id"])
    assert len(contents(table)) == 3


def test_a_table_takes_its_own_scan(table):
    table.append(table.scan(where="site = 'b'"))
    assert [row[0] for row in contents(table)] == [1, 2, 3, 3]


@pytest.mark.parametrize("mode", ["static", "dynamic"])
def test_overwrites_do_not_depend_on_the_sessions_mode(db, table, mode):
    db.sql(f"SET spark.sql.sources.partitionOverwriteMode = {mode}")
    table.overwrite_partitions({"id": [4], "site": ["a"]})
    assert contents(table) == [(3, "b", 30), (4, "a", None)]
    table.overwrite({"id": [5], "site": ["c"]})
    assert contents(table) == [(5, "c", None)]
    assert db.sql("SET spark.sql.sources.partitionOverwriteMode").rows()[0][1] == mode.upper()


def test_overwrite_where_is_one_commit(db, table):
    before = files()
    with pytest.raises(bergy.NotFoundError):
        table.overwrite({"other": [1]}, "id = 1")
    assert files() == before
    table.overwrite({"id": [4], "site": ["a"]}, "id < :n", {"n": 2})
    assert contents(table) == [(2, "a", 20), (3, "b", 30), (4, "a", None)]
    assert len([path for path in files() - before if path.name.endswith(".metadata.json")]) == 1
    assert len(table.history().rows()) == 2
    with db.transaction():
        table.overwrite({"id": [5]}, "id > 2")
    assert contents(table) == [(2, "a", 20), (5, None, None)]


def test_merge(table):
    result = table.merge(pa.table({"n": [11, 40], "ID": [1, 4]}).to_reader(), on="id")
    assert "1 row inserted, 1 updated" in result.messages[0]
    assert contents(table) == [(1, "a", 11), (2, "a", 20), (3, "b", 30), (4, None, 40)]
    table.merge({"id": [2, 5], "site": ["a", "a"], "n": [0, 0]}, ["id", "site"], insert=False)
    table.merge({"id": [3, 6]}, "id", update=False)
    assert [(row[0], row[2]) for row in contents(table)] == [
        *((1, 11), (2, 0), (3, 30), (4, 40), (6, None))
    ]
    with pytest.raises(bergy.InvalidError, match="more than one source row"):
        table.merge({"id": [1, 1]}, "id")


def test_a_registered_frame_is_a_merge_source(db, table):
    db.register("gone", {"id": [1, 3]})
    db.sql(f"MERGE INTO {table.name} t USING gone g ON t.id = g.id WHEN MATCHED THEN DELETE")
    assert contents(table) == [(2, "a", 20)]


def test_a_branch(db, table):
    db.sql(f"ALTER TABLE {table.name} CREATE BRANCH audit")
    audit = table.branch("audit")
    audit.delete("id = ?", [1])
    audit.append({"id": [4], "site": ["a"]})
    assert audit.rewrite_data_files(options={"rewrite-all": True})["added_data_files_count"] == 2
    assert [row[0] for row in contents(audit)] == [2, 3, 4]
    assert [row[0] for row in contents(table)] == [1, 2, 3]
    with pytest.raises(bergy.UnsupportedError, match="on a branch"):
        audit.expire_snapshots()


def test_maintenance(db):
    table = db.create_table("t", {"id": [0]})
    for number in range(1, 120):
        table.append({"id": [number]})
    assert "small-files" in [finding.kind for finding in table.advise()]
    assert table.maintain(dry_run=True)
    assert table.rewrite_manifests()["added_manifests_count"] == 1
    assert table.rewrite_data_files(where="id < 100")["rewritten_data_files_count"] == 100
    assert table.rewrite_position_delete_files()["rewritten_delete_files_count"] == 0
    later = dt.datetime.now(dt.UTC) + dt.timedelta(seconds=1)
    assert table.expire_snapshots(older_than=later)["deleted_data_files_count"] == 100
    assert table.remove_orphan_files(dry_run=True) == []
    assert table.maintain(keep_snapshots_for=dt.timedelta(days=30))
    assert table.check(deep=True) == []
    assert sorted(table.scan().rows()) == [(number,) for number in range(120)]

    ((path,),) = db.sql("SELECT file_path FROM t.files LIMIT 1").rows()
    Path(path.removeprefix("file://")).unlink()
    assert [(fault.kind, fault.file) for fault in table.check()] == [("missing", path)]
    with pytest.raises(bergy.InvalidError, match="no argument older"):
        table.expire_snapshots(older=later)


@pytest.mark.parametrize(
    ("kind", "other", "stored", "given"),
    [
        ("STRING", "'007'", "'7'", 7),
        ("BIGINT", 2**53 + 1, 2**53, float(2**53)),
        ("INT", 1, 2, 2),
        ("FLOAT", 1, 0.1, 0.1),
        ("DECIMAL(9, 2)", 1, 1.01, 1.006),
        ("DATE", "DATE '2026-03-02'", "DATE '2026-03-01'", dt.datetime(2026, 3, 1, 12)),
        ("UUID", "NULL", f"'{'0' * 8}{'-0000' * 3}-{'0' * 12}'", uuid.UUID(int=0)),
        ("TIME", "NULL", "'12:00:00'", "12:00:00"),
    ],
)
def test_a_merge_compares_keys_as_they_are_stored(db, kind, other, stored, given):
    db.sql(f"CREATE TABLE t (k {kind}, n INT); INSERT INTO t VALUES ({other}, 1), ({stored}, 2)")
    keys = [key for key, _ in db.sql("SELECT * FROM t ORDER BY n").rows()]
    db.table("t").merge({"k": [given], "n": [3]}, on="k")
    assert db.sql("SELECT * FROM t ORDER BY n").rows() == [(keys[0], 1), (keys[1], 3)]


@pytest.mark.parametrize("rows", ["", "INSERT INTO t VALUES (1)"], ids=["empty", "filled"])
@pytest.mark.parametrize("column", ["v TIMESTAMP", "v BIGINT NOT NULL", "v BIGINT, w INT NOT NULL"])
def test_rows_do_not_go_into_a_table_that_was_replaced_under_them(db, rows, column):
    db.sql(f"CREATE TABLE t (v BIGINT); {rows}")
    db.sql("BEGIN; INSERT INTO t VALUES (7), (NULL)")
    bergy.connect().sql(f"CREATE OR REPLACE TABLE t ({column})")
    with pytest.raises(bergy.ConflictError, match="changed column"):
        db.sql("COMMIT")
    assert db.table("t").scan().rows() == []


def test_rows_go_into_a_table_that_evolved_under_them(db):
    db.sql("CREATE TABLE t (v INT, old INT); BEGIN; INSERT INTO t VALUES (7, 8)")
    changes = ("ALTER COLUMN v TYPE BIGINT", "DROP COLUMN old", "ADD COLUMN s STRUCT<a: INT>")
    bergy.connect().sql(";".join(f"ALTER TABLE t {change}" for change in changes))
    db.sql("COMMIT")
    assert db.table("t").scan().rows() == [(7, None)]


def test_a_key_that_a_dict_lacks_is_a_column_left_out(db):
    db.sql(
        "CREATE TABLE t (id INT, big BIGINT, tier STRING DEFAULT '007', tags ARRAY<INT>) "
        "TBLPROPERTIES ('format-version' = '3')"
    )
    table, big = db.table("t"), 2**60 + 1
    table.append(
        [{"id": 1, "big": big, "tags": [1]}, {"id": 2, "Tier": 5}, {"id": 3, "Tier": None}]
    )
    assert contents(table) == [(1, big, "007", [1]), (2, None, "5", None), (3, None, None, None)]
    changes = [{"id": 1, "tier": None}, {"id": 2, "big": 1.0}, {"id": 4, "tags": [4]}]
    table.merge(changes, on="id")
    assert contents(table) == [
        (1, big, None, [1]),
        (2, 1, "5", None),
        (3, None, None, None),
        (4, None, "007", [4]),
    ]


def test_a_merge_keeps_a_struct_that_a_dict_lacks(db):
    table = db.create_table("t", [{"id": id, "s": {"a": 1, "b": 2}} for id in (1, 2)])
    table.merge([{"id": 1}, {"id": 2, "s": {"a": 3, "b": 4}}], on="id")
    assert contents(table) == [(1, {"a": 1, "b": 2}), (2, {"a": 3, "b": 4})]
    table.merge([{"id": 1}, {"id": 2, "s": {"b": 5, "a": 6}}], on="id")
    assert contents(table) == [(1, {"a": 1, "b": 2}), (2, {"a": 6, "b": 5})]


@pytest.mark.parametrize(
    "where", ["true) OR (true", "true); DROP TABLE t; SELECT (1", "1 = 1 LIMIT 0"]
)
def test_a_where_is_one_condition(db, where):
    table = db.create_table("t", {"id": [1]})
    for call in table.delete, lambda where: table.scan(where=where):
        with pytest.raises(bergy.InvalidError, match="syntax error"):
            call(where)
    assert contents(table) == [(1,)]


def test_an_error_points_into_a_where_only_if_its_cause_is_there(db):
    table = db.create_table("t", {"id": [1]})
    with pytest.raises(bergy.NotFoundError) as caught:
        table.scan(where="id = ? AND nope = 2", params=[12345])
    assert caught.value.offset == 11
    with pytest.raises(bergy.NotFoundError) as caught:
        table.scan(["nope"], where="id = ?", params=[12345])
    assert caught.value.offset is None


def test_a_column_may_be_named_like_a_variable(db):
    table = db.create_table("t", {"${k}": [1], "${x}": ["a"]})
    table.merge({"${k}": [1, 2], "${x}": ["b", "c"]}, on="${k}")
    assert contents(table, columns=["${x}"]) == [("b",), ("c",)]
    with pytest.raises(bergy.UnsupportedError, match="variables"):
        db.sql("DROP TABLE IF EXISTS `${name}`")

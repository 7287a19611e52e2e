"""Bergy reads and appends to tables that the peers made."""

import pyarrow as pa
import pytest
from engines import assert_finds, by_id
from pyiceberg.transforms import BucketTransform
from samples import COLUMNS, PRIMITIVES, sample, schema

MERGE_ON_READ = {"write.delete.mode": "merge-on-read", "write.update.mode": "merge-on-read"}


def test_spark_table(bergy, spark, table, version):
    names = [name for name in COLUMNS if name not in ("tm", "u", "fx")]  # not in Spark's DDL
    spark.create(table, schema(names), "days(ts), bucket(4, l), truncate(2, s), d9", version)
    rows = sample(names)
    spark.append(table, rows)
    assert bergy.read(table) == by_id(rows)
    assert_finds(bergy, table, rows, [name for name in names if name in PRIMITIVES])

    more = sample(names, first_id=10)
    bergy.append(table, more)
    assert spark.read(table) == by_id(rows + more)
    assert_finds(spark, table, rows + more, ["ts", "l", "s", "d9"])


def test_pyiceberg_table(bergy, pyiceberg, table):
    columns = pa.schema({"id": pa.int64(), "s": pa.string(), "tm": pa.time64("us")})
    created = pyiceberg.catalog.create_table(table.removeprefix("local."), columns)
    created.update_spec().add_field("s", BucketTransform(4)).commit()
    rows, more = sample(["s", "tm"]), sample(["s", "tm"], first_id=10)
    pyiceberg.append(table, rows)
    bergy.append(table, more)
    assert bergy.read(table) == pyiceberg.read(table) == by_id(rows + more)


@pytest.mark.parametrize(("version", "delete_format"), [(2, "PARQUET"), (3, "PUFFIN")])
def test_merge_on_read_deletes(bergy, spark, table, version, delete_format):
    spark.create(table, "id BIGINT, p BIGINT, s STRING", "p", version, MERGE_ON_READ)
    spark.run(f"INSERT INTO {table} SELECT id, id % 2, 'spark' FROM range(5000)")
    bergy.append(table, [{"id": n, "p": n % 2, "s": "bergy"} for n in range(5000, 5010)])
    spark.run(
        f"DELETE FROM {table} WHERE id % 3 = 0",
        f"DELETE FROM {table} WHERE id BETWEEN 2000 AND 4200",
        f"UPDATE {table} SET s = 'updated' WHERE id IN (1, 5002)",
    )
    formats = spark.query(f"SELECT DISTINCT file_format FROM {table}.delete_files")
    assert formats == [{"file_format": delete_format}]
    positions = f"SELECT id, s, _file, _pos, _spec_id, _partition FROM {table} ORDER BY id"
    assert bergy.query(positions) == spark.query(positions)

    # A later commit keeps the deletes, and they do not reach its rows.
    bergy.append(table, [{"id": 0, "p": 0, "s": "back"}])
    ids = [0, *(n for n in range(5010) if n % 3 and not 2000 <= n <= 4200)]
    assert [row["id"] for row in spark.read(table)] == ids
    assert bergy.read(table) == spark.read(table)


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
@pytest.mark.parametrize("version", [2, 3], ids=["upgraded", "v3"])
def test_row_lineage(bergy, spark, table, version, mode):
    def rows(*ids):
        return [{"id": n, "p": n % 2, "s": "new"} for n in ids]

    bergy.create(table, "id INT, p INT, s STRING", "p", version, {"write.update.mode": mode})
    bergy.append(table, rows(0, 1, 2))
    bergy.run(f"ALTER TABLE {table} SET TBLPROPERTIES ('format-version' = '3')")
    bergy.append(table, rows(3, 4))
    spark.append(table, rows(5, 6))
    lineage = f"SELECT id, _row_id, _last_updated_sequence_number FROM {table} ORDER BY id"
    before = bergy.query(lineage)
    spark.run(f"UPDATE {table} SET s = 'updated' WHERE id = 2")
    bergy.append(table, rows(7, 8))

    after = bergy.query(lineage)
    assert after == spark.query(lineage)
    row_ids = [row["_row_id"] for row in after]
    assert row_ids[:7] == [row["_row_id"] for row in before]
    assert len(set(row_ids) - {None}) == 9


def test_a_field_of_a_null_struct_is_null(bergy, spark, table):
    spark.create(table, "id INT, s STRUCT<d: DOUBLE, i: INT>")
    spark.append(table, [{"id": 1, "s": None}, {"id": 2, "s": {"d": 1.0, "i": 1}}])
    for field in ("s.d", "s.i"):
        assert bergy.query(f"SELECT id FROM {table} WHERE {field} IS NULL") == [{"id": 1}]


def test_spark_bloom_filters_hide_no_row(bergy, spark, table):
    names = [name for name in PRIMITIVES if name not in ("tm", "u", "fx")]
    blooms = {f"write.parquet.bloom-filter-enabled.column.{name}": "true" for name in names}
    spark.create(table, schema(names), properties=blooms)
    rows = sample(names)
    spark.append(table, rows)
    assert_finds(bergy, table, rows, names)


def test_files_that_spark_imported(bergy, spark, table, tmp_path):
    """In the old layout, with INT96, two-level lists, no field ids and no partition column."""
    columns = (
        "id INT, ts TIMESTAMP, d DECIMAL(9,2), l ARRAY<STRUCT<x: INT>>, m MAP<INT, INT>, p INT"
    )
    source = f"spark_catalog.default.{table.split('.')[-1]}"
    spark.run(
        "SET spark.sql.parquet.writeLegacyFormat = true",
        f"CREATE TABLE {source} ({columns}) USING parquet PARTITIONED BY (p) LOCATION '{tmp_path}'",
        f"INSERT INTO {source} VALUES (1, TIMESTAMP '3000-01-01', -5, array(named_struct('x', 1)),"
        " map(1, 2), 7), (2, TIMESTAMP '1969-12-31 23:59:59.5', 5, array(), map(), 7),"
        " (3, NULL, NULL, NULL, NULL, 8)",
        "RESET spark.sql.parquet.writeLegacyFormat",
    )
    spark.create(table, columns, "p")
    spark.run(f"CALL local.system.add_files('{table}', '{source}')")
    for test in ("true", "ts < TIMESTAMP '1970-01-01'", "d < 0", "d > 0", "p = 8"):
        rows = bergy.query(f"SELECT * FROM {table} WHERE {test} ORDER BY id")
        assert rows
        assert rows == spark.query(f"SELECT * FROM {source} WHERE {test} ORDER BY id")

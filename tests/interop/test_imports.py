"""Spark reads what Bergy imported, moved and computed."""

import csv
import json
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from engines import assert_finds, by_id

MERGE_ON_READ = {"write.delete.mode": "merge-on-read"}


def local(location):
    return Path(location.removeprefix("file:"))


def call(engine, procedure, *arguments):
    listed = ", ".join(f"'{argument}'" for argument in arguments)
    return engine.query(f"CALL local.system.{procedure}({listed})")[0]


def test_sparks_own_folder(bergy, spark, table, tmp_path):
    """INT96, old lists and maps, Hive's escapes, and checksum and marker files."""
    source = spark.session.sql("""
        SELECT id, CAST(id - 2.5 AS DECIMAL(9, 2)) AS price, repeat(chr(230 + id), 20) AS s,
          make_timestamp(1969 + id * 300, 12, 31, 0, 0, 0) AS at, array(id, NULL) AS l,
          map('k', id) AS m, if(id = 1, NULL, named_struct('v', id)) AS r,
          array('a/b=c', 'a+b 100%', NULL)[id % 3] AS p, CAST(id % 2 AS INT) AS n
        FROM range(5)""")
    spark.session.conf.set("spark.sql.parquet.writeLegacyFormat", "true")
    source.write.partitionBy("p", "n").parquet(str(tmp_path / "source"))
    spark.session.conf.unset("spark.sql.parquet.writeLegacyFormat")
    folder = f"`parquet`.`{tmp_path}/source`"
    assert call(bergy, "snapshot", folder, table) == {"imported_files_count": 5}

    rows = spark.read(folder)
    assert bergy.read(table) == spark.read(table) == rows
    for engine in (bergy, spark):
        assert_finds(engine, table, rows, ["price", "s", "p"])

    # Spark's own import records the same metrics, and INT96 has none.
    spark.run(f"CREATE TABLE {table}_spark USING iceberg PARTITIONED BY (p, n) AS "
              f"SELECT * FROM {table} LIMIT 0")  # fmt: skip
    call(spark, "add_files", f"{table}_spark", folder)
    columns = ", ".join(f"readable_metrics.`{name}`" for name in ("id", "price", "s", "r.v"))
    files = f"SELECT partition, record_count, file_size_in_bytes, {columns} FROM %s.files "
    files += "ORDER BY readable_metrics.id.lower_bound"
    assert spark.query(files % table) == spark.query(files % f"{table}_spark")


def test_arrows_files_with_narrower_types(bergy, peer, table, tmp_path):
    rows = [
        {"id": 1, "d": 3.0, "price": Decimal("-5.00"), "day": date(1969, 12, 31), "at": None},
        {"id": 2, "d": float("nan"), "price": Decimal("1.28"), "day": None, "at": None},
        {"id": 3, "d": None, "price": None, "day": date(2026, 1, 1), "at": None},
    ]
    rows[0]["at"] = datetime(2026, 1, 1, tzinfo=UTC)
    types = [pa.int16(), pa.float32(), pa.decimal128(5, 2), pa.date32(), pa.timestamp("us", "UTC")]
    stored = pa.Table.from_pylist(rows, pa.schema(zip(rows[0], types, strict=True)))
    pq.write_table(stored[:2], tmp_path / "a.parquet", row_group_size=1)
    pq.write_table(stored[2:].rename_columns({"day": "DAY"}), tmp_path / "b.parquet")
    bergy.create(table, "id BIGINT, d DOUBLE, price DECIMAL(12, 2), day DATE, at TIMESTAMP")
    call(bergy, "add_files", table, f"parquet.`{tmp_path}`")
    assert peer.read(table) == by_id(rows)
    assert_finds(peer, table, by_id(rows), ["id", "price"])


def test_spark_keeps_an_imported_nan(bergy, spark, table, tmp_path):
    pq.write_table(pa.table({"id": [1, 2], "d": [3.0, float("nan")]}), tmp_path / "a.parquet")
    call(bergy, "snapshot", f"parquet.`{tmp_path}`", table)
    spark.run(f"DELETE FROM {table} WHERE d < 4")
    assert bergy.read(table) == [{"id": 2, "d": "NaN"}]


def test_milliseconds_are_refused_since_spark_misreads_them(bergy, spark, table, tmp_path):
    moments = pa.array([datetime(2026, 1, 1, tzinfo=UTC)], pa.timestamp("ms", "UTC"))
    pq.write_table(pa.table({"id": [1], "at": moments}), tmp_path / "a.parquet")
    bergy.create(table, "id BIGINT, at TIMESTAMP")
    with pytest.raises(AssertionError, match="a time in milliseconds"):
        call(bergy, "add_files", table, f"parquet.`{tmp_path}`")
    call(spark, "add_files", table, f"parquet.`{tmp_path}`")
    assert bergy.read(table)[0]["at"] == "2026-01-01 00:00:00"
    assert spark.read(table)[0]["at"].startswith("1970-01-21")


def copy_plan(result):
    lines = local(result["file_list_location"]).read_text().splitlines()
    return {local(target): local(source) for source, target in csv.reader(lines)}


def copy(plan):
    for target, source in plan.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def test_moving_sparks_table(bergy, spark, table, version, tmp_path):
    """Spark makes the first copy, and Bergy brings it up to date and makes a whole one."""
    old = f"file:{tmp_path}/old"
    mode = "merge-on-read" if version > 1 else "copy-on-write"
    spark.run(
        f"CREATE TABLE {table} (id BIGINT, p INT) USING iceberg PARTITIONED BY (p) LOCATION '{old}'"
        f" TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = '{mode}')"
    )
    spark.append(table, [{"id": n, "p": n % 2} for n in range(8)])
    spark.run(f"DELETE FROM {table} WHERE id IN (1, 2)")
    whole, stepwise = (f"file://{tmp_path}/{name}" for name in ("whole", "in_two_steps"))
    first = call(spark, "rewrite_table_path", table, old, stepwise)
    copy(copy_plan(first))
    spark.run(f"DELETE FROM {table} WHERE id = 3")
    bergy.append(table, [{"id": 8, "p": 0}])

    second = call(bergy, "rewrite_table_path", table, old, stepwise, first["latest_version"])
    copy(copy_plan(second))
    ours, sparks = (call(e, "rewrite_table_path", table, old, whole) for e in (bergy, spark))
    assert copy_plan(ours).keys() == copy_plan(sparks).keys()
    assert ours["latest_version"] == sparks["latest_version"]
    copy(copy_plan(ours))
    rows = spark.read(table)
    assert [row["id"] for row in rows] == [0, 4, 5, 6, 7, 8]
    spark.run(f"DROP TABLE {table}")
    shutil.rmtree(local(old))

    for number, folder in enumerate((whole, stepwise)):
        moved = f"{table}_{number}"
        call(bergy, "register_table", moved, f"{folder}/metadata/{ours['latest_version']}")
        assert spark.read(moved) == bergy.read(moved) == rows
    for file in bergy.query(f"SELECT file_path, file_size_in_bytes FROM {moved}.files"):
        assert local(file["file_path"]).stat().st_size == file["file_size_in_bytes"]


def sketches(engine, table):
    """The figures in the footer of the statistics file that the engine writes."""
    file = local(call(engine, "compute_table_stats", table)["statistics_file"]).read_bytes()
    size = int.from_bytes(file[-12:-8], "little")
    blobs = json.loads(file[-12 - size : -12])["blobs"]
    return [(blob["type"], blob["fields"], blob["properties"]) for blob in blobs]


def test_table_statistics(bergy, spark, table):
    bergy.run(
        f"CREATE TABLE {table} AS SELECT id, string(id % 7) s, id % 3 - 1.5 price, array(id) items,"
        " timestamp_seconds(id % 5) at, nullif(id % 2, 1) / 2 d FROM range(100)"
    )
    ours = sketches(bergy, table)
    assert len(spark.read(table)) == 100
    assert ours == sketches(spark, table)


def test_each_plans_by_the_counts_of_the_other(bergy, spark, table):
    for name in (table, f"{table}_twin"):
        bergy.run(f"CREATE TABLE {name} AS SELECT 'k' || id % 8 AS k FROM range(4000)")
    bergy.run(f"ANALYZE TABLE {table} COMPUTE STATISTICS")
    spark.run("SET spark.sql.cbo.enabled = true")
    try:
        plan = spark.query(f"EXPLAIN COST SELECT * FROM {table} WHERE k = 'k1'")[0]["plan"]
        assert "rowCount=500" in plan
    finally:
        spark.run("RESET spark.sql.cbo.enabled")

    explain = f"EXPLAIN SELECT * FROM {table}_twin WHERE k = 'k1'"
    assert "rows: about 500)" not in bergy.query(explain)[0]["plan"]
    call(spark, "compute_table_stats", f"{table}_twin")
    assert "rows: about 500)" in bergy.query(explain)[0]["plan"]


def statistics(engine, table):
    return pq.read_table(local(call(engine, "compute_partition_stats", table).popitem()[1]))


@pytest.mark.parametrize("version", [2, 3], ids="v{}".format)
def test_partition_statistics(bergy, spark, table, version):
    columns = "id BIGINT, s STRING, price DECIMAL(9, 2), at TIMESTAMP, flag BOOLEAN, d DOUBLE"
    bergy.create(table, columns, "s, price, days(at), flag, d", version, MERGE_ON_READ)
    insert = (
        f"INSERT INTO {table} SELECT id, array('b', NULL, 'é')[id % 3], id % 3 - 1.5, "
        "TIMESTAMP '1969-12-31', id % 3 = 0, 0.5 FROM range(9)"
    )
    bergy.run(
        insert,
        f"DELETE FROM {table} WHERE id = 1",
        f"ALTER TABLE {table} DROP PARTITION FIELD price",
        f"ALTER TABLE {table} ADD PARTITION FIELD bucket(2, id)",
        insert,
        f"DELETE FROM {table} WHERE s = 'b'",
    )
    twin = f"{table}_twin"
    latest = f"SELECT max(file) AS file FROM {table}.metadata_log_entries"
    call(bergy, "register_table", twin, bergy.query(latest)[0]["file"])
    ours, sparks = statistics(bergy, table), statistics(spark, twin)
    assert ours.schema.equals(sparks.schema)
    assert ours.num_rows > 3
    assert ours.to_pylist() == sparks.to_pylist()

    # Spark builds the next file on either one, to the same effect.
    spark.run(insert, insert.replace(table, twin))
    ours, sparks = (statistics(spark, name).select(range(9)) for name in (table, twin))
    assert sorted(map(repr, ours.to_pylist())) == sorted(map(repr, sparks.to_pylist()))

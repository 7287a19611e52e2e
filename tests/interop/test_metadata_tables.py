"""On one table, Bergy's metadata tables have Spark's columns and values."""

import pytest
from samples import sample, schema

NAMES = ["i", "d", "d9", "dt", "ts", "s", "bin", "st", "ls", "mp"]
# Name: the columns that tell its rows apart.
METADATA_TABLES = {
    "snapshots": ["snapshot_id"],
    "history": ["made_current_at", "snapshot_id"],
    "refs": ["name"],
    "metadata_log_entries": ["file"],
    "manifests": ["path"],
    "partitions": ["partition"],
    "files": ["file_path", "content_offset"],
    "data_files": ["file_path"],
    "delete_files": ["file_path", "content_offset"],
    "entries": ["data_file"],
    "position_deletes": ["file_path", "pos"],
    "all_files": ["file_path", "content_offset"],
    "all_data_files": ["file_path"],
    "all_delete_files": ["file_path", "content_offset"],
    "all_entries": ["data_file", "status"],
    "all_manifests": ["path", "reference_snapshot_id"],
}


def sorted_rows(engine, table, name):
    rows = engine.query(f"SELECT * FROM {table}.{name}")
    return sorted(rows, key=lambda row: [str(row.get(key)) for key in METADATA_TABLES[name]])


@pytest.mark.parametrize("spec", ["", "truncate(1, s), days(ts), i"], ids=["flat", "partitioned"])
def test_metadata_tables(bergy, spark, table, version, spec):
    mode = "merge-on-read" if version > 1 else "copy-on-write"
    bergy.create(table, schema(NAMES), spec, version, {"write.delete.mode": mode})
    bergy.append(table, sample(NAMES))
    spark.append(table, sample(NAMES, first_id=10))
    spark.run(
        f"DELETE FROM {table} WHERE id % 10 = 1",
        f"ALTER TABLE {table} CREATE TAG kept RETAIN 7 DAYS",
        f"ALTER TABLE {table} CREATE BRANCH side WITH SNAPSHOT RETENTION 2 SNAPSHOTS",
    )
    [main] = spark.query(f"SELECT snapshot_id FROM {table}.refs WHERE name = 'main'")
    bergy.append(table, sample(NAMES, first_id=20))
    bergy.run(f"CALL local.system.rollback_to_snapshot('{table}', {main['snapshot_id']})")

    for name in METADATA_TABLES:
        ours, theirs = sorted_rows(bergy, table, name), sorted_rows(spark, table, name)
        assert theirs or (version == 1 and "delete" in name), name
        assert [list(row) for row in ours] == [list(row) for row in theirs], name
        assert ours == theirs, name

"""Each engine maintains tables that the other wrote, and both read the same rows afterwards."""

import os
from pathlib import Path

import pytest
from bergy import connect

MERGE_ON_READ = {f"write.{kind}.mode": "merge-on-read" for kind in ("delete", "update", "merge")}
FAR_FUTURE = "TIMESTAMP '2100-01-01 00:00:00'"
ALL = "'rewrite-all', 'true'"


def call(engine, procedure, table, more=""):
    name = table.removeprefix("local.")
    return engine.query(f"CALL local.system.{procedure}(table => '{name}'{more})")


def files_of(warehouse, table):
    """Without the checksums that Hadoop keeps beside each file."""
    folder = Path(warehouse, *table.split("."))
    return {path for path in folder.rglob("*") if path.is_file() and path.suffix != ".crc"}


def write_history(engine, table, version):
    properties = {**MERGE_ON_READ, "write.delete.granularity": "partition"} if version > 1 else {}
    engine.create(table, "id BIGINT, p BIGINT, s STRING", "p", version, properties)
    engine.run(
        *(f"INSERT INTO {table} SELECT id, id % 2, 'x' FROM range({n}, {n + 50})" for n in (0, 50)),
        f"ALTER TABLE {table} CREATE TAG early",
        f"DELETE FROM {table} WHERE id % 7 = 0",
        f"UPDATE {table} SET s = 'y' WHERE id % 5 = 0",
        f"ALTER TABLE {table} ADD PARTITION FIELD bucket(2, id)",
        f"INSERT INTO {table} SELECT id, id % 2, 'z' FROM range(100, 120)",
    )


@pytest.mark.parametrize("bergy_maintains", [True, False], ids=["by-bergy", "by-spark"])
def test_rows_survive_every_procedure(bergy, spark, warehouse, table, version, bergy_maintains):
    keeper, writer = (bergy, spark) if bergy_maintains else (spark, bergy)
    write_history(writer, table, version)
    lineage = ", _row_id, _last_updated_sequence_number" if version == 3 else ""
    query = f"SELECT *{lineage} FROM {table} ORDER BY id"
    rows = writer.query(query)
    assert len(rows) == 105
    steps = [
        ("rewrite_manifests", ", spec_id => 0"),
        ("rewrite_position_delete_files", f", options => map({ALL})"),
        ("rewrite_data_files", f", options => map({ALL}), where => 'p = 0'"),
        ("rewrite_data_files", f", sort_order => 'zorder(id, s)', options => map({ALL})"),
        ("expire_snapshots", f", older_than => {FAR_FUTURE}"),
    ]
    for procedure, arguments in steps:
        call(keeper, procedure, table, arguments)
        assert bergy.query(query) == spark.query(query) == rows, procedure
    assert len(writer.query(f"SELECT * FROM {table} VERSION AS OF 'early'")) == 100
    assert len(writer.query(f"SELECT * FROM {table}.snapshots")) == 2

    # The other engine agrees that expiry left nothing over, and the keeper finds a stray file.
    files = files_of(warehouse, table)
    stray = next(iter(files)).with_name("stray.parquet")
    stray.touch()
    for path in [*files, stray]:
        os.utime(path, (0, 0))
    for engine, more in [(writer, ", dry_run => true"), (keeper, "")]:
        found = call(engine, "remove_orphan_files", table, more)
        assert [Path(row["orphan_file_location"]).name for row in found] == [stray.name]
    assert files_of(warehouse, table) == files
    writer.run(f"DELETE FROM {table} WHERE id = 1")
    assert keeper.query(query) == rows[1:]


@pytest.mark.parametrize("update_mode", ["copy-on-write", "merge-on-read"])
def test_a_transaction_commits_past_sparks_rewrites(
    bergy, spark, warehouse, table, version, update_mode
):
    write_history(bergy, table, version)
    if version > 1:
        bergy.run(f"ALTER TABLE {table} SET TBLPROPERTIES ('write.update.mode' = '{update_mode}')")
    query = f"SELECT *{', _row_id' if version == 3 else ''} FROM {table} ORDER BY id"
    with connect(warehouse) as db, db.transaction():
        db.sql(f"UPDATE {table} SET s = uuid() WHERE id % 9 = 1")
        db.sql(f"DELETE FROM {table} WHERE id % 4 = 2")
        shown = db.sql(query).rows()
        call(spark, "rewrite_position_delete_files", table, f", options => map({ALL})")
        call(spark, "rewrite_data_files", table, f", sort_order => 's', options => map({ALL})")
    assert [tuple(row.values()) for row in spark.query(query)] == shown
    assert bergy.query(query) == spark.query(query)


def test_results_are_sparks(bergy, spark, table):
    """On twin tables. Sizes differ, and Spark counts only vectors among removed delete files."""
    own = ("bytes", "removed_delete", "deleted_manifest_files")
    steps = [
        ("rewrite_position_delete_files", ""),
        ("rewrite_position_delete_files", ", options => map('min-input-files', '2')"),
        ("rewrite_data_files", ""),
        ("rewrite_data_files", ", options => map('min-input-files', '2'), where => 'p = 1'"),
        ("rewrite_manifests", ", spec_id => 0"),
        ("expire_snapshots", f", older_than => {FAR_FUTURE}, retain_last => 1"),
    ]
    results = []
    for engine, twin in [(bergy, table + "a"), (spark, table + "b")]:
        write_history(bergy, twin, 2)
        found = [call(engine, name, twin, more)[0] for name, more in steps]
        results.append(
            [[(k, any(o in k for o in own) or v) for k, v in row.items()] for row in found]
        )
    for ours, sparks in zip(*results, strict=True):
        assert ours == sparks


def test_spark_reads_converted_position_deletes(bergy, spark, table):
    write_history(spark, table, 2)
    rows = spark.read(table)
    bergy.run(f"ALTER TABLE {table} SET TBLPROPERTIES ('format-version' = '3')")
    call(bergy, "rewrite_position_delete_files", table)
    formats = spark.query(f"SELECT DISTINCT file_format FROM {table}.delete_files")
    assert formats == [{"file_format": "PUFFIN"}]
    assert spark.read(table) == rows


@pytest.mark.parametrize("version", [2, 3], ids="v{}".format)
def test_sparks_deletes_are_carried_over(bergy, spark, table, version):
    bergy.create(table, "id BIGINT, s STRING", version=version, properties=MERGE_ON_READ)
    bergy.run(f"INSERT INTO {table} SELECT id, 'x' FROM range(1000)")
    # Bergy loads the table, and then waits on its standard input for an argument.
    options = f"map({ALL}, 'min-input-files', (SELECT string(min(n)) FROM read_csv('/dev/stdin')))"
    order = f"(SELECT 'id DESC' FROM {table} LIMIT 1)"
    with bergy.start(
        f"SELECT 1; CALL local.system.rewrite_data_files('{table}', 'sort', {order}, {options})"
    ) as compaction:
        compaction.stdout.readline()
        spark.run(
            f"DELETE FROM {table} WHERE id % 3 = 0", f"UPDATE {table} SET s = 'y' WHERE id = 1"
        )
        compaction.communicate("n\n2\n")
    assert compaction.returncode == 0
    rows = [{"id": n, "s": "y" if n == 1 else "x"} for n in range(1000) if n % 3]
    assert spark.read(table) == bergy.read(table) == rows
    carried = f"SELECT summary['added-position-deletes'] AS n FROM {table}.snapshots"
    assert spark.query(carried + " WHERE operation = 'replace'") == [{"n": "335"}]
    spark.run(f"DELETE FROM {table} WHERE id = 2")
    assert spark.read(table) == bergy.read(table) == rows[:1] + rows[2:]


@pytest.mark.parametrize("bergy_stages", [True, False], ids=["by-bergy", "by-spark"])
def test_one_stages_and_the_other_publishes(bergy, spark, table, bergy_stages):
    stager, publisher = (bergy, spark) if bergy_stages else (spark, bergy)
    stager.create(table, "id INT", version=3, properties={"write.wap.enabled": "true"})
    stager.run(
        f"INSERT INTO {table} VALUES (1), (2)",
        f"ALTER TABLE {table} CREATE BRANCH b RETAIN 2 DAYS WITH SNAPSHOT RETENTION 3 SNAPSHOTS",
        f"UPDATE {table}.branch_b SET id = 3 WHERE id = 2",
        "SET spark.wap.id = w",
        f"INSERT INTO {table} VALUES (4)",
        "RESET spark.wap.id",
    )
    assert [row["id"] for row in publisher.read(table)] == [1, 2]
    call(publisher, "fast_forward", table, ", branch => 'main', to => 'b'")
    call(publisher, "publish_changes", table, ", wap_id => 'w'")
    for query in [
        f"SELECT id, _row_id FROM {table} ORDER BY id",
        f"SELECT * FROM {table}.refs ORDER BY name",
        f"CALL local.system.ancestors_of('{table}')",
    ]:
        assert bergy.query(query) == spark.query(query)
    assert [row["id"] for row in stager.read(table)] == [1, 3, 4]

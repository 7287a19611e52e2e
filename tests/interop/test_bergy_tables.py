"""The peers read, filter and append to tables that Bergy made, and Bergy reads the result."""

import pytest
from engines import assert_finds, by_id
from samples import COLUMNS, PRIMITIVES, sample, schema, supported

TRUNCATED = ["i", "l", "d9", "d18", "d38", "s", "bin"]
TEMPORAL = ["dt", "ts", "ntz"]
# Name: (its SQL, every column that it applies to).
TRANSFORMS = {
    "identity": ("{}", list(PRIMITIVES)),
    "bucket": ("bucket(1000, {})", [*TRUNCATED, *TEMPORAL, "tm", "u", "fx"]),
    "truncate": ("truncate(2, {})", TRUNCATED),
    "year": ("years({})", TEMPORAL),
    "month": ("months({})", TEMPORAL),
    "day": ("days({})", TEMPORAL),
    "hour": ("hours({})", ["ts", "ntz"]),
}
each_transform = pytest.mark.parametrize("transform", TRANSFORMS)
# PyIceberg reads v3 but does not write it.
each_writer = pytest.mark.parametrize(
    ("peer", "version"),
    [("spark", 1), ("spark", 2), ("spark", 3), ("pyiceberg", 1), ("pyiceberg", 2)],
    indirect=["peer"],
)


def make_table(bergy, table, version, names, transform=None):
    """Writes the sample in two commits, so that there are manifests and files to prune."""
    spec = ", ".join(map(TRANSFORMS[transform][0].format, names)) if transform else ""
    bergy.create(table, schema(names), spec, version)
    rows = sample(names)
    bergy.append(table, rows[:2])
    bergy.append(table, rows[2:])
    return rows


def test_peer_reads_every_type(bergy, peer, table, version):
    rows = make_table(bergy, table, version, supported(COLUMNS, peer))
    assert peer.read(table) == by_id(rows)
    assert_finds(peer, table, rows, supported(PRIMITIVES, peer))


@each_writer
def test_peer_appends_every_type(bergy, peer, table, version):
    names = supported(COLUMNS, peer)
    rows, more = make_table(bergy, table, version, names), sample(names, first_id=10)
    peer.append(table, more)
    assert bergy.read(table) == by_id(rows + more)
    assert_finds(bergy, table, rows + more, supported(PRIMITIVES, peer))


@each_transform
def test_peer_reads_every_transform(bergy, peer, table, version, transform):
    names = supported(TRANSFORMS[transform][1], peer)
    names = [n for n in names if (transform, COLUMNS[n][0]) not in peer.unreadable_partitions]
    rows = make_table(bergy, table, version, names, transform)
    assert peer.read(table) == by_id(rows)
    assert_finds(peer, table, rows, names)


@each_transform
@each_writer
def test_peer_appends_to_the_same_partitions(bergy, peer, table, version, transform):
    names = supported(TRANSFORMS[transform][1], peer)
    names = [n for n in names if (transform, COLUMNS[n][0]) not in peer.unwritable_partitions]
    rows, more = make_table(bergy, table, version, names, transform), sample(names, first_id=10)
    partitions = f"SELECT record_count FROM {table}.partitions ORDER BY record_count"
    before = [row["record_count"] for row in bergy.query(partitions)]
    peer.append(table, more)
    assert [row["record_count"] for row in bergy.query(partitions)] == [2 * n for n in before]
    assert bergy.read(table) == by_id(rows + more)
    assert_finds(bergy, table, rows + more, names)


def test_metrics_equal_those_that_spark_writes(bergy, spark, table):
    names = supported(COLUMNS, spark)
    bergy.create(table, schema(names))
    bergy.append(table, sample(names))
    spark.append(table, sample(names))
    metrics = "value_counts, null_value_counts, nan_value_counts, lower_bounds, upper_bounds"
    first, second = spark.query(f"SELECT {metrics} FROM {table}.files")
    assert first == second


def test_overwrite_rollback_and_time_travel(bergy, spark, pyiceberg, table, version):
    old, new = [{"id": 1, "p": "a"}, {"id": 2, "p": "b"}], [{"id": 3, "p": "b"}]
    bergy.create(table, "id INT, p STRING", "p", version)
    bergy.append(table, old)
    first = pyiceberg.load(table).current_snapshot().snapshot_id
    bergy.run(f"INSERT OVERWRITE {table} PARTITION (p = 'b') VALUES (3)")
    assert spark.read(table) == pyiceberg.read(table) == old[:1] + new
    assert spark.read(f"{table} VERSION AS OF {first}") == old

    bergy.run(f"CALL local.system.rollback_to_snapshot('{table}', {first})")
    assert spark.read(table) == pyiceberg.read(table) == old


def test_catalog_changes(bergy, spark, pyiceberg):
    bergy.run(
        "CREATE NAMESPACE local.shop",
        "CREATE TABLE local.shop.a USING iceberg AS SELECT 1 AS id",
        "CREATE TABLE local.shop.b (id INT) USING iceberg",
        "ALTER TABLE local.shop.a RENAME TO shop.c",
        "DROP TABLE local.shop.b",
    )
    assert {"namespace": "shop"} in spark.query("SHOW NAMESPACES IN local")
    assert pyiceberg.catalog.list_tables("shop") == [("shop", "c")]
    assert spark.read("local.shop.c") == [{"id": 1}]

    spark.run("CREATE TABLE local.shop.d (id INT) USING iceberg")
    listed = bergy.query("SHOW TABLES IN local.shop")
    assert [row["tableName"] for row in listed] == ["c", "d"]
    assert listed == spark.query("SHOW TABLES IN local.shop")

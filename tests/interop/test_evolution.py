"""The peers follow Bergy's changes to a table's schema, partitioning and order."""

from datetime import UTC, datetime
from decimal import Decimal

from engines import assert_finds, by_id


def alter(engine, table, *changes):
    engine.run(*(f"ALTER TABLE {table} {change}" for change in changes))


def test_schema_evolution(bergy, spark, pyiceberg, table, version):
    columns = "id INT, n INT, f FLOAT, m DECIMAL(5,2), v STRING, s STRUCT<a: INT, b: STRING>"
    bergy.create(table, columns, version=version)
    bergy.run(f"INSERT INTO {table} VALUES (1, -1, 1.5, -5, 'old', named_struct('a', 7, 'b', 'x'))")
    alter(
        bergy,
        table,
        "ALTER COLUMN n TYPE BIGINT",
        "ALTER COLUMN f TYPE DOUBLE",
        "ALTER COLUMN m TYPE DECIMAL(20,2)",
        "RENAME COLUMN m TO money",
        "DROP COLUMN v",
        "ADD COLUMN v STRING AFTER id",
        "RENAME COLUMN s.a TO z",
        "DROP COLUMN s.b",
        "ADD COLUMN s.c STRING",
        "ALTER COLUMN s FIRST",
    )
    names = ["s", "id", "v", "n", "f", "money"]
    old = dict(zip(names, [{"z": 7, "c": None}, 1, None, -1, 1.5, Decimal("-5.00")], strict=True))
    new = dict(zip(names, [{"z": 8, "c": "y"}, 2, "new", 2**40, 0.1, Decimal("0.01")], strict=True))
    bergy.append(table, [new])
    for engine in (spark, pyiceberg):
        rows = engine.read(table)
        assert rows == by_id([old, new])
        assert list(rows[0]) == names
        assert_finds(engine, table, [old, new], ["v", "n", "f", "money"])


def test_partition_evolution(bergy, spark, pyiceberg, table, version):
    """In v1 a dropped field stays in the spec, with the void transform."""
    rows = [
        {"id": n, "p": "ab"[n % 2], "ts": datetime(2026, 1, 1 + n % 3, n, tzinfo=UTC)}
        for n in range(10)
    ]
    bergy.create(table, "id INT, p STRING, ts TIMESTAMP", "p, days(ts)", version)
    bergy.append(table, rows[:2])
    alter(bergy, table, "ADD PARTITION FIELD bucket(4, id)")
    bergy.append(table, rows[2:4])
    alter(bergy, table, "DROP PARTITION FIELD p")
    bergy.append(table, rows[4:6])
    alter(bergy, table, "REPLACE PARTITION FIELD days(ts) WITH hours(ts)")
    bergy.append(table, rows[6:8])
    spark.append(table, rows[8:])
    for engine in (bergy, spark, pyiceberg):
        assert engine.read(table) == by_id(rows)
        assert_finds(engine, table, rows, ["id", "p", "ts"])

    placement = f"SELECT id, _spec_id, _partition FROM {table} ORDER BY id"
    placed = spark.query(placement)
    assert [row["_spec_id"] for row in placed] == [0, 0, 1, 1, 2, 2, 3, 3, 3, 3]
    assert bergy.query(placement) == placed


def test_same_statements_make_the_same_table(bergy, spark, pyiceberg, table, version):
    columns = "id INT NOT NULL COMMENT 'key', s STRUCT<a: ARRAY<INT>>, m MAP<INT, DATE>, p STRING"
    tables = {bergy: table, spark: f"{table}_spark"}
    for engine, name in tables.items():
        engine.create(name, columns, "bucket(8, id), p", version)
        alter(
            engine,
            name,
            "ADD COLUMN ts TIMESTAMP",
            "ADD PARTITION FIELD days(ts)",
            "DROP PARTITION FIELD p",
            "ADD PARTITION FIELD truncate(2, p)",
            "WRITE ORDERED BY ts DESC, id",
            "SET IDENTIFIER FIELDS id",
        )
    ours, theirs = (pyiceberg.load(name) for name in tables.values())
    assert ours.schema().model_dump() == theirs.schema().model_dump()
    assert ours.specs() == theirs.specs()
    assert ours.sort_order() == theirs.sort_order()
    assert ours.properties | {"owner": ""} == theirs.properties | {"owner": ""}

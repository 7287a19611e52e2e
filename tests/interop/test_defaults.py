"""Column defaults that Bergy sets are Spark's too, and the other way round."""

from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

from engines import literal, plain

DEFAULTS = {
    "BOOLEAN": True,
    "INT": -5,
    "BIGINT": 2**62,
    "FLOAT": 0.5,
    "DOUBLE": 1e20,
    "DECIMAL(20, 3)": Decimal("-1.500"),
    "DATE": date(1969, 12, 31),
    "TIMESTAMP": datetime(2024, 1, 2, 3, 4, 5, 6, UTC),
    "TIMESTAMP_NTZ": datetime(2024, 1, 2),
    "STRING": "é",
    "UUID": UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7"),
    "BINARY": b"\x00\xff",
    "FIXED(2)": b"\x01\xfe",
}


def test_spark_reads_and_writes_with_our_defaults(bergy, spark, table):
    bergy.create(table, "id INT, first STRING DEFAULT 'a'", version=3)
    columns = [f"c{i} {t} DEFAULT {literal(v)}" for i, (t, v) in enumerate(DEFAULTS.items())]
    bergy.run(
        f"INSERT INTO {table} (id) VALUES (1)",
        f"ALTER TABLE {table} ADD COLUMNS ({', '.join(columns)}, last INT NOT NULL DEFAULT 1)",
        f"ALTER TABLE {table} ALTER COLUMN last SET DEFAULT 2",
        f"INSERT INTO {table} (id) VALUES (2)",
    )
    spark.run(f"INSERT INTO {table} (id) VALUES (3)")
    same = plain({"first": "a", **{f"c{i}": v for i, v in enumerate(DEFAULTS.values())}})
    expected = [{"id": i, **same, "last": min(i, 2)} for i in (1, 2, 3)]
    assert bergy.read(table) == expected
    assert spark.read(table) == expected

    # What SHOW CREATE TABLE prints makes the same defaults again.
    text = bergy.query(f"SHOW CREATE TABLE {table}")[0]["createtab_stmt"]
    bergy.run(text.replace("CREATE", "REPLACE"), f"INSERT INTO {table} (id) VALUES (3)")
    assert bergy.read(table) == expected[2:]


def test_we_use_the_defaults_that_java_sets(bergy, spark, table):
    """Spark's SQL cannot set them, so this goes through Iceberg's library."""
    spark.create(table, "id INT", version=3)
    spark.append(table, [{"id": 1}])
    iceberg = spark.session._jvm.org.apache.iceberg
    loaded = iceberg.spark.Spark3Util.loadIcebergTable(spark.session._jsparkSession, table)
    text, value = iceberg.types.Types.StringType.get(), iceberg.expressions.Expressions.lit
    loaded.updateSchema().addColumn("c", text, value("old")).commit()
    loaded.updateSchema().updateColumnDefault("c", value("new")).commit()
    bergy.run(f"INSERT INTO {table} VALUES (2, DEFAULT)")
    expected = [{"id": 1, "c": "old"}, {"id": 2, "c": "new"}]
    assert bergy.read(table) == spark.read(table) == expected

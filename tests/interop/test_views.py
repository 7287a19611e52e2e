"""Spark and Bergy share views, through the SQL catalog and both REST servers."""

import pytest
from engines import Bergy
from served import bergy_serving

TOKEN = "a-token-for-the-tests"


@pytest.fixture(params=["jdbc", "javas_server", "our_server"])
def shared(request, bergy, spark, tmp_path):
    """Bergy, and the name by which it and Spark know the catalog."""

    def connect(**settings):
        name = request.param
        prefix = f"spark.sql.catalog.{name}"
        spark.session.conf.set(prefix, "org.apache.iceberg.spark.SparkCatalog")
        local_files = {"io-impl": "org.apache.iceberg.hadoop.HadoopFileIO"}
        for key, value in {
            "type": "rest",
            "cache-enabled": "false",
            **local_files,
            **settings,
        }.items():
            spark.session.conf.set(f"{prefix}.{key}", value)
        own = {f"catalog.{name}.{key}": value for key, value in settings.items()}
        return Bergy(bergy.command[0], tmp_path / "unused", own), name

    if request.param == "jdbc":
        yield bergy, "local"
    elif request.param == "javas_server":
        yield connect(uri=request.getfixturevalue("java_server").url)
    else:
        with bergy_serving(tmp_path / "warehouse", tmp_path / "log", TOKEN) as url:
            yield connect(uri=url, token=TOKEN)
    spark.run("USE spark_catalog.default")


def test_each_reads_and_changes_the_others_views(shared, spark):
    bergy, catalog = shared
    space = f"{catalog}.viewed"
    bergy.run(
        f"CREATE NAMESPACE {space}",
        f"USE {space}",
        "CREATE TABLE t (id INT, price DECIMAL(5, 2), at TIMESTAMP, s STRUCT<a: ARRAY<INT>>)",
        "INSERT INTO t VALUES (1, 1.5, '2024-01-02 03:04:05', named_struct('a', array(7)))",
    )
    body = """(id COMMENT 'the key', total, at, s, n, nothing) COMMENT 'sums'
        TBLPROPERTIES ('k' = 'v')
        AS SELECT id, sum(price), at, first(s), count(*), NULL FROM t GROUP BY id, at"""
    bergy.run(f"USE {space}", f"CREATE VIEW ours {body}")
    spark.run(f"USE {space}", f"CREATE VIEW theirs {body}", "USE spark_catalog.default")
    spark.run(f"CREATE VIEW {space}.above AS SELECT id + 1 AS id FROM {space}.ours")

    def agreed(sql):
        rows = spark.query(sql)
        assert bergy.query(sql) == rows, sql
        return rows

    (row,) = agreed(f"SELECT * FROM {space}.ours")
    assert row["s"] == {"a": [7]} and agreed(f"SELECT * FROM {space}.theirs") == [row]
    for name in ("ours", "theirs"):
        assert agreed(f"DESCRIBE {space}.{name}")[0]["comment"] == "the key"
        agreed(f"SHOW CREATE TABLE {space}.{name}")
    assert agreed(f"SELECT * FROM {space}.above") == [{"id": 2}]

    # The second query comes back, which Java takes for the version that it was before.
    for engine, name in [(bergy, f"{space}.theirs"), (spark, f"{space}.ours")]:
        engine.run(
            *(f"CREATE OR REPLACE VIEW {name} AS SELECT {n} AS id" for n in (5, 6, 5)),
            f"ALTER VIEW {name} SET TBLPROPERTIES ('new' = '1')",
            f"ALTER VIEW {name} UNSET TBLPROPERTIES ('k')",
        )
        assert agreed(f"SELECT * FROM {name}") == [{"id": 5}]
        assert agreed(f"SHOW TBLPROPERTIES {name} ('new')") == [{"key": "new", "value": "1"}]
    bergy.run(f"ALTER VIEW {space}.theirs RENAME TO b", f"DROP VIEW {space}.above")
    spark.run(f"ALTER VIEW {space}.b RENAME TO {space}.c", f"DROP VIEW {space}.ours")
    for engine in (bergy, spark):
        stored = [row for row in engine.query(f"SHOW VIEWS IN {space}") if not row["isTemporary"]]
        assert [row["viewName"] for row in stored] == ["c"]
    bergy.run(f"DROP NAMESPACE {space} CASCADE")


def test_a_changed_table_reads_as_in_spark(bergy, spark, table):
    view = f"{table}_view"
    bergy.run(
        f"CREATE TABLE {table} (id INT, a DOUBLE, b STRING, c BIGINT, d DATE)",
        f"INSERT INTO {table} VALUES (1, 0.5, 'x', 3, '2024-02-29')",
        f"CREATE VIEW {view} AS SELECT * FROM {table}",
        f"ALTER TABLE {table} ADD COLUMN more INT",
        f"ALTER TABLE {table} ALTER COLUMN c AFTER id",
        f"ALTER TABLE {table} DROP COLUMN b",
        f"ALTER TABLE {table} ALTER COLUMN more AFTER a",
    )
    expected = [{"id": 1, "a": 3, "b": "0.5", "c": None, "d": "2024-02-29"}]
    assert bergy.read(view) == spark.read(view) == expected
    bergy.run(f"ALTER TABLE {table} ALTER COLUMN id TYPE BIGINT")
    for engine, text in [(bergy, "now gives bigint"), (spark, "CANNOT_UP_CAST")]:
        with pytest.raises(Exception, match=text):
            engine.read(view)
    bergy.run(f"DROP VIEW {view}")

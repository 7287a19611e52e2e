"""Iceberg tables, through DataFrames."""

import datetime as dt

import pytest
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import functions as sf
from pyspark.sql.functions import partitioning

EXTENSIONS = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"


@pytest.fixture
def orders(spark):
    frame = spark.createDataFrame([(1, "a"), (2, "a"), (3, "b")], "id INT, part STRING")
    frame.writeTo("t").partitionedBy("part").create()
    return lambda: sorted(map(tuple, spark.table("t").collect()))


def one(spark, number, part):
    """Its columns are not in the table's order."""
    return spark.createDataFrame([(part, number)], "part STRING, id INT")


def summary(spark):
    return spark.table("t.snapshots").sort("committed_at").collect()[-1].summary


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        ("writeTo('t').append()", [(1, "a"), (2, "a"), (3, "b"), (9, "a")]),
        ("writeTo('t').overwritePartitions()", [(3, "b"), (9, "a")]),
        ("writeTo('t').overwrite(sf.lit(True))", [(9, "a")]),
        ("writeTo('t').overwrite(sf.lit(False))", [(1, "a"), (2, "a"), (3, "b"), (9, "a")]),
        ("writeTo('t').overwrite(sf.col('part') == 'a')", [(3, "b"), (9, "a")]),
        ("writeTo('t').replace()", [("a", 9)]),
        ("writeTo('t').createOrReplace()", [("a", 9)]),
        ("write.mode('append').saveAsTable('t')", [(1, "a"), (2, "a"), (3, "b"), (9, "a")]),
        ("write.mode('overwrite').saveAsTable('t')", [("a", 9)]),
        ("write.mode('ignore').saveAsTable('t')", [(1, "a"), (2, "a"), (3, "b")]),
        ("select('id', 'part').toDF('x', 'y').write.insertInto('t', True)", [(9, "a")]),
        ("write.save('t', 'iceberg', 'append')", [(1, "a"), (2, "a"), (3, "b"), (9, "a")]),
        (
            "write.save('t', 'iceberg', 'overwrite', **{'overwrite-mode': 'dynamic'})",
            [(3, "b"), (9, "a")],
        ),
    ],
)
def test_writes(spark, orders, write, expected):
    exec(f"frame.{write}", {"frame": one(spark, 9, "a"), "sf": sf})
    assert orders() == expected


@pytest.mark.parametrize(
    ("write", "text"),
    [
        ("writeTo('t').create()", "ALREADY_EXISTS"),
        ("write.saveAsTable('t')", "ALREADY_EXISTS"),
        ("writeTo('none').append()", "NOT_FOUND"),
        ("writeTo('none').replace()", "NOT_FOUND"),
        ("write.partitionBy('id').mode('append').saveAsTable('t')", "other partitions"),
        ("write.partitionBy('part').insertInto('t')", "takes no partitionBy"),
        ("write.insertInto('t')", "cannot write to column id"),
        ("writeTo('t').option('writeformat', 'orc').append()", "did you mean write-format"),
    ],
)
def test_writes_that_are_refused_change_nothing(spark, orders, write, text):
    before = orders()
    with pytest.raises(PySparkException, match=text):
        exec(f"frame.{write}", {"frame": one(spark, 9, "a")})
    assert orders() == before


def test_a_new_table_has_its_layout_and_options(spark):
    frame = spark.createDataFrame([(1, dt.datetime(2026, 3, 1, 12))], "`the id` INT, at TIMESTAMP")
    writer = frame.writeTo("t").using("iceberg").tableProperty("format-version", "3")
    writer.partitionedBy(partitioning.bucket(4, "the id"), partitioning.years("at"))
    writer.option("snapshot-property.job", "first").option("write-format", "orc").create()
    assert summary(spark)["job"] == "first"
    assert spark.table("t.files").select("file_format", "partition.*").collect() == [("ORC", 0, 56)]
    frame.write.option("snapshot-property.job", "next").mode("append").saveAsTable("t")
    assert summary(spark)["job"] == "next"


def test_merge_into(spark, orders):
    source = spark.createDataFrame([(1, "x"), (2, "gone"), (8, "new")], "id INT, part STRING")
    merge = source.mergeInto("t", source.id == sf.col("t.id"))
    merge.whenMatched(source.part == "gone").delete()
    merge.whenMatched().update({"part": sf.upper(source.part)})
    merge.whenNotMatched().insertAll()
    merge.whenNotMatchedBySource().update({"id": sf.col("id") * 10}).merge()
    assert orders() == [(1, "X"), (8, "new"), (30, "b")]


def test_read_options(spark, orders):
    first = spark.table("t.snapshots").first()
    spark.sql("ALTER TABLE t CREATE TAG early")
    spark.sql("SELECT count(*) FROM range(3000000)").collect()
    one(spark, 9, "a").writeTo("t").append()
    millis = round(first.committed_at.timestamp() * 1000)
    for options in (
        {"snapshot-id": first.snapshot_id},
        {"tag": "early", "split-size": 1},
        {"versionAsOf": "early"},
        {"as-of-timestamp": millis},
    ):
        assert spark.read.options(**options).format("iceberg").load("t").count() == 3
    added = spark.read.option("start-snapshot-id", first.snapshot_id).table("t")
    assert added.select("id").collect() == [(9,)]
    assert spark.table("t").select("id").select("_file").distinct().count() == 3
    with pytest.raises(AnalysisException, match="so does another"):
        spark.read.options(tag="early", branch="main").table("t").count()
    with pytest.raises(PySparkException, match="snapshotid"):
        spark.read.option("snapshotid", 1).table("t").count()


def test_the_settings_of_icebergs_quickstart(server, tmp_path):
    spark = server.session(
        {
            "spark.jars.packages": "org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0",
            "spark.sql.extensions": EXTENSIONS,
            "spark.sql.defaultCatalog": "demo",
            "spark.sql.catalog.spark_catalog": "org.apache.iceberg.spark.SparkSessionCatalog",
            "spark.sql.catalog.spark_catalog.type": "hive",
            "spark.sql.catalog.demo": "org.apache.iceberg.spark.SparkCatalog",
            "spark.sql.catalog.demo.type": "hadoop",
            "spark.sql.catalog.demo.warehouse": str(tmp_path),
        }
    )
    spark.range(2).writeTo("db.t").create()
    spark.range(3).writeTo("spark_catalog.default.quickstart").create()
    assert (tmp_path / "db/t/metadata/version-hint.text").exists()
    assert spark.read.format("iceberg").load(f"{tmp_path}/db/t").count() == 2
    assert spark.table("local.default.quickstart").count() == 3
    spark.stop()


def test_sparks_own_catalog_can_be_a_real_one(server, tmp_path):
    prefix = "spark.sql.catalog.spark_catalog"
    spark = server.session({f"{prefix}.type": "hadoop", f"{prefix}.warehouse": str(tmp_path)})
    spark.range(2).writeTo("db.t").create()
    assert (tmp_path / "db/t/metadata").exists()
    spark.stop()

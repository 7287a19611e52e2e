"""What bergy.spark refuses, and its own rules. tests/interop compares it with PySpark."""

import gc

import bergy
import pytest
from bergy.spark.sql import SparkSession, functions
from bergy.spark.sql.types import IntegerType, StructField, StructType

pytestmark = pytest.mark.usefixtures("isolated")


@pytest.fixture
def spark():
    with SparkSession.builder.appName("tests").getOrCreate() as session:
        yield session


@pytest.mark.parametrize(
    "use",
    [
        "spark.range(1).groupBy('id')",
        "spark.range(1).write",
        "spark.range(1).repartition(2, 'id')",
        "spark.range(1).orderBy('id', ascending=False)",
        "spark.range(1).writeTo('t').option('fanout-enabled', True)",
        "spark.range(1).writeTo('t').overwrite",
        "spark.range(1).writeTo('t').using('delta').create()",
        "spark.read.format('csv')",
        "spark.sql('SELECT {x}', x=1)",
        "spark.sparkContext.parallelize",
        "spark.conf.set('spark.sql.ansi.enabled', False)",
        "SparkSession.builder.enableHiveSupport",
        "SparkSession.builder.config('spark.sql.legacy.timeParserPolicy', 'LEGACY').getOrCreate()",
        "functions.col('id').cast",
        "from bergy.spark.sql.functions import udf",
        "from bergy.spark.sql import Window",
    ],
)
def test_the_rest_of_pyspark_says_that_it_is_unsupported(spark, use):
    with pytest.raises(bergy.UnsupportedError, match="not supported"):
        exec(use, {"spark": spark, "SparkSession": SparkSession, "functions": functions})


@pytest.mark.parametrize(
    ("data", "schema", "text"),
    [
        ([(1,), (1.5,)], ["a"], "holds float, int"),
        ([(None,)], ["a"], "has no values"),
        ([], ["a"], "no rows"),
        ([(1, 2)], "a INT", "does not have 1 values"),
        ([(1.5,)], "a INT", "does not fit"),
        ([(2**40,)], "a INT", "does not fit"),
        ([(1,)], "a DATE", "does not fit"),
        ([(None,)], StructType([StructField("a", IntegerType(), False)]), "not nullable"),
    ],
)
def test_rows_that_do_not_fit(spark, data, schema, text):
    with pytest.raises(bergy.InvalidError, match=text):
        spark.createDataFrame(data, schema)


def test_a_misspelt_read_option_is_an_error(spark):
    spark.range(1).writeTo("t").create()
    with pytest.raises(bergy.Error, match="snapshotid"):
        spark.read.option("snapshotid", 1).table("t")


def test_a_frames_rows_are_let_go_when_nothing_reads_them(spark):
    import pyarrow as pa

    before = pa.total_allocated_bytes()
    spark.createDataFrame([(n,) for n in range(100_000)], "id BIGINT").createOrReplaceTempView("v")
    kept = spark.sql("SELECT count(*) FROM v")
    spark.sql("DROP VIEW v")
    gc.collect()
    assert spark.sql("SHOW VIEWS").collect() == []
    assert kept.collect() == [(100_000,)]
    del kept
    spark.sql("SELECT 1")
    assert pa.total_allocated_bytes() < before + 100_000


def test_random_values_are_the_same_at_each_action(spark):
    for frame in (
        spark.sql("SELECT id, rand() AS r, uuid() AS u FROM range(100)"),
        spark.range(100).select("id", functions.expr("rand() AS r")),
        spark.range(100).filter("rand() < 0.5"),
    ):
        assert frame.orderBy("id").collect() == frame.orderBy("id").collect()


def test_a_name_that_two_columns_have_is_refused(spark):
    frame = spark.sql("SELECT 1 AS a, 2 AS a, 3 AS b")
    assert frame.select("b").first().b == 3
    with pytest.raises(bergy.InvalidError, match="a is ambiguous"):
        frame.filter("a = 1")


def test_a_setting_without_a_value_needs_a_default(spark):
    assert spark.conf.get("nothing", None) is None
    with pytest.raises(bergy.NotFoundError, match="nothing has no value"):
        spark.conf.get("nothing")

"""What bergy.spark refuses, and its own rules. tests/interop compares it with PySpark."""

import gc
from decimal import Decimal
from pathlib import Path

import bergy
import pyarrow as pa
import pytest
from bergy.spark.errors import AnalysisException
from bergy.spark.sql import SparkSession, functions
from bergy.spark.sql.types import ArrayType, ByteType, IntegerType, StructField, StructType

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
        ([(None,)], "a INT NOT NULL", "a is not nullable"),
        (
            [((None, None),)],
            "a STRUCT<`b,>`: DECIMAL(9, 2) COMMENT '>', c: INT NOT NULL>",
            "a.c is not",
        ),
        ([([None],)], StructType().add("a", ArrayType(IntegerType(), False)), "not nullable"),
        ([(128,)], "a TINYINT", "128 does not fit its type, tinyint"),
        ([({"k": [-32769]},)], "a MAP<STRING, ARRAY<SHORT>>", "-32769 does not fit"),
        ([(-129,)], StructType().add("a", ByteType()), "-129 does not fit"),
        (pa.table({"a": [300]}), "a BYTE", "300 does not fit"),
        (pa.table({"a": [1.0, 2.5]}), "a INT", "2.5 does not fit"),
        (pa.table({"a": [Decimal("2.5")]}), "a BIGINT", "2.5 does not fit"),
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


def test_rows_that_just_fit(spark):
    schema = "a TINYINT NOT NULL COMMENT 'not', s STRUCT<b: SMALLINT NOT NULL>, -- not\n c INT"
    rows = [(-128, None, None), (127, (32767,), 1)]
    frame = spark.createDataFrame(rows, schema)
    assert frame.collect() == rows
    assert frame.select(functions.expr("typeof(a)")).first()[0] == "tinyint"
    assert [row.value for row in spark.createDataFrame([1, None], "int").collect()] == [1, None]


def test_a_constant_sorts_nothing(spark):
    frame = spark.createDataFrame([(1, 3), (2, 2), (3, 1)], "a INT, b INT")
    for constant in (functions.lit(1), functions.lit(-7).desc(), functions.expr("1")):
        assert [row.a for row in frame.orderBy(constant, "b").collect()] == [3, 2, 1]
    assert frame.orderBy(functions.lit(9)).count() == 3


def test_the_drivers_time_zone_is_the_sessions():
    options = "-Xmx1g -Duser.timezone=Asia/Tokyo"
    with SparkSession.builder.config(
        "spark.driver.extraJavaOptions", options
    ).getOrCreate() as spark:
        assert spark.sql("SELECT string(timestamp_seconds(0))").first()[0] == "1970-01-01 09:00:00"


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_text("{")])
def test_a_damaged_table_does_not_pass_for_a_missing_one(spark, damage):
    with pytest.raises(AnalysisException):
        spark.table("t")
    spark.range(1).writeTo("t").create()
    for file in Path().rglob("*.metadata.json"):
        damage(file)
    later = SparkSession({})
    for use in (later.table, later.catalog.tableExists):
        with pytest.raises(bergy.Error) as caught:
            use("t")
        assert not isinstance(caught.value, AnalysisException)

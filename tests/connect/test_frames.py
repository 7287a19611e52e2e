"""What DataFrames keep and say. tests/interop compares their rows with Spark's."""

import datetime as dt
import json
import uuid
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark import StorageLevel, errors
from pyspark.sql import Observation, Window
from pyspark.sql import functions as sf


def test_cached_rows_stay_the_same_until_their_table_changes(spark):
    spark.range(3).writeTo("source").create()
    frame = spark.table("source").withColumn("key", sf.expr("uuid()")).cache()
    assert frame.storageLevel == StorageLevel.MEMORY_AND_DISK_DESER
    frame.writeTo("copy").create()
    frame.createTempView("v")
    first = sorted(frame.collect())
    assert sorted(spark.table("copy").collect()) == sorted(spark.table("v").collect()) == first
    assert frame.alias("a").join(frame.alias("b"), "key").count() == 3
    for change, count in [
        ("INSERT INTO source VALUES (7)", 4),
        ("CREATE OR REPLACE TABLE source AS SELECT * FROM range(9)", 9),
    ]:
        spark.sql(change)
        assert frame.count() == count
    assert frame.unpersist().collect() != frame.collect()


def test_cached_rows_are_not_taken_for_those_of_another_table_or_view(spark):
    table, view = spark.table("t"), spark.table("v")
    for count in (1, 2):
        spark.sql("DROP TABLE IF EXISTS t")
        spark.range(count).writeTo("t").create()
        spark.range(count).createOrReplaceTempView("v")
        assert (table.cache().count(), view.cache().count()) == (count, count)
    spark.sql("BEGIN")
    spark.sql("INSERT INTO t VALUES (9)")
    assert table.count() == 3
    spark.sql("ROLLBACK")
    assert table.count() == 2


def test_cached_rows_outlast_a_change_to_a_table_that_they_are_not_from(spark):
    spark.sql("CREATE TABLE t (id BIGINT, key STRING)")
    keys = spark.range(2).withColumn("key", sf.expr("uuid()")).cache()
    keys.join(spark.table("t"), "id", "anti").writeTo("t").append()
    assert sorted(keys.collect()) == sorted(spark.table("t").collect())


def test_cached_files_are_read_again_when_the_session_writes_there(spark, tmp_path):
    spark.range(2).write.parquet(f"{tmp_path}/a/p=1")
    frame = spark.read.parquet(f"{tmp_path}/a").withColumn("key", sf.expr("uuid()")).cache()
    frame.write.parquet(f"{tmp_path}/ab")
    assert sorted(frame.collect()) == sorted(spark.read.parquet(f"{tmp_path}/ab").collect())
    spark.range(3).write.parquet(f"{tmp_path}/a/p=2")
    assert frame.count() == 5


def test_a_cached_join_keeps_the_keys_of_its_sides(spark):
    right = spark.range(1)
    joined = spark.range(2).join(right, "id", "left").cache()
    assert joined.filter(right.id.isNull()).collect() == [(1,)]


@pytest.mark.parametrize("then", [lambda f: f, lambda f: f.coalesce(1), lambda f: f.cache()])
def test_a_sort_decides_which_row_comes_first(spark, then):
    rows = then(spark.range(400_000).selectExpr("id % 2 AS k", "id AS v").sort(sf.desc("v")))
    expected = [(0, 399_998), (1, 399_999)]
    number = sf.row_number().over(Window.partitionBy("k").orderBy(sf.lit(1)))
    for firsts in (
        rows.dropDuplicates(["k"]),
        rows.groupBy("k").agg(sf.first("v")),
        rows.groupBy("k").agg(sf.collect_list("v")[0]),
        rows.withColumn("n", number).filter("n = 1").drop("n"),
    ):
        assert sorted(firsts.collect()) == expected


@pytest.mark.parametrize("key", ["monotonically_increasing_id()", "rand()", "uuid()"])
def test_rows_can_be_numbered_by_a_key_that_is_drawn(spark, key):
    number = sf.row_number().over(Window.orderBy(sf.expr(key)))
    assert sorted(spark.range(3).select(number).collect()) == [(1,), (2,), (3,)]


@pytest.mark.parametrize("query", ["SELECT * FROM v", "SELECT * FROM t DISTRIBUTE BY k"])
def test_an_iterator_has_all_rows_of_a_key_wherever_they_were_clustered(spark, query):
    def counts(batches):
        keys = pa.chunked_array([batch["k"] for batch in batches])
        yield pa.record_batch({"rows": keys.value_counts().field("counts")})

    spark.range(2_000_000).selectExpr("id % 2 AS k").writeTo("t").create()
    spark.table("t").repartition("k").createTempView("v")
    assert spark.sql(query).mapInArrow(counts, "rows LONG").collect() == [(1_000_000,)] * 2


def test_a_checkpoint_outlasts_its_table(spark):
    spark.range(3).writeTo("t").create()
    frame = spark.table("t").localCheckpoint()
    spark.sql("DROP TABLE t PURGE")
    assert frame.join(frame, "id").count() == 3


def test_a_view_may_take_the_name_of_one_that_it_reads(spark):
    spark.range(3).createOrReplaceTempView("v")
    spark.table("v").filter("id > 0").createOrReplaceTempView("v")
    assert spark.table("v").count() == 2
    with pytest.raises(errors.AnalysisException, match="TEMP_TABLE_OR_VIEW_ALREADY_EXISTS"):
        spark.range(1).createTempView("v")


def test_a_write_is_observed_as_its_input_was(spark):
    spark.range(3).writeTo("t").create()
    observation = Observation()
    spark.table("t").observe(observation, sf.sum("id").alias("sum")).writeTo("t").append()
    assert observation.get == {"sum": 3}


def test_a_column_that_was_replaced_is_not_taken_for_the_new_one(spark):
    frame = spark.range(1)
    with pytest.raises(errors.AnalysisException, match="replaced or dropped"):
        frame.withColumn("id", frame.id + 1).select(frame.id).collect()


def test_many_rows_go_in_and_out(spark):
    data = pd.DataFrame({"n": range(2_000_000), "s": "text"})
    pd.testing.assert_frame_equal(spark.createDataFrame(data).toPandas(), data)
    frame = spark.range(300_000)
    assert frame.toArrow()["id"].equals(pa.chunked_array([pa.arange(0, 300_000)]))
    assert sum(row.id for row in frame.toLocalIterator()) == sum(range(300_000))
    assert frame.tail(2) == [(299_998,), (299_999,)]


def test_types_that_spark_lacks(spark):
    key = str(uuid.uuid4())
    spark.sql("CREATE TABLE t (id UUID, ids ARRAY<UUID>, at TIME)")
    spark.sql("INSERT INTO t VALUES (:key, array(:key), TIME '01:02:03.4')", {"key": key})
    assert spark.table("t").collect() == [(key, [key], dt.time(1, 2, 3, 400_000))]


@pytest.mark.parametrize(
    "value",
    ["'; DROP TABLE t --\\", -7, 2**40, 0.1, True, b"\0", Decimal("1.50"), dt.date.min, None],
)
def test_a_parameter_stays_a_value_even_in_a_stored_view(spark, value):
    assert spark.sql("SELECT ? AS a", [value]).first().a == value
    spark.sql("CREATE VIEW v AS SELECT 1 AS one WHERE :a IS NULL OR :a = :a", {"a": value})
    assert spark.table("v").collect() == [(1,)]


def test_a_sample_with_replacement_has_about_the_asked_size(spark):
    assert 24_000 < spark.range(10_000).sample(True, 2.5, seed=1).count() < 26_000
    parts = spark.range(10_000).randomSplit([1.0, 3.0], seed=1)
    assert sorted(row.id for part in parts for row in part.collect()) == list(range(10_000))


def test_explain_shows_the_filter_in_the_scan(spark, capsys):
    spark.range(3).writeTo("t").create()
    spark.table("t").filter("id = 1").explain()
    assert "id = 1" in capsys.readouterr().out


def test_html_holds_no_markup_of_the_rows(spark):
    spark.conf.set("spark.sql.repl.eagerEval.enabled", True)
    page = spark.sql("SELECT '<b>&' AS `<i>`")._repr_html_()
    assert "<th>&lt;i&gt;</th></tr>\n<tr><td>&lt;b&gt;&amp;</td>" in page


def test_an_error_points_into_its_own_text(spark):
    with pytest.raises(errors.AnalysisException) as caught:
        spark.range(1).selectExpr("id + 1 AS id").filter("id > 0 AND idd < 9").collect()
    assert (caught.value.getCondition(), caught.value.getSqlState()) == (
        "UNRESOLVED_COLUMN.WITH_SUGGESTION",
        "42703",
    )
    assert f"  id > 0 AND idd < 9\n  {' ' * 11}^\nhint: did you mean id?" in str(caught.value)


def test_a_long_error_comes_whole(spark):
    with pytest.raises(errors.SparkRuntimeException, match="é" * 20_000) as caught:
        spark.range(1).select(sf.raise_error("é" * 20_000)).collect()
    assert caught.value.getCondition() == "USER_RAISED_EXCEPTION"


@pytest.mark.parametrize(
    ("use", "name"),
    [
        ("spark.readStream.format('rate').load().schema", "Structured Streaming"),
        ("spark.conf.set('spark.sql.legacy.timeParserPolicy', 'LEGACY')", "timeParserPolicy"),
        ("spark.conf.set('spark.sql.ansi.enabled', False)", "ansi.enabled"),
        ("spark.conf._set_all({'spark.sql.caseSensitive': True}, silent=True)", "caseSensitive"),
        ("spark.udf.registerJavaFunction('f', 'a.B')", "needs a JVM"),
        ("spark.range(1).writeTo('t').using('delta').create()", "delta"),
        ("spark.client.execute_command(proto.Command(ml_command={}))", "ml_command"),
    ],
)
def test_what_is_unsupported_is_named(spark, use, name):
    from pyspark.sql.connect import proto

    with pytest.raises(errors.UnsupportedOperationException, match=name):
        exec(use, {"spark": spark, "proto": proto})


def test_settings(spark):
    spark.conf.set("spark.myapp.day", "7")
    spark.sql("SET spark.sql.shuffle.partitions = 3")
    assert spark.sql("SET spark.myapp.day").collect() == [("spark.myapp.day", "7")]
    assert spark.conf.getAll["spark.sql.shuffle.partitions"] == "3"
    spark.conf.unset("spark.myapp.day")
    assert spark.conf.get("spark.myapp.day", None) is None
    zone = spark.conf.get("spark.sql.session.timeZone")
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    spark.conf.unset("spark.sql.session.timeZone")
    assert spark.conf.get("spark.sql.session.timeZone") == zone


@pytest.mark.parametrize(
    ("kind", "values"),
    [("interval day", [1]), ({"type": "array", "elementType": "interval year"}, [[1]])],
)
def test_sparks_intervals_in_parquet_are_not_taken_for_numbers(spark, tmp_path, kind, values):
    fields = [{"name": "interval day", "type": "long"}, {"name": "span", "type": kind}]
    notes = {"org.apache.spark.sql.parquet.row.metadata": json.dumps({"fields": fields})}
    pq.write_table(pa.table({"interval day": [7], "span": values}, metadata=notes), tmp_path / "a")
    frame = spark.read.parquet(str(tmp_path / "a"))
    assert frame.select("interval day").collect() == [(7,)]
    with pytest.raises(errors.PySparkException, match="an interval of Spark's"):
        frame.collect()
